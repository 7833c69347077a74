package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// An owner is what the views of one user's webhooks have in common. It is read once for a request.
type owner struct {
	feeds       *knownFeeds
	lateBacklog func() string
}

func (a *Admin) owner(userID int64) owner {
	return owner{a.knownFeeds(userID), sync.OnceValue(func() string { return a.lateBacklog(userID) })}
}

func (a *Admin) viewWebhook(w model.WebhookInfo) wire.Webhook {
	return a.viewWebhookOf(a.owner(w.UserID), w)
}

func (a *Admin) viewWebhooks(c Caller, webhooks []model.WebhookInfo) []wire.Webhook {
	o := a.owner(c.UserID)
	return each(webhooks, func(w model.WebhookInfo) wire.Webhook { return a.viewWebhookOf(o, w) })
}

func (a *Admin) viewWebhookOf(o owner, w model.WebhookInfo) wire.Webhook {
	h, feeds := w.Health, o.feeds
	v := wire.Webhook{
		ID: w.ID, WebhookInput: wire.WebhookSettings.Shown(webhookInput(w.Webhook, feeds.ref)),
		Paused: w.Paused, FromFile: w.FromFile, CreatedAt: wire.At(w.CreatedAt), ETag: webhookETag(w.Webhook), SecretFromFile: w.SecretGiven,

		LastAttemptedAt: wire.At(h.LastAttemptedAt), LastSucceededAt: wire.At(h.LastSucceededAt),
		LastStatus: wire.NullInt(h.LastCode), LastError: wire.NullString(h.LastError),
		Deliveries: wire.DeliveryCounts{Pending: h.Pending, Succeeded: h.Succeeded, Failed: h.Failed, Dismissed: h.Dismissed, Waiting: h.Waiting},
		Wait:       a.newestWait(w), Warnings: webhookWarnings(w.Webhook, feeds),
	}
	v.URL, v.Format = notifier.DisplayURL(w.Webhook), cmp.Or(w.Format, "item")
	v.Feeds = slices.DeleteFunc(v.Feeds, func(ref wire.Ref) bool { return ref == "" })
	v.Health, v.HealthDetail = a.webhookHealth(o, w)
	v.TestFailed = v.Health == wire.HealthIdle && h.TestFailed
	if v.Wait != nil {
		v.HealthDetail = strings.TrimSuffix(v.HealthDetail, ".") + ". " + count(h.Waiting, "delivery waits", "deliveries wait") + " " + v.Wait.Detail + "."
	}
	if w.OldSecretUntil.After(time.Now()) {
		v.OldSecretUntil = wire.At(w.OldSecretUntil)
	}
	return v
}

// webhookWarnings returns a sentence for each of w's settings that does not do what it seems to.
func webhookWarnings(w model.Webhook, feeds *knownFeeds) []string {
	warnings := orEmpty(feedSet{knownFeeds: feeds}.unmatched(w))
	for _, warning := range validate.WebhookWarnings(w) {
		warnings = append(warnings, "Its "+warning.Message+".")
	}
	if !w.AllFeeds && len(w.FeedIDs)+len(w.Tags) == 0 && validate.WantsFeeds(w) {
		warnings = append(warnings, "It gets no feed; give it feeds or tags, or all feeds.")
	}
	return warnings
}

// webhookInput returns the input that would make w, with its feeds as feedRef names them.
func webhookInput(w model.Webhook, feedRef func(int64) wire.Ref) wire.WebhookInput {
	rule := func(r model.Rule) wire.Rule { return ruleInput(r, feedRef) }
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

func ruleInput(r model.Rule, feedRef func(int64) wire.Ref) wire.Rule {
	rule := wire.Rule{Match: r.Match, Field: r.Field, Version: r.Version, Tag: r.Tag}
	if r.FeedID != 0 {
		// A rule for a removed feed must not come back as one for all feeds.
		rule.Feed = cmp.Or(feedRef(r.FeedID), idRef(r.FeedID))
	}
	for _, member := range r.All {
		rule.All = append(rule.All, ruleInput(member, feedRef))
	}
	return rule
}

// webhookHealth reads at most one delivery, if some are pending.
func (a *Admin) webhookHealth(o owner, w model.WebhookInfo) (wire.Health, string) {
	health, detail := healthOfRecord(w, time.Now())
	if health == wire.HealthRetired { // Its name may be another's by now.
		return health, fmt.Sprintf("Its id is %d. %s", w.ID, detail)
	}
	if health == wire.HealthOK || health == wire.HealthNew {
		if detail := o.lateBacklog(); detail != "" {
			return wire.HealthDelayed, detail
		}
	}
	if w.Health.Unsent() == 0 && (health == wire.HealthFailing || health == wire.HealthDown) {
		if w.Health.TestFailed {
			return wire.HealthIdle, "Its last test failed: " + w.Health.LastError
		}
		return wire.HealthIdle, "Nothing waits for it. Its last attempt failed: " + w.Health.LastError
	}
	if health != wire.HealthOK || w.Health.Pending == 0 {
		return health, detail
	}
	if tried, err := a.store.NextProbe(w.ID, nil); err == nil && tried.LastError != "" {
		return wire.HealthRetrying, "The last attempt succeeded, but " + tried.ID.String() + " waits for a retry: " + tried.LastError
	}
	return health, detail
}

// healthOfRecord judges from the webhook's own record, without reading the log.
func healthOfRecord(w model.WebhookInfo, now time.Time) (wire.Health, string) {
	if health, detail, _ := stopped(w.Standing); health != "" {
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
