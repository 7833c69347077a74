package admin

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// judgedPerMark is how many webhooks of each mark a status looks at.
const judgedPerMark = 25

// addWebhooks counts a user's webhooks, and names the first that are in each kind of trouble.
func (a *Admin) addWebhooks(s *wire.Status, userID int64, counts model.WebhookCounts) error {
	s.Webhooks = wire.Counts{Total: int(counts.Total), Failing: int(counts.Failing), Paused: int(counts.Paused)}
	s.FailingWebhooks, s.DelayedWebhooks, s.WarnedWebhooks = []wire.Webhook{}, []wire.Webhook{}, []wire.Webhook{}
	o := a.owner(userID)
	suspects, err := a.suspects(counts, o.feeds)
	name := func(list *[]wire.Webhook, w model.WebhookInfo) {
		if len(*list) < statusListSize {
			*list = append(*list, a.viewWebhookOf(o, w))
		}
	}
	// A pause is its owner's own doing, and must not crowd out what is not.
	unpaused := slices.DeleteFunc(slices.Clone(suspects), func(w model.WebhookInfo) bool { return w.Paused })
	paused := slices.DeleteFunc(suspects, func(w model.WebhookInfo) bool { return !w.Paused })
	for _, w := range slices.Concat(unpaused, paused) {
		isMisleading := w.RetiredAt.IsZero() && len(validate.WebhookWarnings(w.Webhook)) > 0
		if isMisleading || len(feedSet{knownFeeds: o.feeds}.unmatched(w.Webhook)) > 0 {
			name(&s.WarnedWebhooks, w)
		}
		health, _ := a.webhookHealth(o, w)
		switch {
		case health.Troubled():
			name(&s.FailingWebhooks, w)
		case a.isDelayed(w, health):
			name(&s.DelayedWebhooks, w)
		}
		// The counters know neither the time nor this process's environment.
		if w.Failing() {
			s.Webhooks.Failing--
		}
		if health.Troubled() {
			s.Webhooks.Failing++
		}
	}
	return err
}

// suspects returns the webhooks that a status looks at, oldest first: the first
// by name, and the first of each mark that trouble comes with.
func (a *Admin) suspects(counts model.WebhookCounts, feeds *knownFeeds) ([]model.WebhookInfo, error) {
	marks := []model.Mark{model.MarkAll}
	if counts.All() > judgedPerMark {
		unused, err := a.unusedTags(feeds)
		if err != nil {
			return nil, err
		}
		marks = append(marks, model.MarkFailing, model.MarkHeld, model.MarkThrottled, model.MarkQueued, model.MarkDoubtful, model.MarkHiddenURL)
		marks = append(marks, unused[:min(len(unused), statusListSize)]...)
	}
	return a.firstMarked(feeds.userID, marks...)
}

// unusedTags returns the marks of the tags that webhooks name and no feed has.
func (a *Admin) unusedTags(feeds *knownFeeds) ([]model.Mark, error) {
	marks, err := a.store.TagMarks(feeds.userID)
	return slices.DeleteFunc(marks, func(m model.Mark) bool { return feeds.tagged(m.Tag()) > 0 }), err
}

// firstMarked returns the first webhooks of each mark, once each and oldest first.
func (a *Admin) firstMarked(userID int64, marks ...model.Mark) ([]model.WebhookInfo, error) {
	found := map[int64]model.WebhookInfo{}
	for _, mark := range marks {
		page, err := a.store.WebhooksByName(model.WebhookQuery{UserID: userID, Mark: mark, Limit: judgedPerMark})
		if err != nil {
			return nil, err
		}
		for _, w := range page {
			found[w.ID] = w
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b model.WebhookInfo) int { return cmp.Compare(a.ID, b.ID) }), nil
}

func (a *Admin) isDelayed(w model.WebhookInfo, health wire.Health) bool {
	switch health {
	case wire.HealthRetired:
		return a.leftAQueue(w)
	case wire.HealthPaused:
		return w.Health.Pending > 0
	}
	return health == wire.HealthRetrying || health == wire.HealthDelayed || health == wire.HealthThrottled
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
	found, err := a.firstMarked(c.UserID, model.MarkQueued, model.MarkAll)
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
