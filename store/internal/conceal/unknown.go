package conceal

import (
	"maps"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/store/model"
)

// A file that is planned without its secrets has a model.Unknown in place of each.
// These functions take each such setting from the stored object, so that it shows no change.

// CompleteFeeds returns the listed feeds with what is unknown of them taken from the stored, which are revealed.
func (c *Concealer) CompleteFeeds(listed, stored []model.Feed) []model.Feed {
	name := func(f *model.Feed) *string { return &f.Name }
	return c.feeds.complete(listed, stored, name, func(f, old *model.Feed, fill filler) {
		f.URL = fill.text(f.URL, old.URL)
		f.Username = fill.text(f.Username, old.Username)
		f.Password = fill.text(f.Password, old.Password)
		f.Headers = fill.values(f.Headers, old.Headers)
		f.TLS = completedTLS(f.TLS, old.TLS)
	})
}

// CompleteWebhooks is CompleteFeeds for webhooks.
func (c *Concealer) CompleteWebhooks(listed, stored []model.Webhook) []model.Webhook {
	name := func(w *model.Webhook) *string { return &w.Name }
	return c.webhooks.complete(listed, stored, name, func(w, old *model.Webhook, fill filler) {
		if w.Listing.FormatDetected && model.HasUnknown(w.URL) {
			w.Format = old.Format
		}
		w.URL = fill.text(w.URL, old.URL)
		w.Secret = fill.text(w.Secret, old.Secret)
		w.Template = fill.text(w.Template, old.Template)
		w.Text = fill.text(w.Text, old.Text)
		w.Headers = fill.values(w.Headers, old.Headers)
		w.Options = fill.values(w.Options, old.Options)
		w.TLS = completedTLS(w.TLS, old.TLS)
	})
}

// A source is a stored object that a listed one may be completed from.
type source[T any] struct {
	object    *T
	name, url string
	tokens    []token
}

func (k *kind[T]) complete(listed, stored []T, name func(*T) *string, from func(listed, stored *T, _ filler)) []T {
	var live, retired []source[T]
	for i := range stored {
		p := k.parts(&stored[i])
		s := source[T]{&stored[i], *name(&stored[i]), p.url, k.lastRead(p.id).tokens}
		if p.RetiredAt.IsZero() {
			live = append(live, s)
		} else {
			retired = append(retired, s)
		}
	}
	sources := slices.Concat(live, retired)
	// A name is made from all the nameless URLs together, so one that is unknown leaves each in doubt.
	namesInDoubt := slices.ContainsFunc(listed, func(object T) bool {
		p := k.parts(&object)
		return p.listing.NameGenerated && model.HasUnknown(p.url)
	})
	return editedCopy(listed, func(object *T) {
		p := k.parts(object)
		keepsName := namesInDoubt && p.listing.NameGenerated
		if !p.listing.HasUnknown && !keepsName {
			return
		}
		s, found := likeliest(sources, *name(object), p)
		if found && keepsName {
			*name(object) = s.name
		}
		if found {
			from(object, s.object, filler{s.tokens, p.listing.Variables})
		}
	})
}

// likeliest returns the stored object that has a listed one's URL, as far as that is known, or else its name.
func likeliest[T any](sources []source[T], name string, listed parts) (best source[T], found bool) {
	known := model.KnownParts(listed.url)
	bestScore := 0
	for _, s := range sources {
		fill := filler{s.tokens, listed.listing.Variables}
		hasName := !listed.listing.NameGenerated && strings.EqualFold(s.name, name)
		hasURL := fill.fits(known, s.url)
		score := 0
		switch {
		case hasURL && hasName:
			score = 4
		case hasURL && (len(known) == 1 || fill.variablesIn(s.url) != nil):
			score = 3
		case hasURL && listed.listing.NameGenerated && strings.Join(known, "") != "":
			score = 2 // A variable that gives only a host leaves no trace in what is stored.
		case hasName:
			score = 1
		}
		if score > bestScore {
			best, bestScore = s, score
		}
	}
	return best, bestScore > 0
}

// A filler completes the settings of one listed object from those of a stored one.
type filler struct {
	tokens    []token  // of the stored one
	variables []string // that the listed one uses
}

// variablesIn returns the variables that a stored setting came from, whether or not it could be revealed.
func (f filler) variablesIn(stored string) (variables []string) {
	for _, t := range f.tokens {
		if t.text != "" && strings.Contains(stored, t.text) || strings.Contains(stored, referenceStart+t.variable+".") {
			variables = append(variables, t.variable)
		}
	}
	return variables
}

// fits reports whether a setting with these known parts may be the stored one, from the same variables.
func (f filler) fits(known []string, stored string) bool {
	if len(known) == 1 {
		return known[0] == stored
	}
	rest, found := strings.CutPrefix(stored, known[0])
	for _, part := range known[1 : len(known)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	isDropped := func(variable string) bool { return !slices.Contains(f.variables, variable) }
	return found && stored != "" && strings.HasSuffix(rest, known[len(known)-1]) && !slices.ContainsFunc(f.variablesIn(stored), isDropped)
}

func (f filler) text(listed, stored string) string {
	if f.fits(model.KnownParts(listed), stored) {
		return stored
	}
	return listed
}

func (f filler) values(listed, stored map[string]string) map[string]string {
	listed = maps.Clone(listed)
	for name, value := range listed {
		listed[name] = f.text(value, stored[name])
	}
	return listed
}

func completedTLS(listed, stored *model.TLS) *model.TLS {
	if listed == nil || stored == nil || !model.HasUnknown(listed.CAFile+listed.CertFile+listed.KeyFile) {
		return listed
	}
	tls := *stored
	tls.Legacy = listed.Legacy
	return &tls
}
