package bolt

import (
	"bytes"
	"cmp"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Memory implements store.Database.
func (db *DB) Memory(feedID int64) (model.Memory, error) {
	return view(db, func(t *txn) (model.Memory, error) {
		if _, err := t.Feed(feedID); err != nil {
			return model.Memory{}, err
		}
		entries, err := t.get(memories, key(feedID))
		if err != nil {
			return model.Memory{}, err
		}
		revision, err := t.counter(metaRevision)
		return model.Memory{Entries: bytes.Clone(entries), Version: rules.MemoryVersion(entries), WebhookRevision: revision}, err
	})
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
	return db.writer.SubmitInTurn(backend.PollWeight(p, encoded.Bodies), owner, func(t *txn) error {
		f, err := t.Feed(p.FeedID)
		if err != nil {
			return err
		}
		if err := t.checkAndSaveMemory(p, f); err != nil {
			return err
		}
		db.unchanged.Forget(f.ID)
		t.put(feedStatus, key(f.ID), encoded.Status)
		t.delete(feedPolled, key(f.ID))
		if err := t.listFeed(f, p.Status); err != nil {
			return err
		}
		if err := t.addEventsOf(p, encoded.Bodies, f); err != nil {
			return err
		}
		if p.Notify {
			t.changed(model.TopicFeeds, f.ID)
		}
		if p.Disable != "" {
			disabled := f
			disabled.Disabled = p.Disable
			_, err = t.SaveFeed(f, disabled)
		}
		return err
	})
}

// checkAndSaveMemory refuses a stale poll, and saves the memory of any other. It
// reads the stored memory, which may be large, only if the poll depends on it.
func (t *txn) checkAndSaveMemory(p model.Poll, f model.Feed) error {
	status, err := load[model.FeedStatus](t, feedStatus, key(f.ID))
	var memory []byte
	if err == nil && (p.Version != 0 || p.Entries != nil) {
		memory, err = t.get(memories, key(f.ID))
	}
	if err != nil {
		return err
	}
	if err := rules.CheckPoll(p, f, status.Revision, rules.MemoryVersion(memory)); err != nil {
		return err
	}
	if p.Entries != nil && !bytes.Equal(p.Entries, memory) {
		t.put(memories, key(f.ID), p.Entries)
	}
	return nil
}

// addEventsOf adds a poll's events and verdicts.
func (t *txn) addEventsOf(p model.Poll, bodies [][]byte, f model.Feed) error {
	last, err := t.LastEvent()
	if err != nil {
		return err
	}
	for i, body := range bodies {
		e := rules.PollEvent(p, i, f, last+1, t.now)
		t.putEventRecord(e, record.WithHead(e, body))
	}
	if len(bodies) > 0 {
		t.setCounter(metaEvent, last+int64(len(bodies)))
		t.changed(model.TopicEvents, f.UserID)
	}
	silent, announced := rules.PollVerdicts(p, last+1)
	return cmp.Or(t.addVerdicts(f.ID, rules.RingSilent, silent), t.addVerdicts(f.ID, rules.RingAnnounced, announced))
}

// addVerdicts adds one poll's verdicts to a ring, and deletes the polls that it no longer needs.
func (t *txn) addVerdicts(feedID, ring int64, batch []model.Verdict) error {
	if len(batch) == 0 {
		return nil
	}
	totals, err := t.ids(within(verdicts, feedID, ring))
	if err != nil {
		return err
	}
	total := int64(len(batch))
	if len(totals) > 0 {
		total += totals[len(totals)-1]
	}
	for _, older := range totals {
		if older <= total-rules.KeptVerdicts {
			t.delete(verdicts, key(feedID, ring, older))
		}
	}
	t.put(verdicts, key(feedID, ring, total), record.EncodeVerdicts(batch))
	return nil
}

// Verdicts implements store.Database.
func (db *DB) Verdicts(feedID int64) ([]model.Verdict, error) {
	return view(db, func(t *txn) (all []model.Verdict, _ error) {
		err := t.scan(within(verdicts, feedID), func(_, v []byte) error {
			batch, err := record.DecodeVerdicts(v)
			all = append(all, batch...)
			return t.damaged(err)
		})
		return rules.NewestFirst(all), err
	})
}

// NoteUnchanged implements store.Database.
func (db *DB) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	db.unchanged.Note(feedID, at, fetch)
}

// saveUnchanged runs on the writer's goroutine, so no RecordPoll comes between its steps.
func (db *DB) saveUnchanged() {
	const perCommit = 1000 // A commit keeps each page that it changes in memory, and every poll may change another.
	db.unchanged.Save(perCommit, func(ids []int64, polls map[int64]backend.UnchangedPoll) error {
		return db.commitNow(func(t *txn) error {
			for _, id := range ids {
				if err := t.saveUnchanged(id, polls[id]); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (t *txn) saveUnchanged(feedID int64, p backend.UnchangedPoll) error {
	k := key(feedID)
	if !t.has(feedPolled, k) && !t.has(feeds, k) { // The first is much the smaller bucket.
		return nil
	}
	t.put(feedPolled, k, key(backend.Micros(p.At)))
	if p.Fetch == nil {
		return nil
	}
	status, err := load[model.FeedStatus](t, feedStatus, k)
	if err != nil {
		return err
	}
	status.Fetch = p.Fetch
	t.put(feedStatus, k, t.encode(status))
	return nil
}
