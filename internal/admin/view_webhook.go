package admin

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

func (a *Admin) viewWebhook(w model.WebhookInfo) wire.Webhook {
	return a.viewWebhookWith(w, a.knownFeeds(w.UserID))
}

// viewWebhookWith lets the webhooks of one listing share what is read of the feeds.
func (a *Admin) viewWebhookWith(w model.WebhookInfo, feeds *knownFeeds) wire.Webhook {
	h := w.Health
	v := wire.Webhook{
		ID: w.ID, Name: w.Name, Label: w.Label, URL: notifier.DisplayURL(w.Webhook), Format: cmp.Or(w.Format, "item"),
		Options: map[string]string{}, Template: wire.NullString(w.Template), ContentType: wire.NullString(w.ContentType),
		Method: wire.NullString(w.Method), Text: wire.NullString(w.Text), Mentions: viewMentions(w.Mentions, feeds.ref), Updates: viewUpdates(w.Webhook),
		Headers: maskHeaders(w.Headers), Tags: orEmpty(w.Tags), AllFeeds: w.AllFeeds, Events: wantedEvents(w.Webhook),
		Include: viewRules(w.Include, feeds.ref), Exclude: viewRules(w.Exclude, feeds.ref),
		DedupeBy: []string{"link"}, Digest: wire.NullString(w.Digest), Limit: wire.NullString(w.Limit), Hours: orEmpty(w.Hours),
		Concurrency: max(w.Concurrency, 1), Retries: viewRetries(w.Retries), AllowPrivate: w.AllowPrivate,
		Paused: w.Paused, FromFile: w.FromFile, CreatedAt: wire.At(w.CreatedAt), ETag: webhookETag(w.Webhook), SecretFromFile: w.SecretGiven,
		TLS: (*wire.TLS)(w.TLS), Dedupe: durationOrNull(w.Dedupe),

		LastAttemptedAt: wire.At(h.LastAttemptedAt), LastSucceededAt: wire.At(h.LastSucceededAt),
		LastStatus: wire.NullInt(h.LastCode), LastError: wire.NullString(h.LastError),
		Deliveries: wire.DeliveryCounts{Pending: h.Pending, Succeeded: h.Succeeded, Failed: h.Failed, Dismissed: h.Dismissed, Waiting: h.Waiting},
		Warnings:   orEmpty(feedSet{knownFeeds: feeds}.unmatched(w.Webhook)),
	}
	maps.Copy(v.Options, w.Options)
	v.Feeds = slices.DeleteFunc(each(w.FeedIDs, feeds.ref), func(ref wire.Ref) bool { return ref == "" })
	v.Health, v.HealthDetail = a.webhookHealth(w)
	if len(w.DedupeBy) > 0 {
		v.DedupeBy = w.DedupeBy
	}
	for _, warning := range validate.WebhookWarnings(w.Webhook) {
		v.Warnings = append(v.Warnings, "Its "+warning.Message+".")
	}
	if w.OldSecretUntil.After(time.Now()) {
		v.OldSecretUntil = wire.At(w.OldSecretUntil)
	}
	if !w.AllFeeds && len(w.FeedIDs)+len(w.Tags) == 0 && validate.WantsFeeds(w.Webhook) {
		v.Warnings = append(v.Warnings, "It gets no feed; give it feeds or tags, or all feeds.")
	}
	return v
}

func viewRules(rules []model.Rule, feedRef func(int64) wire.Ref) []wire.Rule {
	return each(rules, func(r model.Rule) wire.Rule {
		rule := wire.Rule{Match: r.Match, Field: r.Field, Tag: r.Tag}
		if r.FeedID != 0 {
			// A rule for a removed feed must not come back as one for all feeds.
			rule.Feed = cmp.Or(feedRef(r.FeedID), idRef(r.FeedID))
		}
		return rule
	})
}

func viewMentions(mentions []model.Mention, feedRef func(int64) wire.Ref) []wire.Mention {
	return each(mentions, func(m model.Mention) wire.Mention {
		return viewRules([]model.Rule{m.Rule}, feedRef)[0].Mentioning(m.Who)
	})
}

func viewUpdates(w model.Webhook) string {
	if w.EditUpdates {
		return wire.UpdatesEdit
	}
	return wire.UpdatesPost
}

func viewRetries(retries []time.Duration) []wire.Duration {
	if retries == nil {
		return nil
	}
	return each(retries, func(d time.Duration) wire.Duration { return wire.Duration(d) })
}

func eventNames(events []model.EventType) []string {
	return each(events, func(t model.EventType) string { return string(t) })
}

func wantedEvents(w model.Webhook) []string {
	return eventNames(slices.DeleteFunc(slices.Clone(validate.EventTypes), func(t model.EventType) bool { return !w.Wants(t) }))
}
