package postgres

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

const unchangedPerCommit = 5000

// noteUnchanged saves a commit's worth as soon as it has gathered. The writer does nothing
// else while it saves the rest each minute, which for a million feeds would take too long.
func (db *DB) noteUnchanged(feedID int64, at time.Time, fetch []byte) {
	if db.unchanged.Note(feedID, at, fetch) == unchangedPerCommit {
		go db.SaveUnchanged()
	}
}

// SaveUnchanged saves the unchanged polls that are waiting, ahead of their time.
func (db *DB) SaveUnchanged() { db.saveUnchangedBy(db.commit) }

// saveUnchangedBy takes one statement for each few thousand polls.
func (db *DB) saveUnchangedBy(commit func(write func(*txn) error) error) {
	db.unchanged.Save(unchangedPerCommit, func(ids []int64, _ map[int64]backend.UnchangedPoll) error {
		return commit(func(t *txn) error {
			var feeds, times []int64
			var notes [][]byte
			for _, id := range ids {
				// A poll that was recorded while this commit waited has made the unchanged one obsolete.
				if p, waits := db.unchanged.Get(id); waits {
					feeds = append(feeds, id)
					times = append(times, backend.Micros(p.At))
					notes = append(notes, p.Fetch)
				}
			}
			t.write(`INSERT INTO unchanged AS u
				SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) AS p (feed, at, note)
				WHERE EXISTS (SELECT FROM feeds WHERE id = p.feed)
				ON CONFLICT (feed) DO UPDATE SET at = excluded.at, note = coalesce(excluded.note, u.note) WHERE u.at <= excluded.at`,
				feeds, times, notes)
			return nil
		})
	})
}
