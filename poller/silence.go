package poller

import (
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/store/model"
)

// noteSilence raises FeedSilent when a feed that works has had nothing new for
// longer than it should, and FeedRecovered when that ends. The status says which
// was last, and is saved with the event, so each is raised once.
func (r *report) noteSilence() {
	s := &r.status
	lastNews := schedule.Later(s.LastNewAt, s.BaselineAt)
	silent := r.feed.ExpectEvery > 0 && r.now.Sub(lastNews) >= r.feed.ExpectEvery
	if silent == !s.SilentSince.IsZero() {
		return
	}
	e := r.event(model.FeedRecovered)
	e.Alert = model.Alert{Reason: "no new entry came in the time that expect_every allows", Since: s.SilentSince, Silence: true}
	s.SilentSince = time.Time{}
	if silent {
		e.Type, e.Alert.Since, s.SilentSince = model.FeedSilent, lastNews, lastNews
	}
	r.poll.Events = append(r.poll.Events, e)
}
