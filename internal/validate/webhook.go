package validate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxConcurrency = 64
	maxRetries     = 100
)

// EventTypes are the events that a webhook can ask for.
var EventTypes = []model.EventType{
	model.ItemCreated, model.ItemUpdated, model.FeedFailing, model.FeedSilent, model.FeedGap, model.FeedRecovered, model.WebhookFailing,
}

// A FeedFinder returns the id of the feed that a webhook refers to.
type FeedFinder func(ref string) (int64, error)

// Webhook checks a webhook's settings, and returns in's record with each in the
// form that is stored. It generates a secret if in has none.
func (k *Checker) Webhook(in wire.WebhookInput, find FeedFinder) model.Webhook {
	w := in.Webhook
	w.UserID = k.userID
	w.Name = k.Name(w.Name)
	w.Label = k.value("label", text.Line(w.Label))
	w.URL = k.webhookURL(w.URL, w.AllowPrivate)
	w.Format = Fold(w.Format)
	w.Options = k.options(w.Options)
	w.ContentType = strings.TrimSpace(w.ContentType)
	w.Method = strings.ToUpper(strings.TrimSpace(w.Method))
	w.Content = k.content(w.Content)
	w.Text = strings.TrimSpace(strings.ReplaceAll(w.Text, "\r\n", "\n"))
	w.Mentions = k.mentions(in.Mentions, find)
	w.EditUpdates = k.editsUpdates(in.Updates)
	w.Headers = k.headers(w.Headers)
	w.Tags = k.Tags(w.Tags)
	w.Events = k.events(w.Events)
	w.Include = k.filter("include", in.Include, find)
	w.Exclude = k.filter("exclude", in.Exclude, find)
	w.DedupeBy = k.dedupeBy(w.DedupeBy)
	w.Digest = k.value("digest", unlessOff(w.Digest))
	w.Limit = k.value("limit", unlessOff(w.Limit))
	w.Hours = k.hours(w.Hours)
	k.retries(w.Retries)
	k.subscription(&w, in, find)
	if w.Concurrency < 0 || w.Concurrency > maxConcurrency {
		k.Invalid("concurrency", "concurrency must be from 1 to %d", maxConcurrency)
	}
	if w.Format == "" && w.Template != "" {
		w.Format = "template"
	}
	w.Format = cmp.Or(w.Format, notifier.DetectFormat(w.URL))
	w.Secret = cmp.Or(w.Secret, notifier.NewSecret(w.Format))

	if k.userID != model.AdminID && (w.Format == "template" || w.Template != "") {
		// Checking a template runs it, so this one must not reach the notifier.
		k.refuse(wire.CodeForbidden, "template", "only admin may use templates; choose another format")
		return w
	}
	badURL := slices.ContainsFunc(k.problems, func(p *wire.Error) bool { return p.Field == "url" })
	for _, p := range notifier.Check(w) {
		if p.Field != "url" || !badURL {
			k.Invalid(p.Field, "%s", p.Message)
		}
	}
	return w
}

func (k *Checker) subscription(w *model.Webhook, in wire.WebhookInput, find FeedFinder) {
	w.FeedIDs = nil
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
		k.Invalid("all_feeds", "a webhook gets either all feeds, or those in feeds and tags; give only one of the two")
	}
}

func (k *Checker) feedID(field string, ref wire.Ref, find FeedFinder) int64 {
	id, err := find(string(ref))
	if err != nil {
		k.Invalid(field, "%v", err)
	}
	return id
}

func (k *Checker) events(in []model.EventType) []model.EventType {
	if in == nil {
		return []model.EventType{model.ItemCreated}
	}
	if len(in) == 0 {
		k.Invalid("events", "list at least one event, or leave events out for item.created")
	}
	var events []model.EventType
	for i, name := range in {
		event := model.EventType(Fold(string(name)))
		if event == "new_entries" {
			event = model.ItemCreated
		}
		if !slices.Contains(EventTypes, event) {
			k.Invalid(index("events", i), "the event %s is unknown; choose from %s", Quote(string(name)), strings.Join(EventNames(), ", "))
		} else if !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return events
}

// EventNames returns [EventTypes] as strings.
func EventNames() (names []string) {
	for _, t := range EventTypes {
		names = append(names, string(t))
	}
	return names
}

func (k *Checker) filter(field string, in []wire.Rule, find FeedFinder) []model.Rule {
	var rules []model.Rule
	for i, r := range in {
		at := index(field, i)
		rule := model.Rule{
			Match: k.value(at, strings.TrimSpace(r.Match)), Field: Fold(r.Field), Version: Fold(r.Version), Tag: k.tag(at+".tag", r.Tag),
		}
		if r.Feed != "" {
			rule.FeedID = k.feedID(at+".feed", r.Feed, find)
		}
		if r.All != nil { // An empty list must reach the notifier's check.
			rule.All = append([]model.Rule{}, k.filter(at+".all", r.All, find)...)
		}
		rules = append(rules, rule)
	}
	return rules
}

func (k *Checker) mentions(in []wire.Mention, find FeedFinder) []model.Mention {
	var rules []wire.Rule
	for _, m := range in {
		rules = append(rules, m.Rule())
	}
	var mentions []model.Mention
	for i, rule := range k.filter("mentions", rules, find) {
		mentions = append(mentions, model.Mention{Rule: rule, Who: strings.TrimSpace(in[i].Mention)})
	}
	return mentions
}

// content returns "" for the default, which every format takes.
func (k *Checker) content(content string) string {
	switch Fold(content) {
	case model.ContentFull, model.ContentNone:
		return Fold(content)
	case "", model.ContentSummary:
	default:
		k.Invalid("content", "%s is unknown; write summary, full or none", Quote(content))
	}
	return ""
}

func (k *Checker) editsUpdates(updates string) bool {
	if !slices.Contains([]string{"", wire.UpdatesPost, wire.UpdatesEdit}, Fold(updates)) {
		k.Invalid("updates", "%s is unknown; write post for a new message, or edit to change the first one", Quote(updates))
	}
	return Fold(updates) == wire.UpdatesEdit
}

// dedupeBy returns nil for the default, which is the link alone.
func (k *Checker) dedupeBy(in []string) []string {
	var by []string
	for i, name := range in {
		if Fold(name) != "link" && Fold(name) != "title" {
			k.Invalid(index("dedupe_by", i), "%s is unknown; write link, title or both, as in [link, title]", Quote(name))
		}
		by = append(by, Fold(name))
	}
	if !slices.Contains(by, "title") {
		return nil
	}
	slices.Sort(by)
	return slices.Compact(by)
}

func (k *Checker) hours(in []string) (hours []string) {
	for _, period := range in {
		if unlessOff(period) != "" {
			hours = append(hours, k.value("hours", unlessOff(period)))
		}
	}
	return hours
}

// unlessOff returns a setting with single spaces, or "" for the word "off".
func unlessOff(setting string) string {
	if Fold(setting) == "off" {
		return ""
	}
	return strings.Join(strings.Fields(setting), " ")
}

func (k *Checker) options(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	options := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		if _, repeated := options[Fold(name)]; repeated {
			k.Invalid("options."+name, "the option %s is given twice", Quote(name))
		}
		options[Fold(name)] = strings.TrimSpace(in[name])
	}
	return options
}

func (k *Checker) retries(waits []time.Duration) {
	if len(waits) > maxRetries {
		k.Invalid("retries", "there may be at most %d retries", maxRetries)
	} else if i := slices.IndexFunc(waits, func(d time.Duration) bool { return d <= 0 }); i >= 0 {
		k.Invalid(index("retries", i), "the wait before a retry must be more than zero, such as 15s")
	}
}

// WantsFeeds reports whether w asks for any event that comes from a feed.
func WantsFeeds(w model.Webhook) bool {
	return !slices.Equal(w.Events, []model.EventType{model.WebhookFailing})
}

// webhookURL is [Checker.URL] for a webhook, which may also be a mailbox.
func (k *Checker) webhookURL(raw string, private bool) string {
	raw = strings.TrimSpace(raw)
	permit := k.Permit(private, true)
	if !mailurl.Is(raw) {
		if _, err := mailurl.Recipient("mailto:" + raw); err == nil {
			k.Invalid("url", "to send mail, put mailto: before the address, as in mailto:team@example.org")
			return raw
		}
		return k.URL(raw, permit)
	}
	k.Private(private)
	to, err := mailurl.Recipient(raw)
	if err != nil {
		k.Invalid("url", "%v", err)
		return raw
	}
	k.guard(k.rules.CheckMail(permit, to.Domain))
	return to.URL()
}
