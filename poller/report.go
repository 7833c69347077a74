package poller

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	failuresToAlert = 3
	failingToAlert  = time.Hour
	movesToRemember = 3

	// maxAlertSlack is a little more than a poll that meets the default timeout takes.
	maxAlertSlack = 45 * time.Second

	maxError = 500 // characters

	// serverClockSlack is how far a server's clock may run ahead of ours.
	serverClockSlack = time.Minute
)

// A report works out what one poll changes. It does no I/O. A poll ends with one
// call of succeed or fail.
type report struct {
	info   *model.FeedInfo // as the poll found it; feed and before are its parts
	feed   *model.Feed
	job    *job
	now    time.Time
	before *model.FeedStatus
	owed   bool // see stateOf
	webSub bool // is on
	state

	outcome Outcome
	err     error // with Failed and Held
	poll    model.Poll
	verdictSummary

	// What the job needs to end the poll.
	locked  *feed
	found   compactFeed       // that info was expanded from
	unsaved error             // why nothing was recorded
	stored  *model.FeedStatus // that the feed goes on from
	retry   bool              // soon, rather than at its next turn
	again   bool              // its job is queued again
	result  Result
}

// newReport copies a feed's settings and status. It needs Poller.mu.
func newReport(f *feed, j *job) *report {
	r := &report{info: f.info.expand(), job: j, locked: f, found: f.info, result: Result{FeedID: f.id}}
	r.feed, r.before = &r.info.Feed, &r.info.Status
	r.state, r.owed = stateOf(r.info)
	return r
}

// start decides what the poll asks for.
func (r *report) start(now time.Time) {
	r.now = now
	if r.job.scheduled() {
		r.result.Lag = max(now.Sub(r.job.due), 0)
	}
	if r.job.refresh || schedule.DayPassed(schedule.PlaceOf(r.feed.URL), r.before.LastPollAt, now) {
		r.note.refresh = true
	}
}

// notedHold returns the error for a hold in the note that stops this poll before
// any request, or nil. A poll that was asked for may find that a redirect to the
// held site has ended.
func (r *report) notedHold() error {
	if (r.note.hold.own || r.job.scheduled()) && r.note.hold.Covers(r.now) {
		return &sites.HeldError{Hold: r.note.hold.Hold}
	}
	return nil
}

// workedAt returns when the last poll before this one succeeded, or zero. The first
// release kept only when the failures began.
func (r *report) workedAt() time.Time {
	return cmp.Or(r.before.WorkedAt, r.before.FailingSince, r.before.LastPollAt)
}

// validatorsOf leaves out a Last-Modified in the future, since it would hide
// every post until that date.
func validatorsOf(response *fetch.Response, now time.Time) validators {
	v := validators{packed.HashOf(response.URL.String()), response.Validators.ETag, response.Validators.LastModified}
	modified, err := http.ParseTime(v.lastModified)
	if err == nil && modified.After(now.Add(serverClockSlack)) {
		v.lastModified = ""
	}
	return v
}

func (r *report) event(t model.EventType) model.Event {
	return model.Event{Type: t, CreatedAt: r.now, Feed: model.Source{
		Name:    r.feed.Name,
		Title:   r.status.Title,
		URL:     redact.Setting(r.feed.URL, r.feed.MaskedURL),
		SiteURL: r.status.SiteURL,
		Tags:    r.feed.Tags,
	}}
}

func (r *report) alert(t model.EventType) {
	e := r.event(t)
	e.Alert = model.Alert{Reason: r.status.Error, Since: r.status.FailingSince}
	r.poll.Events = append(r.poll.Events, e)
	r.note.alerted = t == model.FeedFailing
}

// succeed ends a poll that got a 304 or a document, whose hash is body.
func (r *report) succeed(response *fetch.Response, body packed.Hash) {
	r.outcome = Unchanged
	if r.counts != nil {
		r.outcome = Changed
	}
	if r.feed.Disabled == "" { // Otherwise it has not recovered, since no poll will follow this one.
		r.endFailures()
	}
	r.status.LastPollAt = r.now
	r.noteSilence()
	r.note.refresh, r.note.postponed, r.note.hold, r.note.keptPlace = false, false, hold{}, 0
	if !response.NotModified {
		r.note.body = body
		r.note.validators = validatorsOf(response, r.now)
	}
	r.takeHeaders(response)
	r.countMove(response.MovedTo)
}

func (r *report) endFailures() {
	if r.note.alerted {
		r.alert(model.FeedRecovered)
	}
	r.status.Error, r.status.Failures, r.status.FailingSince = "", 0, time.Time{}
	r.status.WorkedAt = time.Time{}
}

// countMove remembers a permanent redirect once it has been the same for a few polls.
func (r *report) countMove(movedTo string) {
	if movedTo == "" || movedTo == cmp.Or(r.status.MovedTo, r.feed.URL) {
		r.note.moving, r.note.moves = 0, 0
		return
	}
	if target := packed.HashOf(movedTo); target != r.note.moving {
		r.note.moving, r.note.moves = target, 0
	}
	r.note.moves++
	if r.note.moves < movesToRemember {
		return
	}
	r.note.moving, r.note.moves = 0, 0
	r.status.MovedTo = movedTo
	if movedTo == r.feed.URL {
		r.status.MovedTo = ""
	}
}

// fail ends a poll that got no document that could be read.
func (r *report) fail(err error) {
	r.err = err
	if held, ok := errors.AsType[*sites.HeldError](err); ok {
		r.postpone(held)
		return
	}
	r.outcome = Failed

	answer, answered := errors.AsType[*fetch.StatusError](err)
	if r.keepsPlace(answer) {
		r.note.keptPlace = r.waitingSince().UnixMicro() - 1 // ahead of those that came after it at the same time
	} else {
		r.note.keptPlace = 0
	}

	s := &r.status
	r.startFailing()
	s.LastPollAt, s.Error = r.now, text.Clip(err.Error(), maxError)
	s.Failures++
	r.note.moving, r.note.moves = 0, 0
	r.note.postponed, r.note.hold = false, hold{}

	gone := answered && answer.Code == http.StatusGone
	throttled, paused := errors.AsType[*throttledError](err)
	if paused {
		r.note.hold = throttled.hold
	} else if gone || s.Failures >= failuresToAlert {
		s.MovedTo = "" // the feed's own URL may lead somewhere better by now
	}
	if gone {
		r.poll.Disable = s.Error
	}
	if !r.note.alerted && (gone || (paused || s.Failures >= failuresToAlert) && r.failedForLong()) {
		r.alert(model.FeedFailing)
	}
}

// postpone ends a poll that a hold has stopped. That is no failure to back off
// from, but its time counts towards the alert.
func (r *report) postpone(held *sites.HeldError) {
	r.outcome = Held
	r.note.hold = hold{Hold: held.Hold, own: r.note.hold.own && r.notedHold() != nil}
	r.note.postponed = r.owed || r.feed.Active()
	if !r.feed.Active() {
		return
	}
	r.startFailing()
	if !r.failedForLong() {
		return
	}
	if r.status.Failures == 0 {
		r.status.Error = held.Error()
	}
	if !r.note.alerted {
		r.alert(model.FeedFailing)
	}
}

// startFailing notes since when the feed has not been read, unless that is known.
func (r *report) startFailing() {
	s := &r.status
	if s.FailingSince.IsZero() {
		s.WorkedAt = s.LastPollAt
	}
	if s.FailingSince.IsZero() || s.FailingSince.After(r.now) {
		s.FailingSince = r.now
	}
}

func failingAfter(f *model.Feed) time.Duration { return cmp.Or(f.FailingAfter, failingToAlert) }

// failedForLong allows some slack, because a turn often falls exactly on the end of
// the time. If that poll is quicker than the first was, the alert would wait for
// the next, which the backoff puts twice as late.
func (r *report) failedForLong() bool {
	after := failingAfter(r.feed)
	slack := min(after/10, maxAlertSlack)
	return r.now.Sub(r.status.FailingSince) >= after-slack
}

// keepsPlace decides whether a feed whose poll failed keeps its place in line at
// its site, which may turn away all requests after the first few. One that was
// first in line does not, or a few feeds that always fail would keep the others
// waiting for ever. answer is nil if the failure was not a status.
func (r *report) keepsPlace(answer *fetch.StatusError) bool {
	if answer != nil && slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusGone}, answer.Code) {
		return false // The first in line would have got the same.
	}
	if r.job.scheduled() {
		return r.note.keptPlace == 0 // Having kept it once, it was among the first.
	}
	return !r.job.firstOfSite
}
