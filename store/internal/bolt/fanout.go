package bolt

import (
	"iter"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Backlog implements store.Store.Backlog.
func (db *DB) Backlog(limit int) (model.Backlog, error) {
	return view(db, func(t *txn) (model.Backlog, error) {
		return t.backlog(limit, t.scan(events, nil, key(t.counter(metaCursor)+1))), nil
	})
}

func (t *txn) backlog(limit int, records iter.Seq2[[]byte, []byte]) model.Backlog {
	backlog := model.Backlog{Revision: t.counter(metaRevision)}
	size := 0
	for _, record := range records {
		e := decodeEvent(record)
		if rules.BacklogEndsBefore(e, len(backlog.Events), size, limit) {
			break
		}
		backlog.Events = append(backlog.Events, e)
		size += rules.EventSize(e)
	}
	return backlog
}

// SaveRouting implements store.Store.SaveRouting.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	return db.commit(func(t *txn) error {
		if userID != 0 {
			t.fanOutDeferred(userID, through, r)
			return nil
		}
		cursor := t.counter(metaCursor)
		if through <= cursor {
			return nil
		}
		t.setCounter(metaCursor, through)
		for _, e := range r.Deferred {
			t.deferFrom(e)
		}
		t.saveRoutes(r, cursor)
		return nil
	})
}

// saveRoutes makes the deliveries of the routed events that are numbered above cursor.
func (t *txn) saveRoutes(r model.Routing, cursor int64) {
	owed, announcements := rules.FanOut(r.Routes, t.fanOutState(r.Routes, cursor), t.now)
	t.inKeyOrder(func() {
		for link, a := range announcements {
			t.put(announced, linkKey(link), encode(a))
		}
		for _, d := range owed {
			t.saveDelivery(model.Delivery{}, d)
			t.putBatch(d)
		}
	})
	for _, d := range rules.FanOutUndecided(r, t.fanOutState(r.Undecided, cursor), t.now) {
		t.saveDelivery(model.Delivery{}, d)
		t.alertOfLoss(d)
	}
}

func (t *txn) fanOutState(routes []model.Route, cursor int64) rules.FanOutState {
	state := rules.FanOutState{Cursor: cursor, Webhooks: map[int64]model.Webhook{}, Events: map[int64]bool{}}
	for _, route := range routes {
		for _, e := range route.Events {
			state.Events[e.Number] = state.Events[e.Number] || t.has(events, key(e.Number))
		}
		if _, loaded := state.Webhooks[route.Webhook]; loaded {
			continue
		}
		if w, found := load[model.Webhook](t, webhooks, key(route.Webhook)); found {
			state.Webhooks[route.Webhook] = w
		}
	}
	state.Announced = t.announcements(rules.RoutedLinks(routes, state.Webhooks))
	return state
}

func (t *txn) announcements(links []rules.Link) map[rules.Link]rules.Announcement {
	all := map[rules.Link]rules.Announcement{}
	for _, link := range links {
		all[link] = t.announcement(link)
	}
	return all
}

func linkKey(link rules.Link) []byte { return key(link.Webhook, int64(link.Key)) }

func (t *txn) announcement(link rules.Link) rules.Announcement {
	a, _ := load[rules.Announcement](t, announced, linkKey(link))
	return a
}

// Fate implements store.Store.Fate.
func (db *DB) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return view(db, func(t *txn) (model.Fate, error) {
		fate := model.Fate{FannedOut: e.Number <= t.counter(metaCursor) && !t.isDeferred(e.UserID, e.Number)}
		id := model.DeliveryID{Webhook: webhookID, Event: e.Number}
		if first := t.get(batched, deliveryKey(id)); first != nil {
			id.Event = part(first, 0)
		}
		if d, err := t.delivery(id); err == nil {
			fate.Delivery = &d
			return fate, nil
		}
		fate.DuplicateOf = rules.DuplicateOf(webhookID, &e, t.announcements(rules.Links(webhookID, &e)))
		return fate, nil
	})
}

// Unbatch implements store.Store.Unbatch.
func (db *DB) Unbatch(id model.DeliveryID) error {
	return db.commit(func(t *txn) error {
		batch, err := t.delivery(id)
		if err != nil || batch.Status != model.Pending {
			return nil //nolint:nilerr // It was cancelled or removed meanwhile.
		}
		first, rest := rules.Unbatch(batch)
		t.saveDelivery(batch, first)
		for _, d := range rest {
			t.delete(batched, deliveryKey(d.ID))
			t.saveDelivery(model.Delivery{}, d)
		}
		return nil
	})
}
