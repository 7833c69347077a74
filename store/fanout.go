package store

import "time"

const (
	backlogBytes = 8 << 20
	batchSize    = 100 // the most events that any format sends together
)

// A Backlog is events that have not been fanned out.
type Backlog struct {
	Events   []Event // in order; tests are among them
	Revision int64   // changes whenever a webhook is added, edited or removed
}

// A Fate is what fan-out did with one event for one webhook.
type Fate struct {
	FannedOut   bool
	Delivery    *Delivery // nil if none was made, or it has been pruned
	DuplicateOf int64     // the event of another feed that had announced the link
}

// An announcement is the last time that a link went to a webhook with Dedupe.
type announcement struct {
	Event  int64     `json:"event"`
	FeedID int64     `json:"feed"`
	Until  time.Time `json:"until"`
}

func (a announcement) covers(e *Event) bool {
	return a.Event < e.Number && a.FeedID != e.FeedID && e.CreatedAt.Before(a.Until)
}

// Backlog returns about limit of the oldest events that await fan-out. It
// divides the events of one poll only into hundreds, so batches stay whole.
func (s *Store) Backlog(limit int) (Backlog, error) {
	return view(s, func(t *txn) (Backlog, error) {
		b, size := Backlog{Revision: t.counter(metaRevision)}, 0
		for _, v := range t.scan(events, nil, key(t.counter(metaCursor)+1)) {
			e := decodeEvent(v)
			full := len(b.Events) >= max(limit, 1) || size > backlogBytes
			if full && (e.Poll == 0 || (e.Number-e.Poll)%batchSize == 0) {
				break
			}
			b.Events, size = append(b.Events, e), size+len(v)
		}
		return b, nil
	})
}

// FanOut makes a pending delivery of each route, and marks the events up to
// through as fanned out. Each webhook's routes must be in event order. It
// leaves out removed webhooks, events that were fanned out before, and links
// that Webhook.Dedupe holds back.
func (s *Store) FanOut(through int64, routes []Route) error {
	return s.commit(func(t *txn) error {
		cursor := t.counter(metaCursor)
		if through <= cursor {
			return nil
		}
		owed := t.deliveriesOf(routes, cursor)
		t.setCounter(metaCursor, through)
		return t.inKeyOrder(func() error {
			for _, d := range owed {
				t.saveDelivery(Delivery{}, d)
				for _, number := range d.Batch {
					t.put(batched, key(number, d.ID.Webhook), key(d.ID.Event))
				}
			}
			return nil
		})
	})
}

func (t *txn) deliveriesOf(routes []Route, cursor int64) (owed []Delivery) {
	type settings struct{ Dedupe time.Duration }
	known := map[int64]*settings{}
	for _, r := range routes {
		w, ok := known[r.Webhook]
		if !ok {
			w, _ = load[*settings](t, webhooks, key(r.Webhook))
			known[r.Webhook] = w
		}
		var numbers []int64
		for _, e := range r.Events {
			if w != nil && e.Number > cursor && t.has(events, key(e.Number)) && t.announce(r.Webhook, e, w.Dedupe) {
				numbers = append(numbers, e.Number)
			}
		}
		if len(numbers) > 0 {
			owed = append(owed, Delivery{
				ID: DeliveryID{r.Webhook, numbers[0]}, Batch: numbers[1:], Status: Pending, QueuedAt: t.now,
			})
		}
	}
	return owed
}

// announce reports whether e may go to a webhook, and notes its link if so. A
// feed never holds back its own entries: some give them all one link.
func (t *txn) announce(webhookID int64, e *Event, window time.Duration) bool {
	if window == 0 || e.Type != ItemCreated || e.Entry.LinkKey == 0 {
		return true
	}
	k := key(webhookID, int64(e.Entry.LinkKey))
	if last, _ := load[announcement](t, announced, k); last.covers(e) {
		return false
	}
	t.put(announced, k, encode(announcement{e.Number, e.FeedID, e.CreatedAt.Add(window)}))
	return true
}

// Fate returns what became of an event for a webhook.
func (s *Store) Fate(webhookID int64, e Event) (Fate, error) {
	return view(s, func(t *txn) (Fate, error) {
		fate, id := Fate{FannedOut: e.Number <= t.counter(metaCursor)}, DeliveryID{webhookID, e.Number}
		if first := t.get(batched, id.key()); first != nil {
			id.Event = part(first, 0)
		}
		if d, err := t.delivery(id); err == nil {
			fate.Delivery = &d
		} else if last, _ := load[announcement](t, announced, key(webhookID, int64(e.Entry.LinkKey))); last.covers(&e) {
			fate.DuplicateOf = last.Event
		}
		return fate, nil
	})
}

// Unbatch gives each event of a pending batch a delivery of its own, due at
// once. It is for a webhook whose new format sends one event at a time.
func (s *Store) Unbatch(id DeliveryID) error {
	return s.commit(func(t *txn) error {
		old, err := t.delivery(id)
		if err != nil || old.Status != Pending {
			return nil //nolint:nilerr // It was cancelled or removed meanwhile.
		}
		first := old
		first.Batch, first.NextAttemptAt = nil, time.Time{}
		t.saveDelivery(old, first)
		for _, number := range old.Batch {
			t.delete(batched, key(number, id.Webhook))
			t.saveDelivery(Delivery{}, Delivery{ID: DeliveryID{id.Webhook, number}, Status: Pending, QueuedAt: old.QueuedAt})
		}
		return nil
	})
}
