package bolt

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The buckets webhookList and userCounts follow the records in webhooks and
// in health. A health that has changed counts once it is saved, with the commit.

// marked returns the span of a user's webhooks that have a mark.
func marked(userID int64, mark model.Mark) span {
	return span{bucket: webhookList, prefix: markKey(userID, mark, "")}
}

func markKey(userID int64, mark model.Mark, place string) []byte {
	return append(key(userID), string(mark)+"\x00"+place...)
}

// WebhooksByName implements store.Database.
func (db *DB) WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error) {
	return view(db, func(t *txn) ([]model.WebhookInfo, error) { return t.WebhooksByName(q) })
}

// WebhooksByName implements backend.Catalog.
func (t *txn) WebhooksByName(q model.WebhookQuery) (page []model.WebhookInfo, err error) {
	from, until := rules.PlaceRange(q)
	end := markKey(q.UserID, q.Mark, until)
	err = t.scan(marked(q.UserID, q.Mark).from(markKey(q.UserID, q.Mark, from)).upTo(q.Limit), func(k, id []byte) error {
		if bytes.Compare(k, end) >= 0 {
			return errStop
		}
		w, err := t.listedWebhookInfo(id, nil)
		page = append(page, w)
		return err
	})
	return page, err
}

// TagMarks implements store.Database.
func (db *DB) TagMarks(userID int64) ([]model.Mark, error) {
	return view(db, func(t *txn) (marks []model.Mark, _ error) {
		rest := span{bucket: webhookList, prefix: append(key(userID), model.TagMarkPrefix...), limit: 1}
		for {
			first, err := t.keys(rest)
			if len(first) == 0 {
				return marks, err
			}
			mark, _, _ := bytes.Cut(first[0][numberSize:], []byte{0})
			marks = append(marks, model.Mark(mark))
			rest = rest.from(slices.Concat(key(userID), mark, []byte{1}))
		}
	})
}

// listedWebhook decodes a webhook once for each commit. Its ID is zero if it does not exist.
func (t *txn) listedWebhook(id int64) (rules.ListedWebhook, error) {
	if w, isKnown := t.counters.listed[id]; isKnown {
		return w, nil
	}
	w, err := load[rules.ListedWebhook](t, webhooks, key(id))
	if err != nil {
		return w, err
	}
	if t.counters.listed == nil {
		t.counters.listed = map[int64]rules.ListedWebhook{}
	}
	t.counters.listed[id] = w
	return w, nil
}

// relistSettings follows a change of a webhook's record. Either is zero if it does not exist.
func (t *txn) relistSettings(old, w model.Webhook) error {
	id := max(old.ID, w.ID)
	delete(t.counters.listed, id)
	h, err := load[model.Health](t, health, key(id))
	if err == nil {
		t.relist(model.WebhookInfo{Webhook: old, Health: h}, model.WebhookInfo{Webhook: w, Health: h})
	}
	return err
}

func (t *txn) relist(old, w model.WebhookInfo) {
	change := rules.ListChange{Counts: t.counters.users}
	change.Note(old, w)
	t.counters.users = change.Counts
	for _, e := range change.Removed {
		t.delete(webhookList, markKey(e.UserID, e.Mark, e.Place))
	}
	for _, e := range change.Added {
		t.put(webhookList, markKey(e.UserID, e.Mark, e.Place), key(e.ID))
	}
}

// checkLists compares the lists and counts with the feeds, webhooks and deliveries that they are made from.
func (t *txn) checkLists(sizes bucketSizes) error {
	all, err := collect(t, within(webhooks), t.listedWebhookInfo)
	if err != nil {
		return err
	}
	var want rules.ListChange
	for _, w := range all {
		want.Note(model.WebhookInfo{}, w)
	}
	err = t.scan(within(feedList), func(k, entry []byte) error {
		want.Counts.Add(part(k, 0), countsOfEntry(entry), 1)
		return nil
	})
	if err != nil {
		return err
	}
	if sizes[webhookList] != len(want.Added) || sizes[userCounts] != len(want.Counts) || sizes[userLog] != sizes[deliveries] {
		return t.damagedf("a list has more or fewer entries than its records call for")
	}
	for _, e := range want.Added {
		if id, err := t.number(webhookList, markKey(e.UserID, e.Mark, e.Place)); id != e.ID {
			return cmp.Or(err, t.damagedf("webhook %d is missing from an index", e.ID))
		}
	}
	for userID, wanted := range want.Counts {
		if counts, err := t.countsOf(userID); counts != wanted {
			return cmp.Or(err, t.damagedf("the counts of user %d differ from their feeds and webhooks", userID))
		}
	}
	return t.scan(within(byStatus), func(k, _ []byte) error {
		logged, err := t.logKeyOf(k)
		if err == nil && !t.has(userLog, logged) {
			return t.damagedf("delivery %s is missing from %s", indexedID(k), bucketNames[userLog])
		}
		return err
	})
}
