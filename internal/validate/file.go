package validate

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/agnivade/levenshtein"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxSuggestions bounds the searches for a nearest name, each of which reads every name.
const maxSuggestions = 20

// A Problem is a fault in the configuration file's feeds or webhooks.
type Problem struct {
	Path    string // such as "feeds[3].url" or "webhooks[0].include[2]"
	Message string
	Warning bool // the file can be applied all the same
}

// File checks the configuration file's feeds and webhooks, and returns
// them for [store.Store.ApplyFile], which must not be called unless every
// problem is a warning. It uses neither the store nor the network.
func File(rules netguard.Rules, feeds []wire.FeedInput, webhooks []wire.WebhookInput) ([]model.Feed, []model.Webhook, []Problem) {
	b := fileBuilder{Checker: Checker{rules: rules, userID: model.AdminID}, ids: map[string]int64{}, tagged: map[string]bool{}}
	b.addFeeds(feeds)
	built := b.webhooks(webhooks)
	return b.feeds, built, b.found
}

type fileBuilder struct {
	Checker
	found []Problem

	feeds       []model.Feed
	ids         map[string]int64 // of the feeds, by folded name
	tagged      map[string]bool
	suggestions int
}

func (b *fileBuilder) addFeeds(inputs []wire.FeedInput) {
	b.feeds = make([]model.Feed, len(inputs))
	ids := make([]identity, len(inputs))
	for i, in := range inputs {
		f := &b.feeds[i]
		in.URL = fileURL(in)
		*f = b.Feed(in)
		f.ID, f.FromFile = int64(i+1), true
		f.Listing.NameGenerated = f.Name == ""
		ids[i] = identity{name: &f.Name, url: f.URL}
		b.collect(index("feeds", i))
		for _, warning := range FeedWarnings(f.URL) {
			b.found = append(b.found, Problem{index("feeds", i) + ".url", warning, true})
		}
	}
	b.identify("feed", ids)
	for _, f := range b.feeds {
		b.ids[Fold(f.Name)] = f.ID
		for _, tag := range f.Tags {
			b.tagged[text.Fold(tag)] = true
		}
	}
}

// fileURL finds as much of a feed's address as can be found without the network.
func fileURL(in wire.FeedInput) string {
	if !weburl.IsAddress(in.URL) {
		return in.URL
	}
	address := weburl.WithScheme(in.URL)
	if in.Select.Item != "" {
		return address
	}
	return cmp.Or(feedguess.Known(address), address)
}

func (b *fileBuilder) webhooks(inputs []wire.WebhookInput) []model.Webhook {
	webhooks := make([]model.Webhook, len(inputs))
	ids := make([]identity, len(inputs))
	namelessAt, sent := map[string]bool{}, map[[sha256.Size]byte]bool{}
	for i, in := range inputs {
		w, path := &webhooks[i], index("webhooks", i)
		*w = b.Webhook(in, b.findFeed)
		w.SecretGiven, w.FromFile = in.Secret != "", true
		w.Listing.NameGenerated = w.Name == ""
		w.Listing.FormatDetected = in.Format == "" && in.Template == ""
		w.Listing.SecretGenerated = !w.SecretGiven
		key := messagesKey(*w)
		namelessAt[w.URL] = namelessAt[w.URL] || w.Name == ""
		ids[i] = identity{&w.Name, w.URL, !namelessAt[w.URL] && !sent[key]}
		sent[key] = true
		b.collect(path)
		b.warn(path, *w, in)
	}
	b.identify("webhook", ids)
	return webhooks
}

// messagesKey returns a key that two webhooks share if they send the same to the same URL.
func messagesKey(w model.Webhook) [sha256.Size]byte {
	w.Name, w.Label, w.Secret, w.SecretGiven = "", "", "", false
	w.Listing = model.Listing{}
	return sha256.Sum256(fmt.Appendf(nil, "%#v", w))
}

// collect moves the checker's problems to those of the file.
func (b *fileBuilder) collect(path string) {
	for _, p := range b.problems {
		b.found = append(b.found, Problem{Path: path + "." + p.Field, Message: p.Message})
	}
	b.problems = nil
}

func (b *fileBuilder) warn(path string, w model.Webhook, in wire.WebhookInput) {
	check := func(field, tag string) {
		if Fold(tag) != "" && !b.tagged[text.Fold(tag)] {
			b.found = append(b.found, Problem{path + "." + field, "no feed in this file has the tag " + Quote(tag), true})
		}
	}
	for i, tag := range in.Tags {
		check(index("tags", i), tag)
	}
	eachRule(w, func(path string, r model.Rule) { check(path+".tag", r.Tag) })
	for _, warning := range WebhookWarnings(w) {
		warning.Path = path + "." + warning.Path
		b.found = append(b.found, warning)
	}
	if !w.AllFeeds && len(in.Feeds)+len(w.Tags) == 0 && WantsFeeds(w) {
		b.found = append(b.found, Problem{path, "the webhook gets no feed; for all of them, leave out feeds and tags", true})
	}
}

func (b *fileBuilder) findFeed(ref string) (int64, error) {
	name := Fold(ref)
	if id, ok := b.ids[name]; ok {
		return id, nil
	}
	hint := "list it under feeds, or select it by a tag"
	b.suggestions++
	if b.suggestions <= maxSuggestions && len(name) <= maxName {
		best := max(3, len(name)/2+1)
		for _, f := range b.feeds {
			if distance := levenshtein.ComputeDistance(name, Fold(f.Name)); distance < best {
				best, hint = distance, "did you mean "+Quote(f.Name)+"?"
			}
		}
	}
	return 0, fmt.Errorf("no feed in this file is named %s; %s", Quote(ref), hint)
}

// An identity is what must be unique about a feed or webhook.
type identity struct {
	name     *string
	url      string
	mayShare bool // its URL, with those before it
}

// identify reports repeated names and URLs, and makes the missing names. A
// name that two want goes to neither, so the order of the file never decides
// which object gets a name, and with it another's state.
func (b *fileBuilder) identify(kind string, ids []identity) {
	names, urls := map[string]int{}, map[string]int{}
	unique := func(seen map[string]int, i int, field, value string) bool {
		first, repeated := seen[value]
		if repeated && value != "" {
			b.found = append(b.found, Problem{
				Path:    index(kind+"s", i) + "." + field,
				Message: fmt.Sprintf("%s has the same %s; each %s needs its own", index(kind+"s", first), field, kind),
			})
		} else {
			seen[value] = i
		}
		return !repeated
	}
	nameless := map[int][]string{}
	for i, id := range ids {
		unique(names, i, "name", Fold(*id.name))
		first, repeated := urls[id.url]
		if repeated && kind == "webhook" && id.url != "" {
			if !id.mayShare {
				b.found = append(b.found, Problem{
					Path:    index("webhooks", i) + ".url",
					Message: index("webhooks", first) + " has the same url; to share it, each webhook needs a name and settings of its own",
				})
			}
			continue
		}
		if unique(urls, i, "url", id.url) && *id.name == "" {
			nameless[i] = URLNames(kind, id.url)
		}
	}
	for len(nameless) > 0 {
		wanted := map[string]int{}
		for _, candidates := range nameless {
			wanted[candidates[0]]++
		}
		for i, candidates := range nameless {
			name := candidates[0]
			if _, taken := names[name]; (taken || wanted[name] > 1) && len(candidates) > 1 {
				nameless[i] = candidates[1:]
				continue
			}
			unique(names, i, "name", name)
			*ids[i].name = name
			delete(nameless, i)
		}
	}
}
