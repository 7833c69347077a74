package store

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Check reads all of a database or backup that is not in use, and reports the
// first thing wrong with its pages, its records or how they refer to each other.
func Check(file string) error {
	db, version, err := openChecked(file, true, latestFormat(migrations))
	if err != nil {
		return err
	}
	defer db.Close()
	return inspect(db, func(t *txn) error {
		// Records come first: bbolt checks pages on a goroutine of its own, where
		// a wild page number would be fatal.
		fault := t.checkPageLengths()
		if fault == nil && version == latestFormat(migrations) {
			fault = t.checkRecords()
		}
		if fault != nil {
			return damaged(file, fault)
		}
		for err := range t.tx.Check() {
			if fault == nil {
				fault = damaged(file, err)
			}
		}
		return fault
	})
}

// checkPageLengths spares bbolt's check from counting through billions of pages
// that a damaged header claims.
func (t *txn) checkPageLengths() error {
	const metaPages = 2
	pages := int(t.tx.Size()) / t.tx.DB().Info().PageSize
	for id := metaPages; id < pages; id++ {
		page, err := t.tx.Page(id)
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

var holdsJSON = [bucketCount]bool{
	users: true, keys: true, feeds: true, feedStatus: true, webhooks: true, health: true,
	deliveries: true, attempts: true, announced: true, activity: true,
}

func (t *txn) checkRecords() error {
	var sizes [bucketCount]int
	for b := range bucketCount {
		for _, v := range t.scan(b, nil, nil) {
			if sizes[b]++; holdsJSON[b] && !json.Valid(v) {
				return fmt.Errorf("a record in %s is unreadable", bucketNames[b])
			}
		}
	}
	if sizes[feedList] != sizes[feeds] || sizes[userWebhooks] != sizes[webhooks] {
		return errors.New("a list has more or fewer entries than there are feeds or webhooks")
	}
	for _, v := range t.scan(feeds, nil, nil) {
		if f := decode[Feed](v); !t.has(feedList, listKey(f)) || !t.holdsClaims(f.identity()) {
			return fmt.Errorf("feed %d is missing from an index", f.ID)
		}
	}
	for _, v := range t.scan(events, nil, nil) {
		decodeEvent(v) // which panics at a damaged one
	}
	return t.checkDeliveries(sizes)
}

func (t *txn) holdsClaims(i identity) bool {
	return i.retired || t.holder(i.nameKey()) == i.id && t.holder(i.urlKey()) == i.id
}

func (t *txn) checkDeliveries(sizes [bucketCount]int) error {
	counts := map[int64]Health{}
	for k, v := range t.scan(deliveries, nil, nil) {
		d := decode[Delivery](v)
		d.ID = DeliveryID{part(k, 1), part(k, 0)}
		for _, number := range append(d.Batch, d.ID.Event) {
			if !t.has(events, key(number)) {
				return fmt.Errorf("delivery %s has lost its event", d.ID)
			}
		}
		for i, k := range d.indexKeys() {
			if k == nil {
				continue
			}
			if sizes[deliveryIndexes[i]]--; !t.has(deliveryIndexes[i], k) {
				return fmt.Errorf("delivery %s is missing from %s", d.ID, bucketNames[deliveryIndexes[i]])
			}
		}
		h := counts[d.ID.Webhook]
		h.count(d.Status, 1)
		counts[d.ID.Webhook] = h
	}
	for _, b := range deliveryIndexes {
		if sizes[b] != 0 {
			return fmt.Errorf("%s lists deliveries that do not exist", bucketNames[b])
		}
	}
	for _, w := range t.webhooksOf(0) {
		h, want := t.health(w.ID), counts[w.ID]
		if h.Pending != want.Pending || h.Succeeded != want.Succeeded || h.Failed != want.Failed {
			return fmt.Errorf("the counters of webhook %d differ from its deliveries", w.ID)
		}
		if !t.holdsClaims(w.identity()) {
			return fmt.Errorf("webhook %d is missing from an index", w.ID)
		}
	}
	return nil
}
