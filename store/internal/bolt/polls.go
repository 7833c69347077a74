package bolt

import (
	"bytes"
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
	return view(db, func(t *txn) (model.Memory, error) {
		f, err := t.feed(feedID)
		if err != nil {
			return model.Memory{}, err
		}
		entries := t.get(memories, key(feedID))
		return model.Memory{
			Entries: bytes.Clone(entries),
			Version: rules.MemoryVersion(entries),
			Updates: t.wantsUpdates(f.UserID),
		}, nil
	})
}

// RecordPoll implements store.Store.RecordPoll.
func (db *DB) RecordPoll(p model.Poll) error {
	// Encoding comes first where it can, to keep the one writer free.
	status, err := record.Encode(p.Status)
	if err != nil {
		return err
	}
	return db.commit(func(t *txn) error {
		f, err := t.feed(p.FeedID)
		if err != nil {
			return err
		}
		version := rules.MemoryVersion(t.get(memories, key(f.ID)))
		if err := rules.CheckPoll(p, f, t.status(f.ID).Revision, version); err != nil {
			return err
		}
		db.unchanged.Forget(f.ID)
		t.put(feedStatus, key(f.ID), status)
		t.delete(feedPolled, key(f.ID))
		t.putIfChanged(feedList, listKey(f), listEntry(f, p.Status))
		if p.Entries != nil {
			t.putIfChanged(memories, key(f.ID), p.Entries)
		}
		first := t.counter(metaEvent) + 1
		for _, e := range rules.PollEvents(p, f, first) {
			t.addEvent(e)
		}
		silent, announced := rules.PollVerdicts(p, first)
		t.addVerdicts(f.ID, rules.RingSilent, silent)
		t.addVerdicts(f.ID, rules.RingAnnounced, announced)
		if p.Notify {
			t.changed(model.TopicFeeds, f.ID)
		}
		if p.Disable != "" {
			old := f
			f.Disabled = p.Disable
			t.saveFeed(old, f)
		}
		return nil
	})
}

// NoteUnchanged implements store.Store.NoteUnchanged.
func (db *DB) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	db.unchanged.Note(feedID, at, fetch)
}

// saveUnchanged runs on the writer's goroutine, so no RecordPoll comes between its steps.
// A commit keeps every page that it changes in memory, and each poll may change another.
func (db *DB) saveUnchanged() {
	const perCommit = 1000
	db.unchanged.Save(func(polls map[int64]backend.UnchangedPoll) error {
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(polls)), perCommit) {
			err := db.commitAlone(func(t *txn) error {
				for _, id := range ids {
					t.saveUnchanged(id, polls[id])
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *txn) saveUnchanged(feedID int64, p backend.UnchangedPoll) {
	k := key(feedID)
	if t.get(feedPolled, k) == nil && t.get(feeds, k) == nil {
		return
	}
	t.put(feedPolled, k, key(micros(p.At)))
	if p.Fetch != nil {
		status := t.status(feedID)
		status.Fetch = p.Fetch
		t.put(feedStatus, k, encode(status))
	}
}
