package postgres

import (
	"github.com/feedlatch/feedlatch/store/model"
)

// isDeferred is a condition on a row of events that is at or below the cursor.
const isDeferred = `(item AND EXISTS (SELECT FROM deferred d WHERE d.user_id = events.user_id AND first <= number))`

// DeferredUsers implements store.Store.DeferredUsers.
func (db *DB) DeferredUsers() ([]int64, error) {
	return read(db, func(t *txn) ([]int64, error) { return t.numbers(`SELECT user_id FROM deferred ORDER BY user_id`), nil })
}

// DeferredBacklog implements store.Store.DeferredBacklog.
func (db *DB) DeferredBacklog(userID int64, limit int) (model.Backlog, error) {
	return db.backlog(limit, `user_id = $3 AND item AND number > $1 AND number <= `+cursorValue+`
		AND number >= (SELECT first FROM deferred WHERE user_id = $3) ORDER BY user_id, number`, userID)
}

func (t *txn) fanOutDeferred(userID, through int64, r model.Routing) {
	const between = `SELECT number FROM events WHERE user_id = $1 AND item AND number BETWEEN $2 AND $3 ORDER BY user_id, number`
	first := t.number(`SELECT first FROM deferred WHERE user_id = $1`, userID)
	if first == 0 || through < first {
		return
	}
	t.saveRoutes(r, first-1)

	cursor := *t.lockCounter(counterCursor)
	next := t.number(between+` LIMIT 1`, userID, through+1, cursor)
	if next == 0 {
		t.write(`DELETE FROM deferred WHERE user_id = $1`, userID)
	} else {
		t.write(`UPDATE deferred SET first = $2 WHERE user_id = $1`, userID, next)
	}
	t.dropSweptEvents(t.numbers(between, userID, first, min(through, cursor)))
}
