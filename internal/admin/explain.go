package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// searchedFeeds bounds [Admin.ExplainAll], which reads the verdicts of each feed.
const searchedFeeds = 1000

// Explain returns the recent verdicts on those entries of a feed that match
// search, and what became of each at each of c's webhooks.
func (a *Admin) Explain(ctx context.Context, c Caller, ref, search string, limit int) (wire.Explanation, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return wire.Explanation{}, err
	}
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Explanation{}, err
	}
	verdicts, err := a.store.Verdicts(f.ID)
	if err != nil {
		return wire.Explanation{}, err
	}
	found, _ := newEntrySearch(search).filter(verdicts)
	explained, err := a.explain(ctx, c, []feedMatch{{f, found[:min(limit, len(found))]}})
	if err != nil {
		return wire.Explanation{}, err
	}
	return explained[0], nil
}

// ExplainAll is [Admin.Explain] for a post whose feed is not known. limit
// counts the entries of all feeds together.
func (a *Admin) ExplainAll(ctx context.Context, c Caller, search string, limit int) (wire.Explanations, error) {
	var all wire.Explanations
	limit, err := pageSize(limit)
	if err != nil {
		return all, err
	}
	if fold(search) == "" {
		return all, failField(wire.CodeInvalid, "search", "give a post's link, or part of its title")
	}
	sought := newEntrySearch(search)
	feeds, complete, err := a.feedsToSearch(c, sought.link)
	if err != nil {
		return all, err
	}
	all.Searched, all.Complete = len(feeds), complete
	matches, err := a.searchFeeds(feeds, sought, limit)
	if err != nil {
		return all, err
	}
	all.Feeds, err = a.explain(ctx, c, matches)
	return all, err
}

// feedsToSearch returns all of c's feeds or, if those are too many, the ones on
// the link's host and then the first others.
func (a *Admin) feedsToSearch(c Caller, link weburl.Address) (feeds []model.FeedInfo, complete bool, err error) {
	first, next, err := a.store.Feeds(model.FeedQuery{UserID: c.UserID, Limit: searchedFeeds})
	if err != nil || next == "" {
		return first, true, err
	}
	feeds, _, err = a.store.Feeds(model.FeedQuery{UserID: c.UserID, Search: link.Host, Limit: searchedFeeds})
	onHost := map[int64]bool{}
	for _, f := range feeds {
		onHost[f.ID] = true
	}
	others := slices.DeleteFunc(first, func(f model.FeedInfo) bool { return onHost[f.ID] })
	return append(feeds, others...)[:searchedFeeds], false, err
}

// A feedMatch is a feed with the verdicts that a search found in it.
type feedMatch struct {
	feed     model.FeedInfo
	verdicts []model.Verdict
}

// searchFeeds returns at most limit verdicts: those with the link that is
// sought or, if no feed has it, those with its text.
func (a *Admin) searchFeeds(feeds []model.FeedInfo, sought entrySearch, limit int) ([]feedMatch, error) {
	var matches []feedMatch
	room, linkFound := limit, false
	for _, f := range feeds {
		verdicts, err := a.store.Verdicts(f.ID)
		if err != nil {
			return nil, err
		}
		found, byLink := sought.filter(verdicts)
		if byLink && !linkFound {
			matches, room, linkFound = nil, limit, true
		}
		found = found[:min(room, len(found))]
		if len(found) > 0 && byLink == linkFound {
			matches = append(matches, feedMatch{f, found})
			room -= len(found)
		}
	}
	return matches, nil
}

func (a *Admin) explain(ctx context.Context, c Caller, matches []feedMatch) ([]wire.Explanation, error) {
	webhooks, err := a.store.Webhooks(c.UserID)
	if err != nil {
		return nil, err
	}
	warnings := a.fileWarnings(ctx, c)
	ctx, cancel := context.WithTimeout(ctx, filterTime)
	defer cancel()
	explained := make([]wire.Explanation, len(matches))
	for i, m := range matches {
		e := &explained[i]
		e.Feed, e.Entries = a.viewFeed(m.feed), []wire.Verdict{}
		e.Feed.Warnings = append(e.Feed.Warnings, warnings...)
		for _, v := range m.verdicts {
			fates, err := a.fates(ctx, v, webhooks)
			if err != nil {
				return nil, err
			}
			e.Entries = append(e.Entries, wire.Verdict{
				Verdict: string(v.Kind), Reason: v.Reason, At: wire.At(v.At),
				Title: v.Title, URL: wire.NullString(v.URL), ExternalID: wire.NullString(v.GUID), Webhooks: fates,
			})
		}
	}
	return explained, nil
}

func (a *Admin) fates(ctx context.Context, v model.Verdict, webhooks []model.WebhookInfo) ([]wire.Fate, error) {
	none := func(reason string) []wire.Fate {
		return each(webhooks, func(w model.WebhookInfo) wire.Fate {
			return wire.Fate{WebhookID: w.ID, Webhook: w.Name, Status: wire.StatusNone, Reason: reason}
		})
	}
	if v.Event == 0 {
		return none(whyNoEvent(v.Kind)), nil
	}
	event, err := a.store.Event(v.Event)
	if errors.Is(err, model.ErrNotFound) && v.Kind != model.VerdictNew {
		return none("its event was pruned: it is older than the retention period, or went to no webhook and was edited again"), nil
	}
	if errors.Is(err, model.ErrNotFound) {
		return none("its event is older than the retention period, and was pruned with any deliveries"), nil
	}
	if err != nil {
		return nil, err
	}
	versions, err := a.store.Versions([]int64{event.Previous, event.Number})
	if err != nil {
		return nil, err
	}
	fates := none("")
	for i, w := range webhooks {
		fate, err := a.store.Fate(w.ID, event)
		if err != nil {
			return nil, err
		}
		if d := fate.Delivery; d != nil {
			fates[i].Status, fates[i].DeliveryID = string(d.Status), wire.NullString(d.ID.String())
			fates[i].Reason = deliveryState(*d, w)
			fates[i].Cancelled = d.Reason == model.ReasonCancelled
			if slices.Contains(d.FirstMatches, event.Number) {
				fates[i].Reason += "; it goes as a new entry, since this is the first version to pass the filters"
			}
			if d.Digest {
				fates[i].Reason = "in a digest of " + count(1+len(d.Batch), "entry", "entries") + ", " + fates[i].Reason
			}
		} else {
			fates[i].Reason = a.whyNoDelivery(ctx, fate, w.Webhook, webhooks, event, versions)
		}
	}
	return fates, nil
}

func whyNoEvent(kind model.VerdictKind) string {
	switch kind {
	case model.VerdictBaseline:
		return "entries of the baseline are not announced"
	case model.VerdictUpdated:
		return "no webhook asked for item.updated at the time, or was waiting for the entry to pass its filters; " +
			"none waits for an entry of the baseline, or one older than itself or the retention period"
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
	case !fate.FannedOut:
		return "it is about to be queued, as soon as the daemon gets to it"
	case fate.DuplicateOf != 0 && slices.Contains(w.DedupeBy, "title"):
		return "dedupe: its link or title was announced already, as " + model.DeliveryID{Webhook: w.ID, Event: fate.DuplicateOf}.String()
	case fate.DuplicateOf != 0:
		return "dedupe: its link was announced already, as " + model.DeliveryID{Webhook: w.ID, Event: fate.DuplicateOf}.String()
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
	if health, _ := stopped(w.Standing); health != "" {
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
	if d.Waiting {
		return state + "; kept back by the webhook's " + gatheringSettings(w.Webhook) + " until " + stamp(nextAttempt(d, w))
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
