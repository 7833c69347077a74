package conceal

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/store/model"
)

// A file that is planned without its secrets has a model.Unknown in place of each.
// These functions take each such setting from the stored object, so that it shows no change.

// unknown matches a model.Unknown, also in a host, which is kept in lower case.
var unknown = regexp.MustCompile(`\$\(\w*\.unknown\)`)

// CompleteFeeds returns the listed feeds with what is unknown of them taken from the stored, which are revealed.
func (c *Concealer) CompleteFeeds(listed, stored []model.Feed) []model.Feed {
	names := func(f *model.Feed) string { return f.Name }
	return c.feeds.complete(listed, stored, names, func(f, old *model.Feed) {
		if f.Listing.NameGenerated && f.URL != old.URL && fits(f.URL, old.URL) {
			f.Name = old.Name
		}
		f.URL, f.Username, f.Password = completed(f.URL, old.URL), completed(f.Username, old.Username), completed(f.Password, old.Password)
		f.Headers = completedValues(f.Headers, old.Headers)
		f.TLS = completedTLS(f.TLS, old.TLS)
	})
}

// CompleteWebhooks is CompleteFeeds for webhooks.
func (c *Concealer) CompleteWebhooks(listed, stored []model.Webhook) []model.Webhook {
	names := func(w *model.Webhook) string { return w.Name }
	return c.webhooks.complete(listed, stored, names, func(w, old *model.Webhook) {
		urlIsUnknown := w.URL != old.URL && fits(w.URL, old.URL)
		if urlIsUnknown && w.Listing.NameGenerated {
			w.Name = old.Name
		}
		if urlIsUnknown && w.Listing.FormatDetected {
			w.Format = old.Format
		}
		w.URL, w.Secret = completed(w.URL, old.URL), completed(w.Secret, old.Secret)
		w.Template, w.Text = completed(w.Template, old.Template), completed(w.Text, old.Text)
		w.Headers, w.Options = completedValues(w.Headers, old.Headers), completedValues(w.Options, old.Options)
		w.TLS = completedTLS(w.TLS, old.TLS)
	})
}

// A source is a stored object that a listed one may be completed from.
type source[T any] struct {
	object    *T
	name, url string
	variables []string // of its URL
}

func (k *kind[T]) complete(listed, stored []T, nameOf func(*T) string, from func(listed, stored *T)) []T {
	var live, retired []source[T]
	for i := range stored {
		p := k.parts(&stored[i])
		s := source[T]{&stored[i], nameOf(&stored[i]), p.url, variablesIn(k.lastRead(p.id).storedURL)}
		if p.RetiredAt.IsZero() {
			live = append(live, s)
		} else {
			retired = append(retired, s)
		}
	}
	sources := slices.Concat(live, retired)
	return editedCopy(listed, func(object *T) {
		p := k.parts(object)
		if !p.listing.HasUnknown {
			return
		}
		if s := likeliest(sources, nameOf(object), p); s != nil {
			from(object, s)
		}
	})
}

// likeliest returns the stored object that has a listed one's URL, as far as that is known, or else its name.
func likeliest[T any](sources []source[T], name string, listed parts) (best *T) {
	literals := unknown.Split(listed.url, -1)
	isUnused := func(variable string) bool { return !slices.Contains(listed.listing.Variables, variable) }
	bestScore := 0
	for _, s := range sources {
		hasName := !listed.listing.NameGenerated && strings.EqualFold(s.name, name)
		hasURL := fitsParts(literals, s.url) && (len(literals) == 1 || !slices.ContainsFunc(s.variables, isUnused))
		score := 0
		switch {
		case hasURL && hasName:
			score = 4
		case hasURL && (len(literals) == 1 || len(s.variables) > 0):
			score = 3
		case hasURL && listed.listing.NameGenerated && strings.Join(literals, "") != "":
			score = 2 // A variable that gives only a host leaves no trace in what is stored.
		case hasName && !fitsParts(literals, s.url):
			score = 1
		}
		if score > bestScore {
			best, bestScore = s.object, score
		}
	}
	return best
}

func variablesIn(stored string) (variables []string) {
	for _, match := range reference.FindAllStringSubmatch(stored, -1) {
		variables = append(variables, match[1])
	}
	return variables
}

// fits reports whether some values of what is unknown in pattern would make it s.
func fits(pattern, s string) bool { return fitsParts(unknown.Split(pattern, -1), s) }

func fitsParts(literals []string, s string) bool {
	if len(literals) == 1 {
		return literals[0] == s
	}
	rest, found := strings.CutPrefix(s, literals[0])
	for _, literal := range literals[1 : len(literals)-1] {
		if found {
			_, rest, found = strings.Cut(rest, literal)
		}
	}
	return found && strings.HasSuffix(rest, literals[len(literals)-1])
}

func completed(listed, stored string) string {
	if stored != "" && fits(listed, stored) {
		return stored
	}
	return listed
}

func completedValues(listed, stored map[string]string) map[string]string {
	listed = maps.Clone(listed)
	for name, value := range listed {
		listed[name] = completed(value, stored[name])
	}
	return listed
}

func completedTLS(listed, stored *model.TLS) *model.TLS {
	if listed == nil || stored == nil || !unknown.MatchString(listed.CAFile+listed.CertFile+listed.KeyFile) {
		return listed
	}
	tls := *stored
	tls.Legacy = listed.Legacy
	return &tls
}
