package poller

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	gapReason = "the feed no longer lists what it did at the last poll, so posts in between may have been missed; a shorter schedule would help"

	// gapSpellEnds is how long a feed with nothing new must be read after a gap
	// before the next one is another spell.
	gapSpellEnds = 24 * time.Hour
)

// noteGap raises FeedGap, unless the last poll with new entries had a gap too.
// Polls that found nothing in between may only have met a cache.
func (r *report) noteGap() {
	r.gap, r.status.GapAt = true, r.now
	last := r.before.GapAt
	if !last.IsZero() && last.Equal(r.before.LastNewAt) && r.workedAt().Sub(last) < gapSpellEnds {
		return
	}
	e := r.event(model.FeedGap)
	e.Alert = model.Alert{Reason: gapReason, Since: r.workedAt()}
	r.poll.Events = append(r.poll.Events, e)
}
