package bolt

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

func encodeAccount(a rules.Account) []byte {
	return key(a.Bytes, a.Last, a.Routed, a.Swept, a.Passed, a.Settled)
}

func decodeAccount(v []byte) rules.Account {
	if v == nil {
		return rules.Account{}
	}
	return rules.Account{Bytes: part(v, 0), Last: part(v, 1), Routed: part(v, 2), Swept: part(v, 3), Passed: part(v, 4), Settled: part(v, 5)}
}

// Account is a step of package store.
func (db *DB) Account(userID int64) (rules.Account, error) {
	return view(db, func(t *txn) (rules.Account, error) { return t.account(userID) })
}

// account returns a user's account with the transaction's changes.
func (t *txn) account(userID int64) (rules.Account, error) {
	v, err := t.get(accounts, key(userID))
	return decodeAccount(v).Plus(t.accounts[userID]), err
}

func (t *txn) marks(userID int64) (m rules.Marks, _ error) {
	var errs [4]error
	m.Account, errs[0] = t.account(userID)
	m.Last, errs[1] = t.LastEvent()
	m.Swept, errs[2] = t.counter(metaSwept)
	m.Cursor, errs[3] = t.counter(metaCursor)
	return m, cmp.Or(errs[:]...)
}

// ChangeAccount implements backend.Tx. The changes of one commit are saved once, at its end.
func (t *txn) ChangeAccount(userID int64, change rules.Account) {
	if t.accounts == nil {
		t.accounts = map[int64]rules.Account{}
	}
	t.writes++
	t.accounts[userID] = t.accounts[userID].Plus(change)
}

// countDelivery changes the account of a delivery's owner.
func (t *txn) countDelivery(old, d model.Delivery) error {
	change := rules.DeliveryChange(old, d)
	if change == (rules.Account{}) {
		return nil
	}
	owner, err := t.ownerOf(d.ID)
	t.ChangeAccount(owner, change)
	return err
}

// ownerOf asks the event only if the webhook is gone, or is yet to be restored.
func (t *txn) ownerOf(id model.DeliveryID) (int64, error) {
	if w, err := t.listedWebhook(id.Webhook); err != nil || w.UserID != 0 {
		return w.UserID, err
	}
	head, err := t.eventHead(id.Event)
	return head.UserID, err
}

func (t *txn) saveAccounts() error {
	for _, userID := range slices.Sorted(maps.Keys(t.accounts)) {
		a, err := t.account(userID)
		if err != nil {
			return err
		}
		t.putAccount(userID, a)
	}
	return nil
}

// putAccount replaces an account, and the transaction's changes to it.
func (t *txn) putAccount(userID int64, a rules.Account) {
	delete(t.accounts, userID)
	t.put(accounts, key(userID), encodeAccount(a))
	switch listed := t.has(backlogs, key(userID)); {
	case a.HasBacklog() && !listed:
		t.put(backlogs, key(userID), nil)
	case listed && !a.HasBacklog():
		t.delete(backlogs, key(userID))
	}
}

// Rewind is a step of package store.
func (db *DB) Rewind(userID int64) error {
	return db.commit(func(t *txn) error {
		a, err := t.account(userID)
		if err == nil {
			t.putAccount(userID, a.Rewound())
		}
		return err
	})
}

// DropOldest is a step of package store.
func (db *DB) DropOldest(userID, limit int64) error {
	return db.commit(func(t *txn) error {
		a, err := t.account(userID)
		if err != nil || a.Bytes <= limit {
			return err
		}
		owned, err := t.CountWebhooks(userID)
		if err != nil {
			return err
		}
		numbers, err := t.eventsBetween(userID, a.Passed, a.Routed, rules.RoomChunk(int(owned.Total+owned.Retired)))
		if err != nil {
			return err
		}
		holders, err := t.deliveriesOf(numbers)
		if err != nil {
			return err
		}
		held := make([]rules.HeldEvent, len(numbers))
		for i, number := range numbers {
			mark, err := t.get(userEvents, key(userID, number))
			if err != nil {
				return err
			}
			held[i] = rules.HeldEvent{Number: number, IsItem: !bytes.Equal(mark, markNoItem), Size: t.eventSize(number), Deliveries: holders[number]}
		}
		return backend.MakeRoom(t, userID, a, held, limit)
	})
}

// countAccounts returns, by user, the Bytes and Last that all events and deliveries
// add up to. It passes each event to visit, and leaves out damaged records.
func (t *txn) countAccounts(visit func(record.EventHead)) map[int64]rules.Account {
	counted := map[int64]rules.Account{}
	t.eachUndamaged(events, func(_, v []byte) {
		if head, err := record.DecodeHead(v); err == nil {
			counted[head.UserID] = counted[head.UserID].Plus(rules.Account{Bytes: rules.StoredEventSize(len(v)), Last: head.Number})
			visit(head)
		}
	})
	t.eachUndamaged(deliveries, func(k, v []byte) {
		d, deliveryErr := t.decodeDelivery(k, v)
		owner, ownerErr := t.ownerOf(d.ID)
		if deliveryErr == nil && ownerErr == nil {
			counted[owner] = counted[owner].Plus(rules.Account{Bytes: rules.DeliverySize(d)})
		}
	})
	return counted
}

// eachUndamaged is a scan of a bucket that goes on past a record which does not match its checksum.
func (t *txn) eachUndamaged(b bucket, visit func(k, v []byte)) {
	var c *bbolt.Cursor
	var k, stored []byte
	t.bbolt(func() {
		c = t.bucket(b).Cursor()
		k, stored = c.First()
	})
	for k != nil {
		if v, err := t.verify(b, k, stored); err == nil {
			visit(k, v)
		}
		t.bbolt(func() { k, stored = c.Next() })
	}
}

// removeAccount deletes the account of a user who is being removed, unless it still counts something.
func (t *txn) removeAccount(userID int64) error {
	a, err := t.account(userID)
	if err != nil || a.Bytes != 0 {
		return err
	}
	delete(t.accounts, userID)
	t.delete(accounts, key(userID))
	t.delete(backlogs, key(userID))
	return t.err
}
