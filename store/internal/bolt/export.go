package bolt

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Export is a step of package store.
func (db *DB) Export(put func(backend.Item) error) error {
	return db.inspect(func(t *txn) (err error) {
		for _, e := range db.exports(t) {
			err := t.scan(e.records, func(k, v []byte) error {
				item, err := e.item(k, v)
				if err != nil {
					return err
				}
				return put(item)
			})
			if err != nil {
				return err
			}
		}
		var c backend.Counters
		counters, sequences := countersOf(&c)
		for name, value := range counters {
			if *value, err = t.counter(name); err != nil {
				return err
			}
		}
		for b, value := range sequences {
			*value = t.sequence(b)
		}
		return put(c)
	})
}

func countersOf(c *backend.Counters) (counters map[string]*int64, sequences map[bucket]*int64) {
	return map[string]*int64{metaEvent: &c.Event, metaCursor: &c.Cursor, metaSwept: &c.Swept, metaRevision: &c.Revision, metaRestored: &c.Restored},
		map[bucket]*int64{users: &c.User, keys: &c.Key, feeds: &c.Feed, webhooks: &c.Webhook}
}

// An export is a span whose records are items.
type export struct {
	records span
	item    func(k, v []byte) (backend.Item, error)
}

func (db *DB) exports(t *txn) []export {
	return []export{
		{within(users), func(_, v []byte) (backend.Item, error) { return decode[model.User](t, v) }},
		{within(keys), func(_, v []byte) (backend.Item, error) { return decode[model.Key](t, v) }},
		{within(feeds), func(k, _ []byte) (backend.Item, error) {
			info, infoErr := db.feedInfo(t, part(k, 0))
			entries, entriesErr := t.get(memories, k)
			return backend.StoredFeed{FeedInfo: info, Entries: bytes.Clone(entries)}, cmp.Or(infoErr, entriesErr)
		}},
		{within(verdicts), func(k, v []byte) (backend.Item, error) {
			batch, err := record.DecodeVerdicts(v)
			return backend.VerdictBatch{FeedID: part(k, 0), Ring: part(k, 1), Total: part(k, 2), Verdicts: batch}, t.damaged(err)
		}},
		{within(events), func(_, v []byte) (backend.Item, error) { return t.decodeEvent(v) }},
		{within(accounts), func(k, v []byte) (backend.Item, error) {
			a := decodeAccount(v)
			return backend.UserMarks{UserID: part(k, 0), Routed: a.Routed, Swept: a.Swept}, nil
		}},
		{within(deliveries), func(k, v []byte) (backend.Item, error) { return t.decodeDelivery(k, v) }},
		{within(attempts), func(k, v []byte) (backend.Item, error) {
			a, err := decode[model.Attempt](t, v)
			return backend.LoggedAttempt{ID: deliveryID(k), Attempt: a}, err
		}},
		{within(announced), func(k, v []byte) (backend.Item, error) {
			a, err := decode[dedupe.Announcement](t, v)
			return backend.AnnouncedLink{Link: dedupe.Link{Webhook: part(k, 0), Key: uint64(part(k, 1))}, Announcement: a}, err
		}},
		{within(activity), func(k, v []byte) (backend.Item, error) {
			hour, err := decode[model.Hour](t, v)
			hour.Start = time.UnixMicro(part(k, 0)).UTC()
			return backend.UserHour{UserID: part(k, 1), Hour: hour}, err
		}},
		{within(records), func(k, v []byte) (backend.Item, error) {
			r, err := decode[model.Record](t, v)
			return backend.NamedRecord{Key: string(k), Record: r}, err
		}},
		{within(removed), func(k, _ []byte) (backend.Item, error) { return backend.RemovedWebhook(part(k, 0)), nil }},
		{within(webhooks), func(k, v []byte) (backend.Item, error) { return t.listedWebhookInfo(k, v) }},
	}
}

// putItem writes an item that the file does not have yet.
func (t *txn) putItem(item backend.Item) (err error) {
	switch v := item.(type) {
	case model.User:
		return t.SaveUser(model.User{}, v)
	case model.Key:
		return t.AddKey(v)
	case backend.StoredFeed:
		t.put(feedStatus, key(v.ID), t.encode(v.Status))
		if v.Entries != nil {
			t.put(memories, key(v.ID), v.Entries)
		}
		_, err = t.SaveFeed(model.Feed{}, v.Feed)
	case backend.VerdictBatch:
		t.put(verdicts, key(v.FeedID, v.Ring, v.Total), record.EncodeVerdicts(v.Verdicts))
	case model.Event:
		return t.putEvent(v)
	case backend.UserMarks:
		t.ChangeAccount(v.UserID, rules.Account{Routed: v.Routed, Swept: v.Swept})
	case model.Delivery:
		t.AddBatch(v)
		return t.putDelivery(model.Delivery{}, v)
	case backend.LoggedAttempt:
		t.AddAttempt(v.ID, v.Attempt)
	case backend.AnnouncedLink:
		t.SaveAnnouncement(v.Link, v.Announcement)
	case backend.UserHour:
		t.put(activity, key(backend.Micros(v.Start), v.UserID), t.encode(v.Hour))
	case backend.NamedRecord:
		t.put(records, []byte(v.Key), t.encode(v.Record))
	case backend.RemovedWebhook:
		t.put(removed, key(int64(v)), nil)
	case model.WebhookInfo:
		_, err = t.SaveWebhook(model.Webhook{}, v.Webhook)
		t.SetHealth(v.ID, v.Health)
	case backend.Counters:
		delete(t.counters.totals, metaRevision) // Saving the webhooks has added to it.
		counters, sequences := countersOf(&v)
		for name, value := range counters {
			t.setCounter(name, *value)
		}
		for b, value := range sequences {
			t.setSequence(b, *value)
		}
	default:
		return fmt.Errorf("cannot store an item of type %T", item)
	}
	return err
}
