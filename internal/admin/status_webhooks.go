package admin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// judgedPerMark is how many webhooks of each mark a status looks at.
const judgedPerMark = 25

// addWebhooks counts a user's webhooks, and names the first that are in each kind of trouble.
func (a *Admin) addWebhooks(s *wire.Status, userID int64, counts model.WebhookCounts) error {
	s.Webhooks = wire.Counts{Total: int(counts.Total), Failing: int(counts.Failing), Paused: int(counts.Paused)}
	s.FailingWebhooks, s.DelayedWebhooks, s.WarnedWebhooks, s.TestFailedWebhooks = []wire.Webhook{}, []wire.Webhook{}, []wire.Webhook{}, []wire.Webhook{}
	o := a.owner(userID)
	suspects, err := a.suspects(counts, o.feeds)
	totals := &s.Totals
	totals.DelayedWebhooks.AtLeast = suspects.lacksAny(model.MarkHeld, model.MarkThrottled, model.MarkQueued)
	totals.WarnedWebhooks.AtLeast = suspects.lacksAny(model.MarkDoubtful, anyTag)
	totals.TestFailedWebhooks.AtLeast = suspects.lacksAny(model.MarkTestFailed)
	name := func(list *[]wire.Webhook, total *int, w model.WebhookInfo) {
		*total++
		if len(*list) < statusListSize {
			*list = append(*list, a.viewWebhookOf(o, w))
		}
	}
	// A pause is its owner's own doing, and must not crowd out what is not.
	unpaused := slices.DeleteFunc(slices.Clone(suspects.webhooks), func(w model.WebhookInfo) bool { return w.Paused })
	paused := slices.DeleteFunc(suspects.webhooks, func(w model.WebhookInfo) bool { return !w.Paused })
	behind := map[wire.Health]int{}
	for _, w := range slices.Concat(unpaused, paused) {
		if w.RetiredAt.IsZero() && len(webhookWarnings(w.Webhook, o.feeds)) > 0 {
			name(&s.WarnedWebhooks, &totals.WarnedWebhooks.Count, w)
		}
		if w.Failing() {
			s.Webhooks.Failing-- // It is counted anew below: the counters know neither the time nor this process's environment.
		}
		switch health, _ := a.webhookHealth(o, w); {
		case health.Troubled():
			name(&s.FailingWebhooks, &s.Webhooks.Failing, w)
		case a.isBehind(w, health):
			behind[health]++
			name(&s.DelayedWebhooks, &totals.DelayedWebhooks.Count, w)
		case health == wire.HealthIdle && w.Health.TestFailed:
			name(&s.TestFailedWebhooks, &totals.TestFailedWebhooks.Count, w)
		}
	}
	totals.Behind = []wire.HealthTotal{}
	for _, health := range behindHealths {
		if n := behind[health]; n > 0 {
			totals.Behind = append(totals.Behind, wire.HealthTotal{Health: health, Total: wire.Total{Count: n, AtLeast: totals.DelayedWebhooks.AtLeast}})
		}
	}
	return err
}

// behindHealths are those of a webhook that works, but whose deliveries are late.
var behindHealths = []wire.Health{wire.HealthRetrying, wire.HealthThrottled, wire.HealthDelayed}

// A selection is the first webhooks of some marks.
type selection struct {
	webhooks []model.WebhookInfo // once each, oldest first
	cut      []model.Mark        // those of the marks that have more
}

// anyTag stands for all the marks of tags.
const anyTag = model.Mark(model.TagMarkPrefix)

func (s selection) lacksAny(marks ...model.Mark) bool {
	return slices.ContainsFunc(s.cut, func(cut model.Mark) bool {
		return slices.ContainsFunc(marks, func(m model.Mark) bool { return strings.HasPrefix(string(cut), string(m)) })
	})
}

// suspects returns the webhooks that a status looks at: the first by name, and
// the first of each mark that trouble comes with.
func (a *Admin) suspects(counts model.WebhookCounts, feeds *knownFeeds) (selection, error) {
	if counts.All() <= judgedPerMark {
		return a.firstMarked(feeds.userID, model.MarkAll)
	}
	unused, err := a.unusedTags(feeds)
	if err != nil {
		return selection{}, err
	}
	marks := []model.Mark{
		model.MarkAll, model.MarkFailing, model.MarkHeld, model.MarkThrottled, model.MarkQueued,
		model.MarkTestFailed, model.MarkDoubtful, model.MarkHiddenURL,
	}
	judged := min(len(unused), statusListSize)
	found, err := a.firstMarked(feeds.userID, append(marks, unused[:judged]...)...)
	found.cut = append(found.cut, unused[judged:]...)
	return found, err
}

// unusedTags returns the marks of the tags that webhooks name and no feed has.
func (a *Admin) unusedTags(feeds *knownFeeds) ([]model.Mark, error) {
	marks, err := a.store.TagMarks(feeds.userID)
	return slices.DeleteFunc(marks, func(m model.Mark) bool { return feeds.tagged(m.Tag()) > 0 }), err
}

func (a *Admin) firstMarked(userID int64, marks ...model.Mark) (s selection, _ error) {
	found := map[int64]model.WebhookInfo{}
	for _, mark := range marks {
		page, err := a.store.WebhooksByName(model.WebhookQuery{UserID: userID, Mark: mark, Limit: judgedPerMark + 1})
		if err != nil {
			return s, err
		}
		if len(page) > judgedPerMark {
			page = page[:judgedPerMark]
			s.cut = append(s.cut, mark)
		}
		for _, w := range page {
			found[w.ID] = w
		}
	}
	s.webhooks = slices.SortedFunc(maps.Values(found), func(a, b model.WebhookInfo) int { return cmp.Compare(a.ID, b.ID) })
	return s, nil
}

func (a *Admin) isBehind(w model.WebhookInfo, health wire.Health) bool {
	switch health {
	case wire.HealthRetired:
		return a.leftAQueue(w)
	case wire.HealthPaused:
		return w.Health.Pending > 0
	}
	return slices.Contains(behindHealths, health)
}

// leftAQueue reports whether a retired webhook has deliveries pending from before
// it left the file. Later ones are kept only in case it returns, and need no attention.
func (a *Admin) leftAQueue(w model.WebhookInfo) bool {
	if w.Health.Pending == 0 {
		return false
	}
	until := w.RetiredAt.Add(time.Microsecond)
	earlier, _, err := a.store.Deliveries(model.DeliveryQuery{UserID: w.UserID, WebhookID: w.ID, Status: model.Pending, Until: until, Limit: 1})
	return len(earlier) > 0 || err != nil
}

// BusyWebhooks returns up to limit of c's webhooks, by the length of their queues and then by name.
// Of very many that have a queue, it compares only the first by name.
func (a *Admin) BusyWebhooks(c Caller, limit int) ([]wire.Webhook, error) {
	marked, err := a.firstMarked(c.UserID, model.MarkQueued, model.MarkAll)
	found := marked.webhooks
	slices.SortFunc(found, func(a, b model.WebhookInfo) int {
		return cmp.Or(cmp.Compare(b.Health.Pending, a.Health.Pending), cmp.Compare(a.Place(), b.Place()))
	})
	return a.viewWebhooks(c, found[:min(len(found), limit)]), err
}

// DeliveryCounts counts the deliveries of all of c's webhooks.
func (a *Admin) DeliveryCounts(c Caller) (wire.DeliveryCounts, error) {
	counts, err := a.store.CountWebhooks(c.UserID)
	return deliveryCounts(counts), err
}

func deliveryCounts(n model.WebhookCounts) wire.DeliveryCounts {
	return wire.DeliveryCounts{Pending: n.Pending, Waiting: n.Waiting, Succeeded: n.Succeeded, Failed: n.Failed, Dismissed: n.Dismissed}
}
