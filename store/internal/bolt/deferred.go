package bolt

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// deferredKey is where meta has the number of a user's first deferred event.
// All the user's item events from that one up to the cursor are deferred.
func deferredKey(userID int64) []byte { return slices.Concat([]byte(metaDeferred), key(userID)) }

// firstDeferred returns zero if none of a user's events is deferred.
func (t *txn) firstDeferred(userID int64) int64 { return t.counter(string(deferredKey(userID))) }

func (t *txn) isDeferred(userID, number int64) bool {
	first := t.firstDeferred(userID)
	return first != 0 && number >= first && t.has(userEvents, key(userID, number))
}

// DeferredUsers implements store.Store.DeferredUsers.
func (db *DB) DeferredUsers() ([]int64, error) {
	return view(db, func(t *txn) (ids []int64, _ error) {
		for k := range t.scan(meta, []byte(metaDeferred), nil) {
			ids = append(ids, part(k[len(metaDeferred):], 0))
		}
		return ids, nil
	})
}

// deferFrom defers e and its owner's later item events.
func (t *txn) deferFrom(e *model.Event) {
	if t.firstDeferred(e.UserID) == 0 && t.has(users, key(e.UserID)) {
		t.put(meta, deferredKey(e.UserID), key(e.Number))
	}
}

// deferredEvents yields the numbers of a user's deferred events, if the first is from.
func (t *txn) deferredEvents(userID, from int64) func(yield func(int64) bool) {
	return func(yield func(int64) bool) {
		cursor := t.counter(metaCursor)
		for k := range t.scan(userEvents, key(userID), key(userID, from)) {
			if from == 0 || part(k, 1) > cursor || !yield(part(k, 1)) {
				return
			}
		}
	}
}

// DeferredBacklog implements store.Store.DeferredBacklog.
func (db *DB) DeferredBacklog(userID int64, limit int) (model.Backlog, error) {
	return view(db, func(t *txn) (model.Backlog, error) {
		return t.backlog(limit, func(yield func(k, record []byte) bool) {
			for number := range t.deferredEvents(userID, t.firstDeferred(userID)) {
				if !yield(nil, t.get(events, key(number))) {
					return
				}
			}
		}), nil
	})
}

func (t *txn) fanOutDeferred(userID, through int64, r model.Routing) {
	first := t.firstDeferred(userID)
	if first == 0 || through < first {
		return
	}
	t.saveRoutes(r, first-1)

	var done []int64
	var next int64
	for number := range t.deferredEvents(userID, first) {
		if number > through {
			next = number
			break
		}
		done = append(done, number)
	}
	if next == 0 {
		t.delete(meta, deferredKey(userID))
	} else {
		t.put(meta, deferredKey(userID), key(next))
	}
	for _, number := range done {
		if number <= t.counter(metaSwept) { // Pruning has passed it over.
			t.dropEventIfUnused(number)
		}
	}
}
