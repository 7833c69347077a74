package admin

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
)

func (a *Admin) viewWebhook(w store.WebhookInfo) wire.Webhook {
	h := w.Health
	v := wire.Webhook{
		ID: w.ID, Name: w.Name, Label: w.Label, URL: notifier.DisplayURL(w.Webhook), Format: cmp.Or(w.Format, "item"),
		Options: map[string]string{}, Template: wire.NullString(w.Template), ContentType: wire.NullString(w.ContentType),
		Headers: maskHeaders(w.Headers), Tags: orEmpty(w.Tags), AllFeeds: w.AllFeeds, Events: wantedEvents(w.Webhook),
		Include: viewRules(w.Include, a.feedRef), Exclude: viewRules(w.Exclude, a.feedRef),
		Concurrency: max(w.Concurrency, 1), Retries: viewRetries(w.Retries), AllowPrivate: w.AllowPrivate,
		Paused: w.Paused, FromFile: w.FromFile, CreatedAt: wire.At(w.CreatedAt), SecretFromFile: w.SecretGiven,

		LastAttemptedAt: wire.At(h.LastAttemptedAt), LastSucceededAt: wire.At(h.LastSucceededAt),
		LastStatus: wire.NullInt(h.LastCode), LastError: wire.NullString(h.LastError),
		Deliveries: wire.DeliveryCounts{Pending: h.Pending, Succeeded: h.Succeeded, Failed: h.Failed}, Warnings: []string{},
	}
	maps.Copy(v.Options, w.Options)
	v.Feeds = slices.DeleteFunc(each(w.FeedIDs, a.feedRef), func(ref wire.Ref) bool { return ref == "" })
	v.Health, v.HealthDetail = webhookHealth(w, time.Now())
	if w.Dedupe > 0 {
		v.Dedupe = new(wire.Duration(w.Dedupe))
	}
	if w.OldSecretUntil.After(time.Now()) {
		v.OldSecretUntil = wire.At(w.OldSecretUntil)
	}
	if !w.AllFeeds && len(v.Feeds)+len(v.Tags) == 0 && wantsFeeds(w.Webhook) {
		v.Warnings = append(v.Warnings, "It gets no feed; give it feeds or tags, or all feeds.")
	}
	return v
}

// viewChanged also warns of tags that no feed has. Finding out may read every
// feed, which is too slow for a listing.
func (a *Admin) viewChanged(w store.WebhookInfo) wire.Webhook {
	v := a.viewWebhook(w)
	for _, tag := range w.Tags {
		if feeds, _, err := a.store.Feeds(store.FeedQuery{UserID: w.UserID, Tag: tag, Limit: 1}); err == nil && len(feeds) == 0 {
			v.Warnings = append(v.Warnings, "No feed has the tag "+quote(tag)+" yet.")
		}
	}
	return v
}

// feedRef returns a feed's name, its id if it is retired, or "" if it is gone.
func (a *Admin) feedRef(id int64) wire.Ref {
	f, err := a.store.Feed(id)
	switch {
	case err != nil:
		return ""
	case !f.RetiredAt.IsZero():
		return idRef(id)
	}
	return wire.Ref(f.Name)
}

func viewRules(rules []store.Rule, feedRef func(int64) wire.Ref) []wire.Rule {
	return each(rules, func(r store.Rule) wire.Rule {
		rule := wire.Rule{Match: r.Match, Field: r.Field, Tag: r.Tag}
		if r.FeedID != 0 {
			// A rule for a removed feed must not come back as one for all feeds.
			rule.Feed = cmp.Or(feedRef(r.FeedID), idRef(r.FeedID))
		}
		return rule
	})
}

func viewRetries(retries []time.Duration) []wire.Duration {
	if retries == nil {
		return nil
	}
	return each(retries, func(d time.Duration) wire.Duration { return wire.Duration(d) })
}

func eventNames(events []store.EventType) []string {
	return each(events, func(t store.EventType) string { return string(t) })
}

func wantedEvents(w store.Webhook) []string {
	return eventNames(slices.DeleteFunc(slices.Clone(eventTypes), func(t store.EventType) bool { return !w.Wants(t) }))
}

// wantsFeeds reports whether w asks for any event that comes from a feed.
func wantsFeeds(w store.Webhook) bool {
	return !slices.Equal(w.Events, []store.EventType{store.WebhookFailing})
}

// webhookHealth judges from the webhook's own record, without reading the log.
func webhookHealth(w store.WebhookInfo, now time.Time) (wire.Health, string) {
	if health, detail := stopped(w.Standing); health != "" {
		return health, detail
	}
	switch h := w.Health; {
	case !h.Lane.DownSince.IsZero():
		return wire.HealthDown, "The receiver has been down since " + stamp(h.Lane.DownSince) + ": " + h.LastError
	case h.Lane.HoldUntil.After(now):
		return wire.HealthThrottled, "The receiver asked for a pause until " + stamp(h.Lane.HoldUntil) + "."
	case h.LastAttemptedAt.IsZero():
		return wire.HealthNew, "Nothing has been sent to it yet."
	case h.LastError != "":
		return wire.HealthFailing, "The last attempt failed: " + h.LastError
	}
	return wire.HealthOK, "The last attempt succeeded."
}
