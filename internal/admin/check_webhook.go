package admin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
)

const (
	maxConcurrency = 64
	maxRetries     = 100
)

var eventTypes = []store.EventType{
	store.ItemCreated, store.ItemUpdated, store.FeedFailing, store.FeedRecovered, store.WebhookFailing,
}

// A feedFinder returns the id of the feed that a webhook refers to.
type feedFinder func(ref string) (int64, error)

// webhook generates a secret if it is given none.
func (k *checker) webhook(in wire.WebhookInput, secret string, find feedFinder) store.Webhook {
	w := store.Webhook{
		UserID:       k.userID,
		Name:         k.name(in.Name),
		Label:        k.value("label", text.Line(in.Label)),
		URL:          k.url(in.URL, k.permit(in.AllowPrivate, true)),
		Format:       fold(in.Format),
		Options:      k.options(in.Options),
		Template:     in.Template,
		ContentType:  strings.TrimSpace(in.ContentType),
		Headers:      k.headers(in.Headers),
		Tags:         k.tags(in.Tags),
		Events:       k.events(in.Events),
		Include:      k.filter("include", in.Include, find),
		Exclude:      k.filter("exclude", in.Exclude, find),
		Dedupe:       time.Duration(in.Dedupe),
		Concurrency:  in.Concurrency,
		Retries:      k.retries(in.Retries),
		AllowPrivate: in.AllowPrivate,
	}
	w.Paused = in.Paused
	k.subscription(&w, in, find)
	if w.Concurrency < 0 || w.Concurrency > maxConcurrency {
		k.invalid("concurrency", "concurrency must be from 1 to %d", maxConcurrency)
	}
	if w.Format == "" && w.Template != "" {
		w.Format = "template"
	}
	w.Format = cmp.Or(w.Format, notifier.DetectFormat(w.URL))
	w.Secret = cmp.Or(secret, notifier.NewSecret(w.Format))

	if k.userID != store.AdminID && (w.Format == "template" || w.Template != "") {
		// Checking a template runs it, so this one must not reach the notifier.
		k.refuse(wire.CodeForbidden, "template", "only admin may use templates; choose another format")
		return w
	}
	badURL := slices.ContainsFunc(k.problems, func(p *wire.Error) bool { return p.Field == "url" })
	for _, p := range notifier.Check(w) {
		if p.Field != "url" || !badURL {
			k.invalid(p.Field, "%s", p.Message)
		}
	}
	return w
}

func (k *checker) subscription(w *store.Webhook, in wire.WebhookInput, find feedFinder) {
	seen := map[int64]bool{0: true}
	for i, ref := range in.Feeds {
		if id := k.feedID(index("feeds", i), ref, find); !seen[id] {
			seen[id] = true
			w.FeedIDs = append(w.FeedIDs, id)
		}
	}
	w.AllFeeds = in.Feeds == nil && in.Tags == nil
	if in.AllFeeds != nil {
		w.AllFeeds = *in.AllFeeds
	}
	if w.AllFeeds && len(in.Feeds)+len(in.Tags) > 0 {
		k.invalid("all_feeds", "a webhook gets either all feeds, or those in feeds and tags; give only one of the two")
	}
}

func (k *checker) feedID(field string, ref wire.Ref, find feedFinder) int64 {
	id, err := find(string(ref))
	if err != nil {
		k.invalid(field, "%v", err)
	}
	return id
}

func (k *checker) events(in []string) []store.EventType {
	if in == nil {
		return []store.EventType{store.ItemCreated}
	}
	if len(in) == 0 {
		k.invalid("events", "list at least one event, or leave events out for item.created")
	}
	var events []store.EventType
	for i, name := range in {
		event := store.EventType(fold(name))
		if event == "new_entries" {
			event = store.ItemCreated
		}
		if !slices.Contains(eventTypes, event) {
			k.invalid(index("events", i), "the event %s is unknown; choose from %s", quote(name), strings.Join(eventNames(eventTypes), ", "))
		} else if !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return events
}

func (k *checker) filter(field string, in []wire.Rule, find feedFinder) []store.Rule {
	var rules []store.Rule
	for i, r := range in {
		at := index(field, i)
		rule := store.Rule{Match: k.value(at, strings.TrimSpace(r.Match)), Field: fold(r.Field), Tag: k.tag(at+".tag", r.Tag)}
		if r.Feed != "" {
			rule.FeedID = k.feedID(at+".feed", r.Feed, find)
		}
		rules = append(rules, rule)
	}
	return rules
}

func (k *checker) options(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	options := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		if _, repeated := options[fold(name)]; repeated {
			k.invalid("options."+name, "the option %s is given twice", quote(name))
		}
		options[fold(name)] = strings.TrimSpace(in[name])
	}
	return options
}

// retries keeps nil, which is the default, apart from empty, which is none.
func (k *checker) retries(in []wire.Duration) []time.Duration {
	if in == nil {
		return nil
	}
	if len(in) > maxRetries {
		k.invalid("retries", "there may be at most %d retries", maxRetries)
	} else if i := slices.IndexFunc(in, func(d wire.Duration) bool { return d <= 0 }); i >= 0 {
		k.invalid(index("retries", i), "the wait before a retry must be more than zero, such as 15s")
	}
	return each(in, func(d wire.Duration) time.Duration { return time.Duration(d) })
}
