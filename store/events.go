package store

import (
	"math"

	"github.com/feedlatch/feedlatch/store/model"
)

// Events returns up to limit of a user's item events numbered above after, oldest
// first, without tests and unlisted edits. Other programs may rely on it.
func (s *Store) Events(userID, after int64, limit int) ([]model.Event, error) {
	return s.History(model.HistoryQuery{UserID: userID, After: max(after, 0), Before: math.MaxInt64, Listed: true, Limit: limit})
}
