package bolt

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Backlog implements store.Database.
func (db *DB) Backlog(limit int) (model.Backlog, error) {
	return view(db, func(t *txn) (model.Backlog, error) {
		cursor, err := t.counter(metaCursor)
		if err != nil {
			return model.Backlog{}, err
		}
		return t.backlog(within(events).from(key(cursor+1)), limit, func(_, v []byte) (model.Event, error) { return t.decodeEvent(v) })
	})
}

// backlog returns the first of the events that read makes of a span. read may end it with errStop.
func (t *txn) backlog(s span, limit int, read func(k, v []byte) (model.Event, error)) (backlog model.Backlog, err error) {
	if backlog.Revision, err = t.counter(metaRevision); err != nil {
		return backlog, err
	}
	size := 0
	err = t.scan(s, func(k, v []byte) error {
		e, err := read(k, v)
		if err != nil {
			return err
		}
		if rules.BacklogEndsBefore(e, len(backlog.Events), size, limit) {
			return errStop
		}
		backlog.Events = append(backlog.Events, e)
		size += rules.EventSize(e)
		return nil
	})
	return backlog, err
}

// SaveRouting implements store.Database.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	return db.commit(func(t *txn) error {
		if userID != 0 {
			return t.fanOutDeferred(userID, through, r)
		}
		cursor, err := t.counter(metaCursor)
		if err != nil || through <= cursor {
			return err
		}
		t.setCounter(metaCursor, through)
		for _, e := range r.Deferred {
			if !t.has(meta, deferredKey(e.UserID)) && t.has(users, key(e.UserID)) {
				t.put(meta, deferredKey(e.UserID), key(e.Number))
			}
		}
		return t.saveRoutes(r, cursor)
	})
}

// saveRoutes makes the deliveries of the routed events that are numbered above cursor.
func (t *txn) saveRoutes(r model.Routing, cursor int64) (err error) {
	state := rules.FanOutState{Cursor: cursor, Webhooks: map[int64]model.Webhook{}, Events: map[int64]bool{}}
	for _, route := range slices.Concat(r.Routes, r.Undecided) {
		if _, loaded := state.Webhooks[route.Webhook]; !loaded && t.has(webhooks, key(route.Webhook)) {
			if state.Webhooks[route.Webhook], err = t.Webhook(route.Webhook); err != nil {
				return err
			}
		}
		for _, e := range route.Events {
			state.Events[e.Number] = state.Events[e.Number] || t.has(events, key(e.Number))
		}
	}
	if state.Announced, err = t.announcements(rules.RoutedLinks(r.Routes, state.Webhooks)); err != nil {
		return err
	}
	return backend.SaveRoutes(t, r, state)
}

func linkKey(link dedupe.Link) []byte { return key(link.Webhook, int64(link.Key)) }

// announcements returns a zero announcement for a link that has none.
func (t *txn) announcements(links []dedupe.Link) (_ map[dedupe.Link]dedupe.Announcement, err error) {
	found := map[dedupe.Link]dedupe.Announcement{}
	for _, link := range links {
		if found[link], err = load[dedupe.Announcement](t, announced, linkKey(link)); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// SaveAnnouncement implements backend.Tx.
func (t *txn) SaveAnnouncement(link dedupe.Link, a dedupe.Announcement) {
	t.put(announced, linkKey(link), t.encode(a))
}

// Fate implements store.Database.
func (db *DB) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return view(db, func(t *txn) (fate model.Fate, _ error) {
		cursor, cursorErr := t.counter(metaCursor)
		deferred, deferredErr := t.isDeferred(e.UserID, e.Number)
		firstOfBatch, batchErr := t.number(batched, key(e.Number, webhookID))
		if err := cmp.Or(cursorErr, deferredErr, batchErr); err != nil {
			return fate, err
		}
		fate.FannedOut = e.Number <= cursor && !deferred
		d, err := t.Delivery(model.DeliveryID{Webhook: webhookID, Event: cmp.Or(firstOfBatch, e.Number)})
		if err != nil || d.Status != "" {
			fate.Delivery = &d
			return fate, err
		}
		announcements, err := t.announcements(dedupe.Links(webhookID, &e))
		fate.DuplicateOf = dedupe.DuplicateOf(webhookID, &e, announcements)
		return fate, err
	})
}

// deferredKey is where meta has the number of a user's first deferred event.
// All the user's item events from that one up to the cursor are deferred.
func deferredKey(userID int64) []byte { return slices.Concat([]byte(metaDeferred), key(userID)) }

var deferrals = span{bucket: meta, prefix: []byte(metaDeferred)}

func (t *txn) isDeferred(userID, number int64) (bool, error) {
	first, err := t.number(meta, deferredKey(userID))
	return first != 0 && number >= first && t.has(userEvents, key(userID, number)), err
}

// deferredRange returns the bounds of a user's deferred events. first is zero if there are none.
func (t *txn) deferredRange(userID int64) (first, last int64, _ error) {
	first, firstErr := t.number(meta, deferredKey(userID))
	last, lastErr := t.counter(metaCursor)
	return first, last, cmp.Or(firstErr, lastErr)
}

// DeferredUsers implements store.Database.
func (db *DB) DeferredUsers() ([]int64, error) {
	return view(db, func(t *txn) ([]int64, error) { return t.ids(deferrals) })
}

// DeferredBacklog implements store.Database.
func (db *DB) DeferredBacklog(userID int64, limit int) (model.Backlog, error) {
	return view(db, func(t *txn) (model.Backlog, error) {
		first, last, err := t.deferredRange(userID)
		if err != nil {
			return model.Backlog{}, err
		}
		return t.backlog(within(userEvents, userID).from(key(userID, first)), limit, func(k, _ []byte) (model.Event, error) {
			if first == 0 || lastPart(k) > last {
				return model.Event{}, errStop
			}
			return t.listedEvent(lastPart(k))
		})
	})
}

func (t *txn) fanOutDeferred(userID, through int64, r model.Routing) error {
	first, last, err := t.deferredRange(userID)
	if err != nil || first == 0 || through < first {
		return err
	}
	if err := t.saveRoutes(r, first-1); err != nil {
		return err
	}

	var done []int64
	t.delete(meta, deferredKey(userID))
	err = t.scan(within(userEvents, userID).from(key(userID, first)), func(k, _ []byte) error {
		switch number := lastPart(k); {
		case number > last:
			return errStop
		case number > through:
			t.put(meta, deferredKey(userID), key(number))
			return errStop
		default:
			done = append(done, number)
			return nil
		}
	})
	if err != nil {
		return err
	}
	return t.dropSweptEvents(done)
}
