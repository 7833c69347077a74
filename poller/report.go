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
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	movesToRemember = 3

	maxError = 500 // characters

	// serverClockSlack is how far a server's clock may run ahead of ours.
	serverClockSlack = time.Minute
)

// A report works out what one poll changes. It does no I/O. A poll ends with one
// call of succeed or fail.
type report struct {
	feed    *model.Feed
	job     *job
	now     time.Time
	before  *model.FeedStatus // as the poll found it
	dueNow  bool              // see stateOf
	isOwned bool              // Run has the feed's slot
	webSub  bool              // WebSub is on
	state

	Result
	poll     model.Poll
	format   string // of the document
	pagesErr error  // why the document's next pages did not close a gap
	verdictSummary

	// What the job needs to end the poll.
	locked       *trackedFeed
	found        *model.FeedInfo // which feed and before are parts of
	foundCompact compactFeed
	onlyTime     bool  // the poll has changed nothing but LastPollAt
	unsaved      error // why nothing was recorded
	retry        bool  // poll again soon, rather than at the next turn
	again        bool  // queue the same job again at once
}

// newReport starts from a feed's settings and status. It needs Poller.mu.
func newReport(f *trackedFeed, j *job) *report {
	info := f.info.expand()
	r := &report{feed: &info.Feed, before: &info.Status, job: j, locked: f, found: info, foundCompact: f.info}
	r.Result = Result{FeedID: f.id, Name: info.Name}
	r.state, r.dueNow = stateOf(info)
	return r
}

// start decides what the poll asks for.
func (r *report) start(now time.Time, webSub bool) {
	r.now, r.webSub = now, webSub
	if r.job.scheduled() {
		r.Lag = max(now.Sub(r.job.due), 0)
	}
	if r.job.refresh || schedule.DayPassed(schedule.PhaseOf(r.feed.URL), r.before.LastPollAt, now) {
		r.note.refresh = true
	}
	if webSub && r.job.pushed && !r.job.refresh { // the first poll for that push
		r.note.hints.pushedAt = now.Unix()
	}
	// Read the whole document to find its hub, to renew its entries' keys before their bytes
	// change, or to inherit before the retired feeds are removed.
	needsHub := webSub && !r.note.hubChecked
	needsKeys := r.note.reader != source.Version && r.status.Entries > 0
	if needsHub || needsKeys || hasJustReturned(r.found) {
		r.note.readInFull()
	}
}

// storedHold returns the error for a hold in the note that stops this poll before
// any request, or nil. A poll that was asked for may find that a redirect to the
// held site has ended.
func (r *report) storedHold() error {
	if (r.note.hold.own || r.job.scheduled()) && r.note.hold.Covers(r.now) {
		return &sites.HeldError{Hold: r.note.hold.Hold}
	}
	return nil
}

// workedAt returns when the last poll before this one succeeded, or zero. A status
// of format 1 has only the time when the failures began.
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

// succeed ends a poll that got a 304 or a document, whose hash is body.
func (r *report) succeed(response *fetch.Response, body packed.Hash) {
	r.Outcome = Unchanged
	if r.Verdicts != nil {
		r.Outcome = Changed
	}
	if r.feed.Disabled == "" { // A disabled feed does not recover, since it stays unpolled.
		r.endFailures()
	}
	r.status.LastPollAt = r.now
	r.checkSilence()
	r.note.refresh, r.note.postponed, r.note.hold, r.note.keptPlace = false, false, hold{}, 0
	if !response.NotModified {
		r.note.body = body
		r.note.validators = validatorsOf(response, r.now)
	}
	r.keepFreshness(response)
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
		r.note.moveTarget, r.note.moves = 0, 0
		return
	}
	if target := packed.HashOf(movedTo); target != r.note.moveTarget {
		r.note.moveTarget, r.note.moves = target, 0
	}
	r.note.moves++
	if r.note.moves < movesToRemember {
		return
	}
	r.note.moveTarget, r.note.moves = 0, 0
	r.status.MovedTo = movedTo
	if movedTo == r.feed.URL {
		r.status.MovedTo = ""
	}
}

// fail ends a poll that got no document that could be read.
func (r *report) fail(err error) {
	r.Err = err
	if held, ok := errors.AsType[*sites.HeldError](err); ok {
		r.postpone(held)
		return
	}
	r.Outcome = Failed

	answer, answered := errors.AsType[*fetch.StatusError](err)
	if r.keepsPlace(answer) {
		r.note.keptPlace = r.waitingSince().UnixMicro() - 1 // ahead of the others that were last polled at that time
	} else {
		r.note.keptPlace = 0
	}

	s := &r.status
	r.startFailing()
	s.LastPollAt, s.Error = r.now, text.Clip(err.Error(), maxError)
	s.Failures++
	r.note.moveTarget, r.note.moves = 0, 0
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
	lasting := (paused || s.Failures >= failuresToAlert) && r.failedForLong()
	if !r.note.alerted && (gone || lasting) {
		r.alert(model.FeedFailing)
	}
}

// postpone ends a poll that a hold has stopped. That causes no backoff, but its
// time counts towards the alert.
func (r *report) postpone(held *sites.HeldError) {
	r.Outcome = Held
	r.note.hold = hold{Hold: held.Hold, own: r.note.hold.own && r.storedHold() != nil}
	r.note.postponed = r.dueNow || r.feed.Active()
	if !r.feed.Active() {
		return
	}
	r.startFailing()
	if r.failedForLong() {
		if r.status.Failures == 0 {
			r.status.Error = held.Error()
		}
		if !r.note.alerted {
			r.alert(model.FeedFailing)
		}
	}
	r.Overdue = r.note.alerted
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

// keepsPlace decides whether a feed whose poll failed keeps its place in line at
// its site, which may turn away all requests after the first few. One that was
// first in line does not, or a few feeds that always fail would keep the others
// waiting for ever. answer is nil if the failure was not a status.
func (r *report) keepsPlace(answer *fetch.StatusError) bool {
	if answer != nil && slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusGone}, answer.Code) {
		return false // The first in line would have got the same.
	}
	if r.job.scheduled() {
		return r.note.keptPlace == 0 // A feed that kept its place last time was among the first in line.
	}
	return !r.job.firstOfSite
}
