// Package schedule says when each feed is due: by its interval or cron
// expression, after failures, and after a turn that was missed. It reads no
// clock, and imports only internal/lib.
package schedule

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
)

// A Schedule is an interval or a cron expression. It is never changed, so feeds share it.
type Schedule struct {
	cron     *timespec.Schedule // nil for an interval
	shortest time.Duration      // between two polls
}

// Shortest returns the least time between two turns.
func (s *Schedule) Shortest() time.Duration { return s.shortest }

// Parse reads what [timespec.ParseSchedule] does.
func Parse(spec string) (*Schedule, error) {
	parsed, err := timespec.ParseSchedule(spec)
	if err != nil {
		return nil, err
	}
	s := &Schedule{shortest: parsed.Shortest()}
	if !parsed.IsInterval() {
		s.cron = parsed
	}
	return s, nil
}
