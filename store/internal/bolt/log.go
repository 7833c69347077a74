package bolt

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// scanBudget is how many of a feed's events one page may look at.
const scanBudget = 20000

// Delivery implements store.Store.Delivery.
func (db *DB) Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error) {
	err = db.inspect(func(t *txn) error {
		d, err := t.delivery(id)
		if err != nil {
			return err
		}
		job = t.job(d, d.Batch)
		for _, v := range t.scan(attempts, deliveryKey(id), nil) {
			log = append(log, decode[model.Attempt](v))
		}
		return nil
	})
	return job, log, err
}

// Deliveries implements store.Store.Deliveries.
func (db *DB) Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error) {
	err = db.inspect(func(t *txn) error {
		r := t.logRange(q)
		var ids []model.DeliveryID
		if q.FeedID != 0 {
			ids, next = t.logOfFeed(r, q.FeedID)
		} else {
			ids = t.logOfWebhooks(r)
		}
		ids, next = r.Page(ids, next)
		for _, id := range ids {
			page = append(page, t.job(intact(t.delivery(id)), nil))
		}
		return nil
	})
	return page, next, err
}

// A logRange is a query in terms of keys.
type logRange struct {
	rules.LogRange
	webhooks []int64 // in order
}

func (t *txn) logRange(q model.DeliveryQuery) logRange {
	webhooks := slices.DeleteFunc(t.webhookIDs(q.UserID), func(id int64) bool { return q.WebhookID != 0 && id != q.WebhookID })
	slices.Sort(webhooks)
	r, err := rules.NewLogRange(q, func(at time.Time) (int64, error) { return t.firstEventSince(at), nil })
	must(err)
	return logRange{r, webhooks}
}

// logOfWebhooks merges the newest keys of each webhook and status, and returns
// more than r.Limit ids if there is another page.
func (t *txn) logOfWebhooks(r logRange) (ids []model.DeliveryID) {
	for _, w := range r.webhooks {
		for _, status := range r.Statuses {
			prefix := statusPrefix(w, status)
			taken := 0
			for k := range t.scanBack(byStatus, prefix, slices.Concat(prefix, key(r.Before.Event+1))) {
				id := model.DeliveryID{Webhook: w, Event: part(k, 2)}
				if id.Event < r.Lowest || taken > r.Limit {
					break
				}
				if rules.CompareIDs(id, r.Before) < 0 {
					ids = append(ids, id)
					taken++
				}
			}
		}
		slices.SortFunc(ids, func(a, b model.DeliveryID) int { return rules.CompareIDs(b, a) })
		if len(ids) > r.Limit {
			// Whatever is older than these cannot be on the page.
			ids = ids[:r.Limit+1]
			r.Lowest = ids[r.Limit].Event
		}
	}
	return ids
}

// logOfFeed walks a feed's events, and returns more than r.Limit ids if there is
// another page, or a cursor if the budget ran out first.
func (t *txn) logOfFeed(r logRange, feedID int64) (ids []model.DeliveryID, resume model.DeliveryID) {
	budget := scanBudget
	for k := range t.scanBack(feedEvents, key(feedID), key(feedID, r.Before.Event+1)) {
		event := part(k, 1)
		if event < r.Lowest || len(ids) > r.Limit {
			break
		}
		if budget <= 0 {
			return ids, model.DeliveryID{Event: event + 1}
		}
		budget--
		for k := range t.scanBack(deliveries, key(event), key(event+1)) {
			budget--
			id := model.DeliveryID{Webhook: part(k, 1), Event: event}
			_, wanted := slices.BinarySearch(r.webhooks, id.Webhook)
			if !wanted || rules.CompareIDs(id, r.Before) >= 0 {
				continue
			}
			hasStatus := func(status model.Status) bool {
				return t.has(byStatus, append(statusPrefix(id.Webhook, status), key(event)...))
			}
			if slices.ContainsFunc(r.Statuses, hasStatus) {
				ids = append(ids, id)
			}
		}
	}
	return ids, model.DeliveryID{}
}
