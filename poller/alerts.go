package poller

import (
	"cmp"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	failuresToAlert = 3
	failingToAlert  = time.Hour

	// maxAlertSlack is a little more than a poll that meets the default timeout takes.
	maxAlertSlack = 45 * time.Second

	gapReason = "the feed no longer lists what it did at the last poll, so posts in between may have been missed; a shorter schedule would help"

	unreadGapReason = "the feed no longer lists what it did before its polls failed or had to wait, so posts in between may have been missed"

	baselineGapReason = "the mended feed lists no known entry, so posts from the time when it failed may have been missed, or taken for its new baseline"

	// gapRealertAfter is how long a feed must be read with nothing new after a gap
	// for the next gap to get an alert of its own.
	gapRealertAfter = 24 * time.Hour
)

// alert raises FeedFailing, or the FeedRecovered that ends it.
func (r *report) alert(t model.EventType) {
	e := r.event(t)
	e.Alert = model.Alert{Reason: r.status.Error, Since: r.status.FailingSince}
	r.poll.Events = append(r.poll.Events, e)
	r.note.alerted = t == model.FeedFailing
}

func failingAfter(f *model.Feed) time.Duration { return cmp.Or(f.FailingAfter, failingToAlert) }

// failedForLong reports whether the feed has been failing for its FailingAfter, less
// some slack. A poll is often due just as that time ends. Without the slack, one
// that failed faster than the first would leave the alert to the next poll, which
// the backoff puts twice as late.
func (r *report) failedForLong() bool {
	after := failingAfter(r.feed)
	slack := min(after/10, maxAlertSlack)
	return r.now.Sub(r.status.FailingSince) >= after-slack
}

// reportGap raises FeedGap, unless the last poll with new entries had a gap too.
// Polls that found nothing in between may only have met a cache. A new baseline's gap
// has another cause, so it always gets an alert.
func (r *report) reportGap() {
	r.Gap, r.status.GapAt = true, r.now
	last := r.before.GapAt
	if !r.baseline && !last.IsZero() && last.Equal(r.before.LastNewAt) && r.workedAt().Sub(last) < gapRealertAfter {
		return
	}
	e := r.event(model.FeedGap)
	e.Alert = model.Alert{Reason: r.gapReason(), Since: r.workedAt()}
	r.poll.Events = append(r.poll.Events, e)
}

func (r *report) gapReason() string {
	switch {
	case r.baseline:
		return baselineGapReason
	case r.pagesErr == nil && !r.before.FailingSince.IsZero():
		return unreadGapReason
	case r.pagesErr != nil:
		return gapReason + " (" + r.pagesErr.Error() + ")"
	}
	return gapReason
}

// checkSilence raises FeedSilent when a feed that works has had nothing new for
// longer than it should, and FeedRecovered when that ends. The status says which
// was last, and is saved with the event, so each is raised once.
func (r *report) checkSilence() {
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
