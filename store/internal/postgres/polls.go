package postgres

import (
	"cmp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Memory implements store.Database.
func (db *DB) Memory(feedID int64) (model.Memory, error) {
	found, err := readAll(db, func(row pgx.Row) (m model.Memory, err error) {
		err = row.Scan(&m.Entries, &m.WebhookRevision)
		m.Version = rules.MemoryVersion(m.Entries)
		return m, err
	}, `SELECT entries, (SELECT value FROM counters WHERE name = 'revision')
		FROM feeds LEFT JOIN memories ON feed = id WHERE id = $1`, feedID)
	return only(found, err, "feed", feedID)
}

// RecordPoll is a step of package store.
func (db *DB) RecordPoll(p model.Poll) error {
	encoded, err := record.EncodePoll(p)
	if err != nil {
		return err
	}
	owner := func() (int64, error) {
		f, err := db.Feed(p.FeedID)
		return f.UserID, err
	}
	return db.writer.SubmitInTurn(backend.PollWeight(p, encoded.Bodies), owner, operation{feed: p.FeedID, write: func(t *txn) error {
		f, err := t.Feed(p.FeedID)
		if err != nil {
			return err
		}
		row := t.feeds[f.ID]
		old, err := decode[model.FeedStatus](row.status)
		if err != nil {
			return err
		}
		if err := rules.CheckPoll(p, f, old.Revision, row.version); err != nil {
			return err
		}
		db.unchanged.Forget(f.ID)
		row.status = encoded.Status
		t.recountFeed(model.FeedInfo{Feed: f, Status: old}, model.FeedInfo{Feed: f, Status: p.Status})
		t.saveMemory(f.ID, row, p.Entries)
		t.write(`WITH outdated AS (DELETE FROM unchanged WHERE feed = $1)
			UPDATE feeds SET status = $2, state = $3, search = $4, version = $5 WHERE id = $1`,
			f.ID, encoded.Status, stateColumn(f, p.Status), []byte(rules.SearchText(f, p.Status)), int64(row.version))
		if p.Notify {
			t.changed(model.TopicFeeds, f.ID)
		}
		if p.Disable != "" {
			disabled := f
			disabled.Disabled = p.Disable
			_, err = t.SaveFeed(f, disabled)
		}
		t.atEnd(func() error { return t.addEventsOf(p, encoded.Bodies, f) })
		return err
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

// addEventsOf adds a poll's events and verdicts.
func (t *txn) addEventsOf(p model.Poll, bodies [][]byte, f model.Feed) error {
	const perRoundTrip = 1 << 20 // bytes; pgx copies each round trip a few times
	var first int64
	if len(bodies) > 0 { // Otherwise the poll need not wait for the counter.
		last, err := t.addToCounter(counterEvent, int64(len(bodies)))
		if err != nil {
			return err
		}
		first = last - int64(len(bodies)) + 1
		t.changed(model.TopicEvents, f.UserID)
	}
	var rows eventRows
	for i, body := range bodies {
		e := rules.PollEvent(p, i, f, first, t.now)
		rows.add(e, record.WithHead(e, body))
		if rows.bytes < perRoundTrip {
			continue
		}
		t.writeEvents(&rows)
		if err := t.flush(); err != nil {
			return err
		}
	}
	t.writeEvents(&rows)
	silent, announced := rules.PollVerdicts(p, first)
	t.addVerdicts(f.ID, rules.RingSilent, silent)
	t.addVerdicts(f.ID, rules.RingAnnounced, announced)
	return nil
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

// Verdicts implements store.Database.
func (db *DB) Verdicts(feedID int64) ([]model.Verdict, error) {
	batches, err := readAll(db, scanVerdicts, `SELECT record FROM verdicts WHERE feed = $1 ORDER BY feed, ring, total`, feedID)
	return rules.NewestFirst(slices.Concat(batches...)), err
}

func scanVerdicts(row pgx.Row) ([]model.Verdict, error) {
	data, scanErr := scanValue[[]byte](row)
	batch, err := record.DecodeVerdicts(data)
	return batch, cmp.Or(scanErr, damaged(err))
}

// NoteUnchanged implements store.Database.
func (db *DB) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	db.noteUnchanged(feedID, at, fetch)
}

// saveUnchanged runs on the writer's goroutine, which cannot wait for itself.
func (db *DB) saveUnchanged() {
	db.saveUnchangedBy(func(write func(*txn) error) error { return db.transact(false, write) })
}
