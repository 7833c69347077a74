package admin

import (
	"errors"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
)

// Explain returns the recent verdicts on those entries of a feed whose title,
// link or guid contain search, and what became of each at each of c's webhooks.
func (a *Admin) Explain(c Caller, ref, search string, limit int) (wire.Explanation, error) {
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
	webhooks, err := a.store.Webhooks(c.UserID)
	if err != nil {
		return wire.Explanation{}, err
	}
	explanation := wire.Explanation{Feed: a.viewFeed(f), Entries: []wire.Verdict{}}
	search = fold(search)
	for _, v := range verdicts {
		if len(explanation.Entries) == limit {
			break
		}
		if !strings.Contains(fold(v.Title)+"\n"+fold(v.URL)+"\n"+fold(v.GUID), search) {
			continue
		}
		fates, err := a.fates(v, webhooks)
		if err != nil {
			return wire.Explanation{}, err
		}
		explanation.Entries = append(explanation.Entries, wire.Verdict{
			Verdict: string(v.Kind), Reason: v.Reason, At: wire.At(v.At),
			Title: v.Title, URL: wire.NullString(v.URL), ExternalID: wire.NullString(v.GUID), Webhooks: fates,
		})
	}
	return explanation, nil
}

func (a *Admin) fates(v store.Verdict, webhooks []store.WebhookInfo) ([]wire.Fate, error) {
	none := func(reason string) []wire.Fate {
		return each(webhooks, func(w store.WebhookInfo) wire.Fate {
			return wire.Fate{WebhookID: w.ID, Webhook: w.Name, Status: wire.StatusNone, Reason: reason}
		})
	}
	if v.Event == 0 {
		return none(whyNoEvent(v.Kind)), nil
	}
	event, err := a.store.Event(v.Event)
	if errors.Is(err, store.ErrNotFound) {
		return none("its event is older than the retention period, and was pruned with any deliveries"), nil
	}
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
		} else {
			fates[i].Reason = whyNoDelivery(fate, w.Webhook, event)
		}
	}
	return fates, nil
}

func whyNoEvent(kind store.VerdictKind) string {
	switch kind {
	case store.VerdictBaseline:
		return "entries of the baseline are not announced"
	case store.VerdictUpdated:
		return "no webhook asked for item.updated at the time"
	default:
		return string(kind) + " entries are not announced"
	}
}

// whyNoDelivery judges by the webhook's present settings: earlier ones are not kept.
func whyNoDelivery(fate store.Fate, w store.Webhook, e store.Event) string {
	withheld := notifier.Withheld(w, e)
	switch {
	case withheld != "":
		return withheld
	case !fate.FannedOut:
		return "it is about to be queued, as soon as the daemon gets to it"
	case fate.DuplicateOf != 0:
		return "dedupe: its link was announced already, as " + store.DeliveryID{Webhook: w.ID, Event: fate.DuplicateOf}.String()
	}
	return "the webhook's settings were different at the time, or the delivery has been pruned"
}

func deliveryState(d store.Delivery, w store.WebhookInfo) string {
	switch d.Status {
	case store.Success:
		return "delivered at " + stamp(d.EndedAt)
	case store.Failed:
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
	return state + "; due at " + stamp(nextAttempt(d, w))
}
