package validate

import (
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// Search checks the rule of a search.
func (k *Checker) Search(written string, find FeedFinder) (model.Rule, error) {
	var in wire.Rule
	if err := in.UnmarshalText([]byte(written)); err != nil {
		return model.Rule{}, &wire.Error{Code: wire.CodeInvalid, Field: "search", Message: err.Error()}
	}
	rules := k.filter("search", []wire.Rule{in}, find)
	for _, p := range notifier.Check(model.Webhook{Include: rules}) {
		if strings.HasPrefix(p.Field, "include") {
			k.Invalid("search", "%s", p.Message)
		}
	}
	for _, p := range k.problems {
		p.Field = "search"
	}
	return rules[0], k.Err()
}

// selecting are the settings that decide what a webhook gets, and in how many messages.
var selecting = []string{
	"feeds", "tags", "allFeeds", "all_feeds", "events", "include", "exclude", "fallback",
	"dedupe", "dedupe_by", "dedupeBy", "digest", "limit", "hours", "format",
}

// Selection is [Checker.Webhook] for one that is only tried on stored entries. It may lack a URL, for example.
func (k *Checker) Selection(in wire.WebhookInput, find FeedFinder) (model.Webhook, error) {
	return k.webhookInPart(in, find, func(setting string) bool { return slices.Contains(selecting, setting) })
}

// Message is [Checker.Webhook] for one whose message is only shown. It may lack a URL, and its selection may be unfinished.
func (k *Checker) Message(in wire.WebhookInput, find FeedFinder) (model.Webhook, error) {
	return k.webhookInPart(in, find, func(setting string) bool {
		return setting == "format" || setting != "url" && setting != "name" && !slices.Contains(selecting, setting)
	})
}

// webhookInPart passes over the faults of the settings that do not matter, unless they are forbidden.
func (k *Checker) webhookInPart(in wire.WebhookInput, find FeedFinder, matters func(setting string) bool) (model.Webhook, error) {
	w := k.Webhook(in, find)
	k.problems = slices.DeleteFunc(k.problems, func(p *wire.Error) bool {
		return !matters(p.Field[:strings.IndexAny(p.Field+".", ".[")]) && p.Code != wire.CodeForbidden
	})
	return w, k.Err()
}
