package store

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// scanBudget is how many of a feed's events one page may look at.
const scanBudget = 20000

// A DeliveryQuery selects a page of the delivery log. A zero field selects all.
type DeliveryQuery struct {
	UserID, WebhookID, FeedID int64
	Status                    Status
	Since, Until              time.Time  // when the event was created; Until is not included
	Before                    DeliveryID // the cursor of the page before
	Limit                     int        // zero means 50
}

// Delivery returns a delivery with its events, and its last 1,000 attempts in order.
func (s *Store) Delivery(id DeliveryID) (job Job, log []Attempt, err error) {
	err = inspect(s.db, func(t *txn) error {
		d, err := t.delivery(id)
		if err != nil {
			return err
		}
		job = t.job(d, d.Batch)
		for _, v := range t.scan(attempts, id.key(), nil) {
			log = append(log, decode[Attempt](v))
		}
		return nil
	})
	return job, log, err
}

// Deliveries returns a page of the log, newest first, each delivery with only
// its first event, and the cursor of the next page or zero. A page of one feed
// may be short, even empty, before the end.
func (s *Store) Deliveries(q DeliveryQuery) (page []Job, next DeliveryID, err error) {
	err = inspect(s.db, func(t *txn) error {
		r := t.logRange(q)
		var ids []DeliveryID
		if q.FeedID != 0 {
			ids, next = t.logOfFeed(r, q.FeedID)
		} else {
			ids = t.logOfWebhooks(r)
		}
		if len(ids) > r.limit {
			ids, next = ids[:r.limit], ids[r.limit-1]
		}
		for _, id := range ids {
			d, err := t.delivery(id)
			must(err)
			page = append(page, t.job(d, nil))
		}
		return nil
	})
	return page, next, err
}

// A logRange is a query in terms of keys.
type logRange struct {
	webhooks []int64 // in order
	statuses []Status
	lowest   int64      // event
	before   DeliveryID // not included
	limit    int
}

func compareIDs(a, b DeliveryID) int {
	return cmp.Or(cmp.Compare(a.Event, b.Event), cmp.Compare(a.Webhook, b.Webhook))
}

func (t *txn) logRange(q DeliveryQuery) logRange {
	r := logRange{
		webhooks: slices.DeleteFunc(t.webhookIDs(q.UserID), func(id int64) bool { return q.WebhookID != 0 && id != q.WebhookID }),
		statuses: []Status{Pending, Success, Failed},
		before:   cmp.Or(q.Before, DeliveryID{Event: math.MaxInt64 - 1}),
		limit:    cmp.Or(q.Limit, defaultPage),
	}
	slices.Sort(r.webhooks)
	if q.Status != "" {
		r.statuses = []Status{q.Status}
	}
	if !q.Since.IsZero() {
		r.lowest = t.firstEventSince(q.Since)
	}
	if !q.Until.IsZero() {
		if until := t.firstEventSince(q.Until); until <= r.before.Event {
			r.before = DeliveryID{Event: until}
		}
	}
	return r
}

// logOfWebhooks merges the newest keys of each webhook and status, and returns
// more than r.limit ids if there is another page.
func (t *txn) logOfWebhooks(r logRange) (ids []DeliveryID) {
	for _, w := range r.webhooks {
		for _, status := range r.statuses {
			prefix, taken := statusPrefix(w, status), 0
			for k := range t.scanBack(byStatus, prefix, slices.Concat(prefix, key(r.before.Event+1))) {
				id := DeliveryID{w, part(k, 2)}
				if id.Event < r.lowest || taken > r.limit {
					break
				}
				if compareIDs(id, r.before) < 0 {
					ids, taken = append(ids, id), taken+1
				}
			}
		}
		slices.SortFunc(ids, func(a, b DeliveryID) int { return compareIDs(b, a) })
		if len(ids) > r.limit {
			// Whatever is older than these cannot be on the page.
			ids, r.lowest = ids[:r.limit+1], ids[r.limit].Event
		}
	}
	return ids
}

// logOfFeed walks a feed's events, and returns more than r.limit ids if there is
// another page, or a cursor if the budget ran out first.
func (t *txn) logOfFeed(r logRange, feedID int64) (ids []DeliveryID, resume DeliveryID) {
	budget := scanBudget
	for k := range t.scanBack(feedEvents, key(feedID), key(feedID, r.before.Event+1)) {
		event := part(k, 1)
		if event < r.lowest || len(ids) > r.limit {
			break
		}
		if budget <= 0 {
			return ids, DeliveryID{Event: event + 1}
		}
		budget--
		for k := range t.scanBack(deliveries, key(event), key(event+1)) {
			budget--
			id := DeliveryID{part(k, 1), event}
			if _, wanted := slices.BinarySearch(r.webhooks, id.Webhook); !wanted || compareIDs(id, r.before) >= 0 {
				continue
			}
			if len(r.statuses) > 1 || t.has(byStatus, append(statusPrefix(id.Webhook, r.statuses[0]), key(event)...)) {
				ids = append(ids, id)
			}
		}
	}
	return ids, DeliveryID{}
}
