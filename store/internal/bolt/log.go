package bolt

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// scanBudget is how many of a feed's events and their deliveries one page may look at.
const scanBudget = 20000

// Delivery implements store.Database.
func (db *DB) Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error) {
	job, err = view(db, func(t *txn) (model.Job, error) {
		d, err := t.Delivery(id)
		if err != nil || d.Status == "" {
			return model.Job{}, cmp.Or(err, backend.NotFound("delivery", id))
		}
		if log, err = loadAll[model.Attempt](t, within(attempts, id.Event, id.Webhook)); err != nil {
			return model.Job{}, err
		}
		return t.job(d, rules.EventsOf(d))
	})
	return job, log, err
}

// Deliveries implements store.Database.
func (db *DB) Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error) {
	page, err = view(db, func(t *txn) (page []model.Job, _ error) {
		r, err := t.logRange(q)
		if err != nil {
			return nil, err
		}
		var ids []model.DeliveryID
		if q.FeedID != 0 {
			ids, next, err = t.logOfFeed(r, q.FeedID)
		} else {
			ids, err = t.logOfWebhooks(r)
		}
		if err != nil {
			return nil, err
		}
		ids, next = r.Page(ids, next)
		for _, id := range ids {
			d, deliveryErr := t.listedDelivery(id)
			job, eventErr := t.job(d, []int64{id.Event})
			if err := cmp.Or(deliveryErr, eventErr); err != nil {
				return nil, err
			}
			page = append(page, job)
		}
		return page, nil
	})
	return page, next, err
}

// A logRange is a query in terms of keys.
type logRange struct {
	rules.LogRange
	webhooks []int64 // in order
}

func (t *txn) logRange(q model.DeliveryQuery) (logRange, error) {
	webhooks, err := t.ids(ofUser(userWebhooks, q.UserID))
	if err != nil {
		return logRange{}, err
	}
	webhooks = slices.DeleteFunc(webhooks, func(id int64) bool { return q.WebhookID != 0 && id != q.WebhookID })
	slices.Sort(webhooks)
	r, err := rules.NewLogRange(q, t.firstEventSince)
	return logRange{r, webhooks}, err
}

// logOfWebhooks merges the newest keys of each webhook and status, and returns
// more than r.Limit ids if there is another page.
func (t *txn) logOfWebhooks(r logRange) (ids []model.DeliveryID, _ error) {
	for _, w := range r.webhooks {
		for _, status := range r.Statuses {
			taken := 0
			err := t.scan(withStatus(w, status).backFrom(statusKey(w, status, r.Before.Event+1)), func(k, _ []byte) error {
				id := indexedID(k)
				if id.Event < r.Lowest || taken > r.Limit {
					return errStop
				}
				if rules.CompareIDs(id, r.Before) < 0 {
					ids = append(ids, id)
					taken++
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		slices.SortFunc(ids, func(a, b model.DeliveryID) int { return rules.CompareIDs(b, a) })
		if len(ids) > r.Limit {
			// Whatever is older than these cannot be on the page.
			ids = ids[:r.Limit+1]
			r.Lowest = ids[r.Limit].Event
		}
	}
	return ids, nil
}

// logOfFeed walks a feed's events, and returns more than r.Limit ids if there is
// another page, or a cursor if the budget ran out first.
func (t *txn) logOfFeed(r logRange, feedID int64) (ids []model.DeliveryID, resume model.DeliveryID, err error) {
	budget := scanBudget
	err = t.scan(within(feedEvents, feedID).backFrom(key(feedID, r.Before.Event+1)), func(k, _ []byte) error {
		event := lastPart(k)
		if event < r.Lowest || len(ids) > r.Limit {
			return errStop
		}
		if budget <= 0 {
			resume = model.DeliveryID{Event: event + 1}
			return errStop
		}
		budget--
		return t.scan(within(deliveries, event).backFrom(key(event+1)), func(k, _ []byte) error {
			budget--
			if id := deliveryID(k); t.isInRange(id, r) {
				ids = append(ids, id)
			}
			return nil
		})
	})
	return ids, resume, err
}

func (t *txn) isInRange(id model.DeliveryID, r logRange) bool {
	_, isOfWebhook := slices.BinarySearch(r.webhooks, id.Webhook)
	hasStatus := func(status model.Status) bool { return t.has(byStatus, statusKey(id.Webhook, status, id.Event)) }
	return isOfWebhook && rules.CompareIDs(id, r.Before) < 0 && slices.ContainsFunc(r.Statuses, hasStatus)
}
