package store

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Memory returns what is remembered of a feed's entries.
func (s *Store) Memory(feedID int64) (model.Memory, error) {
	return s.db.Memory(feedID)
}

// RecordPoll saves a feed's status, its memory and its events. It saves all of
// this or none of it, so no entry is ever seen while its event is missing.
//
// A poll whose URL, Version or FromRevision is no longer the feed's is [ErrStale],
// and nothing of it is saved. So of two polls that overlap only one announces or
// alerts, and a reply from an old URL never disables a new one.
//
// A store with no notifier, and no webhook that one has served, then prunes itself now
// and again, with the last retention that it was given, or 30 days if that is longer.
func (s *Store) RecordPoll(p model.Poll) error {
	err := s.db.RecordPoll(p)
	if err == nil && len(p.Events) > 0 {
		s.pruneIfDue()
	}
	return err
}

// NoteUnchanged notes a poll that found nothing new, and a new FeedStatus.Fetch
// unless fetch is nil. It makes no transaction. Reads see the note at once; it
// is saved within a minute and at Close, and a crash before that loses it.
func (s *Store) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	s.db.NoteUnchanged(feedID, at, fetch)
}

// Verdicts returns a feed's recent verdicts, newest first: at least the last
// 200 that caused an event, and the last 200 that did not.
func (s *Store) Verdicts(feedID int64) ([]model.Verdict, error) {
	return s.db.Verdicts(feedID)
}
