package bolt

import (
	"cmp"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// BacklogUsers implements store.Database.
func (db *DB) BacklogUsers() ([]int64, error) {
	return view(db, func(t *txn) ([]int64, error) { return t.ids(within(backlogs)) })
}

// Backlog implements store.Database.
func (db *DB) Backlog(userID int64, limit int) (model.Backlog, error) {
	return view(db, func(t *txn) (model.Backlog, error) {
		m, marksErr := t.marks(userID)
		revision, revisionErr := t.counter(metaRevision)
		page := rules.BacklogPage{Backlog: model.Backlog{Revision: revision}, Marks: m, Limit: limit}
		err := t.scan(eventsAfter(userID, m.Account.Routed), func(k, _ []byte) error {
			e, err := t.listedEvent(lastPart(k))
			if err == nil && !page.Add(e) {
				return errStop
			}
			return err
		})
		return page.Finish(), cmp.Or(marksErr, revisionErr, err)
	})
}

// BacklogSince implements store.Database.
func (db *DB) BacklogSince(userID int64) (time.Time, error) {
	return view(db, func(t *txn) (time.Time, error) {
		a, accountErr := t.account(userID)
		oldest, oldestErr := t.firstID(eventsAfter(userID, a.Routed))
		head, headErr := t.eventHead(oldest)
		return head.CreatedAt, cmp.Or(accountErr, oldestErr, headErr)
	})
}

// SaveRouting implements store.Database.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	routed := backend.RoutedWebhooks(r)
	owner := func() (int64, error) { return userID, nil }
	return db.writer.SubmitInTurn(backend.RoutingWeight(r), owner, func(t *txn) error {
		m, err := t.marks(userID)
		if err != nil || through <= m.Account.Routed {
			return err
		}
		awaiting, err := t.eventsBetween(userID, m.Account.Routed, through, 0)
		if err != nil {
			return err
		}
		state := rules.FanOutState{Webhooks: map[int64]model.Webhook{}, Events: map[int64]bool{}}
		for _, number := range awaiting {
			state.Events[number] = true
		}
		for _, id := range routed {
			if !t.has(webhooks, key(id)) {
				continue
			}
			if state.Webhooks[id], err = t.Webhook(id); err != nil {
				return err
			}
		}
		if state.Announced, err = t.announcements(rules.RoutedLinks(r.Routes, state.Webhooks)); err != nil {
			return err
		}
		return backend.SaveRouting(t, userID, through, r, state, m)
	})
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
		m, marksErr := t.marks(e.UserID)
		firstOfBatch, batchErr := t.number(batched, key(e.Number, webhookID))
		if err := cmp.Or(marksErr, batchErr); err != nil {
			return fate, err
		}
		fate.FannedOut = !m.Awaits(e)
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
