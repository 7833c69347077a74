package admin

import (
	"cmp"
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
		ID: w.ID, WebhookInput: wire.WebhookSettings.Shown(webhookInput(w.Webhook, feeds.ref)),
		Paused: w.Paused, FromFile: w.FromFile, CreatedAt: wire.At(w.CreatedAt), ETag: webhookETag(w.Webhook), SecretFromFile: w.SecretGiven,

		LastAttemptedAt: wire.At(h.LastAttemptedAt), LastSucceededAt: wire.At(h.LastSucceededAt),
		LastStatus: wire.NullInt(h.LastCode), LastError: wire.NullString(h.LastError),
		Deliveries: wire.DeliveryCounts{Pending: h.Pending, Succeeded: h.Succeeded, Failed: h.Failed, Dismissed: h.Dismissed, Waiting: h.Waiting},
		Warnings:   orEmpty(feedSet{knownFeeds: feeds}.unmatched(w.Webhook)),
	}
	v.URL, v.Format = notifier.DisplayURL(w.Webhook), cmp.Or(w.Format, "item")
	v.Feeds = slices.DeleteFunc(v.Feeds, func(ref wire.Ref) bool { return ref == "" })
	v.Health, v.HealthDetail = a.webhookHealth(w)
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

// webhookInput returns the input that would make w, with its feeds as feedRef names them.
func webhookInput(w model.Webhook, feedRef func(int64) wire.Ref) wire.WebhookInput {
	rule := func(r model.Rule) wire.Rule {
		rule := wire.Rule{Match: r.Match, Field: r.Field, Tag: r.Tag}
		if r.FeedID != 0 {
			// A rule for a removed feed must not come back as one for all feeds.
			rule.Feed = cmp.Or(feedRef(r.FeedID), idRef(r.FeedID))
		}
		return rule
	}
	in := wire.WebhookInput{
		Webhook:  w,
		Feeds:    each(w.FeedIDs, feedRef),
		AllFeeds: new(w.AllFeeds),
		Include:  each(w.Include, rule),
		Exclude:  each(w.Exclude, rule),
		Mentions: each(w.Mentions, func(m model.Mention) wire.Mention { return rule(m.Rule).Mentioning(m.Who) }),
		TLS:      (*wire.TLS)(w.TLS),
	}
	in.Events = slices.DeleteFunc(slices.Clone(validate.EventTypes), func(t model.EventType) bool { return !w.Wants(t) })
	if w.EditUpdates {
		in.Updates = wire.UpdatesEdit
	}
	return in
}
