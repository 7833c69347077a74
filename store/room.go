package store

import (
	"context"

	"github.com/feedlatch/feedlatch/store/model"
)

// Storage returns what a user has stored. It reads one counter.
func (s *Store) Storage(userID int64) (model.Storage, error) {
	a, err := s.steps.Account(userID)
	return model.Storage{Bytes: a.Bytes, DeletedThrough: a.Swept, AllOwed: a.Passed >= a.Routed && !a.NeedsRewind()}, err
}

// MakeRoom deletes a user's oldest events, with their deliveries and attempts, until
// at most limit bytes are left or all that is left is owed. It returns what is left.
//
// An event is owed while it awaits fan-out, or is in a delivery that is pending, or
// that has failed and is not dismissed. For edits, first matches and replays, the
// user's events up to the last deleted entry count as past the retention.
//
// It works in small commits, and can be stopped and run again at any point. It goes
// on where it last ended, so while nothing ceases to be owed it only reads one counter.
func (s *Store) MakeRoom(ctx context.Context, userID, limit int64) (bytes int64, err error) {
	a, err := s.steps.Account(userID)
	if err == nil && a.Bytes > limit && a.NeedsRewind() {
		err = s.steps.Rewind(userID)
		a = a.Rewound()
	}
	for end := a.Routed; err == nil && a.Bytes > limit && a.Passed < end; {
		if err := ctx.Err(); err != nil {
			return a.Bytes, err
		}
		if err := s.steps.DropOldest(userID, limit); err != nil {
			return a.Bytes, err
		}
		a, err = s.steps.Account(userID)
	}
	return a.Bytes, err
}
