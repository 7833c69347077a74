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
	page, err = view(db, func(t *txn) (page []model.Job, err error) {
		r := logRange{webhookID: q.WebhookID}
		if r.users, err = t.ids(ofUser(userCounts, q.UserID)); err != nil {
			return nil, err
		}
		if r.LogRange, err = rules.NewLogRange(q, t.firstEventSince); err != nil {
			return nil, err
		}
		var ids []model.DeliveryID
		if q.FeedID != 0 {
			ids, next, err = t.logOfFeed(r, q.FeedID)
		} else {
			ids, err = t.logOfUsers(r)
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
			job.Events[0].Entry.ContentHTML = ""
			page = append(page, job)
		}
		return page, nil
	})
	return page, next, err
}

// A logRange is a query in terms of keys.
type logRange struct {
	rules.LogRange
	users     []int64
	webhookID int64 // or zero
}

// selects is false for a removed webhook, whose deliveries stay in the indexes until they are purged.
func (t *txn) selects(r logRange, webhookID int64) bool {
	return slices.ContainsFunc(r.users, func(userID int64) bool { return t.has(userWebhooks, key(userID, webhookID)) })
}

// newestFirst returns the spans of an index that hold a range, and what reads their keys.
func newestFirst(r logRange) (spans []span, idOf func(k []byte) model.DeliveryID) {
	for _, status := range r.Statuses {
		if r.webhookID != 0 {
			spans = append(spans, withStatus(r.webhookID, status).backFrom(statusKey(r.webhookID, status, r.Before.Event+1)))
			continue
		}
		for _, userID := range r.users {
			spans = append(spans, within(userLog, userID, rules.StatusCode(status)).backFrom(logKey(userID, status, r.Before)))
		}
	}
	if r.webhookID != 0 {
		return spans, indexedID
	}
	return spans, loggedID
}

// logOfUsers merges the newest keys of each status, and returns more than r.Limit ids if there is another page.
func (t *txn) logOfUsers(r logRange) (ids []model.DeliveryID, _ error) {
	if r.webhookID != 0 && !t.selects(r, r.webhookID) {
		return nil, nil
	}
	spans, idOf := newestFirst(r)
	for _, newest := range spans {
		full := len(ids) + r.Limit + 1
		err := t.scan(newest, func(k, _ []byte) error {
			id := idOf(k)
			if id.Event < r.Lowest || len(ids) == full {
				return errStop
			}
			if rules.CompareIDs(id, r.Before) < 0 && t.selects(r, id.Webhook) {
				ids = append(ids, id)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(ids, func(a, b model.DeliveryID) int { return rules.CompareIDs(b, a) })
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
		older := within(deliveries, event).backFrom(key(event + 1))
		switch {
		case r.webhookID != 0:
			older = within(deliveries, event, r.webhookID)
		case event == r.Before.Event:
			older = older.backFrom(deliveryKey(r.Before))
		}
		return t.scan(older, func(k, _ []byte) error {
			if len(ids) > r.Limit {
				return errStop
			}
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
	hasStatus := func(status model.Status) bool { return t.has(byStatus, statusKey(id.Webhook, status, id.Event)) }
	return rules.CompareIDs(id, r.Before) < 0 && slices.ContainsFunc(r.Statuses, hasStatus) && t.selects(r, id.Webhook)
}

func logKey(userID int64, status model.Status, id model.DeliveryID) []byte {
	return key(userID, rules.StatusCode(status), id.Event, id.Webhook)
}

// loggedID returns the id that a key of userLog points to.
func loggedID(k []byte) model.DeliveryID {
	return model.DeliveryID{Event: part(k, 2), Webhook: part(k, 3)}
}

// logDelivery keeps userLog in step with a delivery. One that does not exist has no status.
func (t *txn) logDelivery(old, d model.Delivery) error {
	before, after := rules.ListedStatus(old), rules.ListedStatus(d)
	if before == after {
		return nil
	}
	owner, err := t.ownerOf(d.ID)
	if err != nil {
		return err
	}
	if before != "" {
		t.delete(userLog, logKey(owner, before, d.ID))
	}
	if after != "" {
		t.put(userLog, logKey(owner, after, d.ID), nil)
	}
	return nil
}
