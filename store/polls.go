package store

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"
)

// Memory returns what is remembered of a feed's entries.
func (s *Store) Memory(feedID int64) (Memory, error) {
	return view(s, func(t *txn) (Memory, error) {
		f, err := t.feed(feedID)
		if err != nil {
			return Memory{}, err
		}
		return Memory{
			Entries: bytes.Clone(t.get(memories, key(feedID))),
			Updates: t.wantsUpdates(f.UserID),
		}, nil
	})
}

// RecordPoll saves a feed's status, its memory and its events. It saves all of
// this or none of it, so no entry is ever seen while its event is missing.
func (s *Store) RecordPoll(p Poll) error {
	// Encoding comes first where it can, to keep the one writer free.
	status := encode(p.Status)
	return s.commit(func(t *txn) error {
		f, err := t.feed(p.FeedID)
		if err != nil {
			return err
		}
		s.unchanged.forget(f.ID)
		t.put(feedStatus, key(f.ID), status)
		t.delete(feedPolled, key(f.ID))
		t.putIfChanged(feedList, listKey(f), listEntry(f, p.Status))
		if p.Entries != nil {
			t.putIfChanged(memories, key(f.ID), p.Entries)
		}
		first := t.counter(metaEvent) + 1
		for _, e := range p.Events {
			e.Poll, e.UserID, e.FeedID = first, f.UserID, f.ID
			t.addEvent(e)
		}
		t.addVerdicts(f.ID, p.Verdicts, first)
		if p.Disable != "" {
			old := f
			f.Disabled = p.Disable
			t.saveFeed(old, f)
		}
		return nil
	})
}

// NoteUnchanged notes a poll that found nothing new, and a new FeedStatus.Fetch
// unless fetch is nil. It makes no transaction. Reads see the note at once; it
// is saved within a minute and at Close, and a crash before that loses it.
func (s *Store) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	u := &s.unchanged
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.notes == nil {
		u.notes = map[int64]unchangedPoll{}
	}
	if fetch == nil {
		fetch = u.notes[feedID].fetch
	}
	u.notes[feedID] = unchangedPoll{at, fetch}
}

type unchangedPolls struct {
	mu    sync.Mutex
	notes map[int64]unchangedPoll
}

type unchangedPoll struct {
	at    time.Time
	fetch []byte
}

func (u *unchangedPolls) overlay(feedID int64, status *FeedStatus) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if note, ok := u.notes[feedID]; ok {
		status.LastPollAt = note.at.UTC()
		if note.fetch != nil {
			status.Fetch = note.fetch
		}
	}
}

func (u *unchangedPolls) forget(feedID int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.notes, feedID)
}

// saveUnchanged runs on the writer's goroutine, so no RecordPoll comes between its steps.
func (s *Store) saveUnchanged() {
	u := &s.unchanged
	u.mu.Lock()
	notes := maps.Clone(u.notes)
	u.mu.Unlock()
	err := s.commitAlone(func(t *txn) error {
		for _, id := range slices.Sorted(maps.Keys(notes)) {
			k, note := key(id), notes[id]
			if t.get(feedPolled, k) == nil && t.get(feeds, k) == nil {
				continue
			}
			t.put(feedPolled, k, key(micros(note.at)))
			if note.fetch != nil {
				status := t.status(id)
				status.Fetch = note.fetch
				t.put(feedStatus, k, encode(status))
			}
		}
		return nil
	})
	if err != nil {
		return // Health has it, and the notes wait for the next time.
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.notes, func(id int64, note unchangedPoll) bool {
		return note.at.Equal(notes[id].at) && bytes.Equal(note.fetch, notes[id].fetch)
	})
}
