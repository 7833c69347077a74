package postgres

import (
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Memory implements store.Store.Memory.
func (db *DB) Memory(feedID int64) (model.Memory, error) {
	return read(db, func(t *txn) (m model.Memory, _ error) {
		found := first(t.query(`SELECT entries, EXISTS (SELECT FROM webhooks w WHERE w.user_id = f.user_id AND updates)
			FROM feeds f LEFT JOIN memories ON feed = id WHERE id = $1`, feedID), &m.Entries, &m.Updates)
		if !found {
			return m, backend.NotFound("feed", feedID)
		}
		m.Version = rules.MemoryVersion(m.Entries)
		return m, nil
	})
}

// RecordPoll implements store.Store.RecordPoll.
func (db *DB) RecordPoll(p model.Poll) error {
	status, err := record.Encode(p.Status)
	if err != nil {
		return err
	}
	return <-db.writer.Submit(operation{feed: p.FeedID, write: func(t *txn) error {
		f, err := t.feed(p.FeedID)
		if err != nil {
			return err
		}
		row := t.feeds[f.ID]
		revision := decode[model.FeedStatus](row.status).Revision
		if err := rules.CheckPoll(p, f, revision, row.version); err != nil {
			return err
		}
		db.unchanged.Forget(f.ID)
		row.status = status
		t.saveMemory(f.ID, row, p.Entries)
		t.write(`WITH outdated AS (DELETE FROM unchanged WHERE feed = $1)
			UPDATE feeds SET status = $2, state = $3, search = $4, version = $5 WHERE id = $1`,
			f.ID, status, stateColumn(f, p.Status), []byte(rules.SearchText(f, p.Status)), int64(row.version))
		if p.Notify {
			t.changed(model.TopicFeeds, f.ID)
		}
		if p.Disable != "" {
			disabled := f
			disabled.Disabled = p.Disable
			t.saveFeed(f, disabled)
		}
		t.atEnd(func() { t.addEventsOf(p, f) })
		return nil
	}})
}

// saveMemory leaves it to the caller to write the row's new version.
func (t *txn) saveMemory(feedID int64, row *feedRow, entries []byte) {
	version := rules.MemoryVersion(entries)
	if entries == nil || version == row.version {
		return
	}
	row.version = version
	t.write(`INSERT INTO memories VALUES ($1, $2) ON CONFLICT (feed) DO UPDATE SET entries = excluded.entries`, feedID, entries)
}

func (t *txn) addEventsOf(p model.Poll, f model.Feed) {
	var first int64
	if len(p.Events) > 0 { // Otherwise the poll need not wait for the counter.
		first = *t.lockCounter(counterEvent) + 1
	}
	for _, e := range rules.PollEvents(p, f, first) {
		t.addEvent(e)
	}
	silent, announced := rules.PollVerdicts(p, first)
	t.addVerdicts(f.ID, rules.RingSilent, silent)
	t.addVerdicts(f.ID, rules.RingAnnounced, announced)
}

// addVerdicts adds one poll's verdicts to a ring, and deletes the polls that it no longer needs.
func (t *txn) addVerdicts(feedID, ring int64, batch []model.Verdict) {
	if len(batch) == 0 {
		return
	}
	t.write(`WITH added AS (
			INSERT INTO verdicts SELECT $1, $2, coalesce(max(total), 0) + $3, $4 FROM verdicts WHERE feed = $1 AND ring = $2
			RETURNING total)
		DELETE FROM verdicts WHERE feed = $1 AND ring = $2 AND total <= (SELECT total FROM added) - $5`,
		feedID, ring, len(batch), record.EncodeVerdicts(batch), rules.KeptVerdicts)
}

// Verdicts implements store.Store.Verdicts.
func (db *DB) Verdicts(feedID int64) ([]model.Verdict, error) {
	return read(db, func(t *txn) (all []model.Verdict, _ error) {
		for scan := range t.query(`SELECT record FROM verdicts WHERE feed = $1 ORDER BY feed, ring, total`, feedID) {
			var data []byte
			scan(&data)
			all = append(all, intact(record.DecodeVerdicts(data))...)
		}
		return rules.NewestFirst(all), nil
	})
}

// NoteUnchanged implements store.Store.NoteUnchanged.
func (db *DB) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	db.unchanged.Note(feedID, at, fetch)
}

// saveUnchanged runs on the writer's goroutine, and takes one statement for each few thousand polls.
func (db *DB) saveUnchanged() {
	const perCommit = 5000
	db.unchanged.Save(func(polls map[int64]backend.UnchangedPoll) error {
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(polls)), perCommit) {
			times, notes := make([]int64, len(ids)), make([][]byte, len(ids))
			for i, id := range ids {
				times[i] = backend.Micros(polls[id].At)
				notes[i] = polls[id].Fetch
			}
			err := db.transact(false, func(t *txn) error {
				t.write(`INSERT INTO unchanged AS u
					SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) AS p (feed, at, note)
					WHERE EXISTS (SELECT FROM feeds WHERE id = p.feed)
					ON CONFLICT (feed) DO UPDATE SET at = excluded.at, note = coalesce(excluded.note, u.note) WHERE u.at <= excluded.at`,
					ids, times, notes)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
