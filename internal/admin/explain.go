package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// explain tells what became of the entries on a page of findings.
func (a *Admin) explain(ctx context.Context, c Caller, q wire.ExplainQuery, found *findings, page []feedFindings) ([]wire.Explanation, error) {
	if err := c.Need(historyMemory); err != nil {
		return nil, err
	}
	webhooks, err := a.store.Webhooks(c.UserID)
	if err != nil {
		return nil, err
	}
	warnings := a.fileWarnings(ctx, c)
	ctx, cancel := context.WithTimeout(ctx, filterTime)
	defer cancel()
	explained := make([]wire.Explanation, len(page))
	for i, part := range page {
		e, err := a.explainFeed(ctx, part, webhooks, q.AllWebhooks)
		if err != nil {
			return nil, err
		}
		e.Feed.Warnings = append(e.Feed.Warnings, warnings...)
		e.Entries = found.matching(e.Timelines)
		explained[i] = e
	}
	return explained, nil
}

// An inquiry is what the fates of one feed's entries are judged by.
type inquiry struct {
	feed      model.Feed
	webhooks  []model.WebhookInfo // all of its owner's
	followers map[int64]bool
	versions  map[int64]model.Version
}

func (a *Admin) explainFeed(ctx context.Context, part feedFindings, webhooks []model.WebhookInfo, allWebhooks bool) (wire.Explanation, error) {
	timelines, versions, err := a.withEvents(part.feed.ID, each(part.entries, func(f finding) timeline { return f.timeline }))
	if err != nil {
		return wire.Explanation{}, err
	}
	in := inquiry{part.feed.Feed, webhooks, followersOf(part.feed.Feed, webhooks), versions}
	e := wire.Explanation{Feed: a.viewFeed(*part.feed), Timelines: []wire.Timeline{}, Followers: len(in.followers)}
	for i, h := range timelines {
		shown := webhooks
		if !allWebhooks {
			shown = in.concerned(h)
		}
		verdicts, err := a.explainEntry(ctx, in, h, shown)
		if err != nil {
			return e, err
		}
		e.Timelines = append(e.Timelines, wire.Timeline{Exact: part.entries[i].fit == byTitle, Verdicts: verdicts})
		e.LeftOut = max(e.LeftOut, len(webhooks)-len(shown))
	}
	return e, nil
}

func followersOf(f model.Feed, webhooks []model.WebhookInfo) map[int64]bool {
	followers := map[int64]bool{}
	for _, w := range webhooks {
		if w.Follows(f) {
			followers[w.ID] = true
		}
	}
	return followers
}

// concerned returns the webhooks that follow the feed, or have had any version of the entry.
func (in inquiry) concerned(h timeline) []model.WebhookInfo {
	events := h.events()
	return slices.DeleteFunc(slices.Clone(in.webhooks), func(w model.WebhookInfo) bool {
		had := slices.ContainsFunc(events, func(number int64) bool { return in.versions[number].Reached(w.ID) })
		return !had && !in.followers[w.ID]
	})
}

func (a *Admin) explainEntry(ctx context.Context, in inquiry, h timeline, shown []model.WebhookInfo) ([]wire.Verdict, error) {
	verdicts := make([]wire.Verdict, len(h))
	for i, v := range h {
		in, err := a.withContent(in, v.Event)
		if err != nil {
			return nil, err
		}
		verdicts[i] = wire.Verdict{
			Verdict: string(v.Kind), Reason: v.Reason, At: wire.At(v.At),
			Title: v.Title, URL: wire.NullString(v.URL), ExternalID: wire.NullString(v.GUID), Webhooks: []wire.Fate{},
		}
		for _, w := range shown {
			fate, err := a.fate(ctx, in, v, w)
			if err != nil {
				return nil, err
			}
			verdicts[i].Webhooks = append(verdicts[i].Webhooks, fate)
		}
	}
	return verdicts, nil
}

func (a *Admin) fate(ctx context.Context, in inquiry, v model.Verdict, w model.WebhookInfo) (wire.Fate, error) {
	version, stored := in.versions[v.Event]
	if !stored {
		fate := notSent(w, in.whyNoStoredEvent(v, w))
		fate.Forgotten = in.followers[w.ID] && v.Event != 0 && !in.hasRecentBefore(v.Event)
		return fate, nil
	}
	fate, err := a.store.Fate(w.ID, version.Event)
	switch {
	case err != nil:
		return wire.Fate{}, err
	case fate.Delivery != nil:
		return sent(w, *fate.Delivery, v.Event), nil
	case !in.followers[w.ID] && fate.FannedOut && fate.DuplicateOf == 0:
		// The event has the feed's tags of its day, by which w may still follow it.
		return notSent(w, in.notFollowed()), nil
	}
	return notSent(w, a.whyNoDelivery(ctx, fate, w.Webhook, in.webhooks, version.Event, in.versions)), nil
}

// hasRecentBefore reports whether an earlier event is within the retention. One that is missing
// after it was an edit that went to nobody.
func (in inquiry) hasRecentBefore(event int64) bool {
	for number, v := range in.versions {
		if number < event && v.First != 0 {
			return true
		}
	}
	return false
}

func notSent(w model.WebhookInfo, reason string) wire.Fate {
	return wire.Fate{WebhookID: w.ID, Webhook: w.Name, Status: wire.StatusNone, Reason: reason}
}

func sent(w model.WebhookInfo, d model.Delivery, event int64) wire.Fate {
	fate := wire.Fate{
		WebhookID: w.ID, Webhook: w.Name, Status: string(d.Status), DeliveryID: wire.NullString(d.ID.String()),
		Reason: deliveryState(d, w), Cancelled: d.Reason == model.ReasonCancelled,
	}
	if slices.Contains(d.FirstMatches, event) {
		fate.Reason += "; it goes as a new entry, since this is the first version to pass the filters"
	}
	if bundle := (wire.Delivery{Digest: d.Digest, BatchSize: d.Size()}).Bundle(); bundle != "" {
		fate.Reason = "in a " + bundle + ", " + fate.Reason
	}
	return fate
}

func (in inquiry) notFollowed() string {
	return fmt.Sprintf("the webhook does not follow feed %q", in.feed.Name)
}

func (in inquiry) whyNoStoredEvent(v model.Verdict, w model.WebhookInfo) string {
	switch {
	case !in.followers[w.ID]:
		return in.notFollowed()
	case v.Event == 0:
		return whyNoEvent(v.Kind)
	case v.Kind == model.VerdictNew:
		return "its event is older than the retention period or made room within the storage quota, and was pruned with any deliveries"
	}
	return "its event was pruned: it is older than the retention period, made room within the storage quota, or went to no webhook and was edited again"
}

func whyNoEvent(kind model.VerdictKind) string {
	switch kind {
	case model.VerdictBaseline:
		return "entries of the baseline are not announced"
	case model.VerdictUpdated:
		return "no webhook asked for item.updated at the time, or was waiting for the entry to pass its filters; " +
			"none waits for an entry of the baseline, or one older than itself, the retention period or what the storage quota keeps"
	default:
		return string(kind) + " entries are not announced"
	}
}

// whyNoDelivery judges by the webhook's present settings: earlier ones are not kept.
func (a *Admin) whyNoDelivery(ctx context.Context, fate model.Fate, w model.Webhook, others []model.WebhookInfo, e model.Event, versions map[int64]model.Version) string {
	earlier := versions[e.Previous]
	if fate.FannedOut && w.Fallback { // Which of the others got the entry is known, whatever their settings are now.
		had := versions[e.Number].Had
		others = slices.DeleteFunc(slices.Clone(others), func(o model.WebhookInfo) bool { return o.ID == w.ID || !slices.Contains(had, o.ID) })
		earlier.Had = slices.Concat(earlier.Had, each(others, func(o model.WebhookInfo) int64 { return o.ID }))
		slices.Sort(earlier.Had)
	}
	reason, decided := withheld(ctx, w, others, e, earlier)
	switch {
	case !decided && !fate.FannedOut:
		return "it waits for costly filters to decide"
	case reason != "":
		return reason
	case fate.DuplicateOf != 0:
		return history.DedupeReason(w, fate.DuplicateOf)
	case !fate.FannedOut:
		return "it is about to be queued, as soon as the daemon gets to it"
	}
	return "the webhook's settings were different at the time, or the delivery has been pruned"
}

func deliveryState(d model.Delivery, w model.WebhookInfo) string {
	switch d.Status {
	case model.Success:
		return "delivered at " + stamp(d.EndedAt)
	case model.Failed:
		return "failed: " + d.Reason
	}
	state := "waiting for its first attempt"
	if d.Attempts > 0 {
		state = "waiting after " + count(d.Attempts, "attempt", "attempts")
	}
	if d.LastError != "" {
		state += " (" + d.LastError + ")"
	}
	if health, _, _ := stopped(w.Standing); health != "" {
		return state + "; the webhook is " + string(health)
	}
	if !w.Health.Lane.DownSince.IsZero() {
		// Its recovery makes the whole queue due, so the stored time says little.
		state += "; the receiver is down, and is tried every minute"
		if !d.Waiting {
			return state
		}
		return state + "; after that, the webhook's " + gatheringSettings(w.Webhook) + " may keep it back"
	}
	if wait := viewWait(d, w); wait != nil {
		return state + "; it waits " + wait.Detail
	}
	if d.Behind && d.NextAttemptAt.IsZero() {
		return state + "; it is queued with a replay, which goes after any new posts"
	}
	return state + "; due at " + stamp(nextAttempt(d, w))
}

// gatheringSettings names those of digest, limit and hours that w has.
func gatheringSettings(w model.Webhook) string {
	var names []string
	if w.Digest != "" {
		names = append(names, "digest")
	}
	if w.Limit != "" {
		names = append(names, "limit")
	}
	if len(w.Hours) > 0 {
		names = append(names, "hours")
	}
	return cmp.Or(english.WordSeries(names, "and"), "earlier settings")
}
