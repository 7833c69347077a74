package bolt

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Outdated reports whether [Open] would upgrade a file.
func Outdated(file string) bool {
	db, version, err := openChecked(file, true)
	if err != nil {
		return false
	}
	defer db.Close()
	return version < latestFormat
}

// Check implements store.Check.
func Check(file string) error {
	db, version, err := openChecked(file, true)
	if err != nil {
		return err
	}
	defer db.Close()
	return inspect(db, func(t *txn) (err error) {
		t.bbolt(func() { err = checkPageLengths(t.tx) })
		if err != nil {
			return t.damaged(err)
		}
		if err := t.checkRecords(version); err != nil {
			return err
		}
		// This comes last: bbolt checks pages on a goroutine of its own, where a wild page number would be fatal.
		var first error
		for err := range t.tx.Check() {
			first = cmp.Or(first, err)
		}
		return t.damaged(first)
	})
}

// checkPageLengths spares bbolt's check from counting through the billions of
// pages that a damaged header may state.
func checkPageLengths(tx *bbolt.Tx) error {
	const metaPages = 2
	pages := int(tx.Size()) / tx.DB().Info().PageSize
	for id := metaPages; id < pages; id++ {
		page, err := tx.Page(id)
		switch {
		case err != nil:
			return err
		case page.Type == "free":
		case uint(page.OverflowCount) >= uint(pages-id):
			return fmt.Errorf("page %d runs past the end of the file", id)
		default:
			id += page.OverflowCount
		}
	}
	return nil
}

func isReadable(b bucket, v []byte) bool {
	var err error
	switch b {
	case attempts:
		_, err = record.Decode[model.Attempt](v)
	case feedStatus:
		_, err = record.Decode[model.FeedStatus](v)
	case events:
		_, err = record.DecodeEvent(v)
	case users, keys, feeds, webhooks, health, announced, activity, records:
		return json.Valid(v)
	}
	return err == nil
}

// bucketSizes are how many records each bucket has.
type bucketSizes [bucketCount]int

func (t *txn) checkRecords(version int64) error {
	if version == 1 {
		return t.checkFormat1()
	}
	var sizes bucketSizes
	for b := range bucketCount {
		if addedIn[b] > version {
			continue
		}
		err := t.scan(within(b), func(_, v []byte) error {
			sizes[b]++
			if !isReadable(b, v) {
				return t.damagedf("a record in %s is unreadable", bucketNames[b])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(t.checkTotals(sizes), t.scan(within(feeds), t.checkFeed)); err != nil {
		return err
	}
	counts, err := t.checkDeliveries(sizes)
	if err != nil {
		return err
	}
	all, err := t.WebhooksOf(0)
	for _, w := range all {
		err = cmp.Or(err, t.checkWebhook(w, counts[w.ID]))
	}
	if err != nil || version < latestFormat {
		return err
	}
	return cmp.Or(t.checkAccounts(sizes), t.checkLists(sizes))
}

// checkAccounts compares each account with the events and deliveries that it counts.
func (t *txn) checkAccounts(sizes bucketSizes) error {
	if sizes[userEvents] != sizes[events] {
		return t.damagedf("%s has more or fewer entries than there are events", bucketNames[userEvents])
	}
	counted := t.countAccounts(func(record.EventHead) {})
	err := t.scan(within(accounts), func(k, v []byte) error {
		userID, a := part(k, 0), decodeAccount(v)
		want := counted[userID]
		delete(counted, userID)
		if a.Bytes != want.Bytes || a.Last < want.Last || a.HasBacklog() != t.has(backlogs, k) {
			return t.damagedf("the account of user %d differs from their events and deliveries", userID)
		}
		return nil
	})
	if err == nil && len(counted) > 0 {
		return t.damagedf("a user has events but no account")
	}
	return err
}

// checkTotals compares the lists and totals with the records that they are made from.
func (t *txn) checkTotals(sizes bucketSizes) error {
	userCount, feedCount, totalsErr := t.totals()
	listed, listErr := t.feedCounts(0)
	switch err := cmp.Or(totalsErr, listErr); {
	case err != nil:
		return err
	case sizes[feedList] != sizes[feeds] || sizes[userWebhooks] != sizes[webhooks]:
		return t.damagedf("a list has more or fewer entries than there are feeds or webhooks")
	case sizes[userList] != sizes[users] || sizes[keyList] != 2*sizes[keys]:
		return t.damagedf("a list has more or fewer entries than there are users or keys")
	case userCount != sizes[users] || feedCount != listed.Total:
		return t.damagedf("the total of users or of feeds is wrong")
	}
	return nil
}

func (t *txn) checkFeed(_, v []byte) error {
	f, err := decode[model.Feed](t, v)
	if err != nil {
		return err
	}
	if !t.has(feedList, listKey(f)) {
		return t.damagedf("feed %d is missing from an index", f.ID)
	}
	return t.checkUnique(rules.FeedIdentity(f))
}

func (t *txn) checkUnique(i rules.Identity) error {
	for _, k := range uniqueKeys(i) {
		id, err := t.number(unique, k)
		if err != nil {
			return err
		}
		if id != i.ID && !i.Retired {
			return t.damagedf("%s %d is missing from an index", i.Kind, i.ID)
		}
	}
	return nil
}

// checkDeliveries returns the counters that each webhook's deliveries add up to.
func (t *txn) checkDeliveries(sizes bucketSizes) (map[int64]model.Health, error) {
	counts := map[int64]model.Health{}
	err := t.scan(within(deliveries), func(k, v []byte) error {
		d, err := t.decodeDelivery(k, v)
		if err != nil {
			return err
		}
		for _, number := range rules.EventsOf(d) {
			if !t.has(events, key(number)) {
				return t.damagedf("delivery %s has lost its event", d.ID)
			}
		}
		for i, k := range indexKeys(d) {
			if k == nil {
				continue
			}
			sizes[deliveryIndexes[i]]--
			if !t.has(deliveryIndexes[i], k) {
				return t.damagedf("delivery %s is missing from %s", d.ID, bucketNames[deliveryIndexes[i]])
			}
		}
		h := counts[d.ID.Webhook]
		rules.Count(&h, model.Delivery{}, d)
		counts[d.ID.Webhook] = h
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, b := range deliveryIndexes {
		if sizes[b] != 0 {
			return nil, t.damagedf("%s lists deliveries that do not exist", bucketNames[b])
		}
	}
	return counts, nil
}

func (t *txn) checkWebhook(w model.Webhook, want model.Health) error {
	h, err := t.Health(w.ID)
	switch {
	case err != nil:
		return err
	case h.Pending != want.Pending, h.Succeeded != want.Succeeded, h.Failed != want.Failed, h.Dismissed != want.Dismissed,
		h.Waiting != want.Waiting, h.Behind != want.Behind:
		return t.damagedf("the counters of webhook %d differ from its deliveries", w.ID)
	case t.has(waiting, key(w.ID)) != (h.Pending > 0):
		return t.damagedf("webhook %d is wrong in %s", w.ID, bucketNames[waiting])
	}
	return t.checkUnique(rules.WebhookIdentity(w))
}
