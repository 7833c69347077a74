package poller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxRepeats is how often a poll that was asked for is made again because it was stale.
const maxRepeats = 5

var errClosed = errors.New("the poller is closed")

// A call is one call of Run, Poll or Preview, or Run's work under one lease.
type call struct {
	ctx     context.Context
	cancel  context.CancelFunc
	polls   sync.WaitGroup // that have started
	results chan Result    // with space for all; nil if nobody waits for them
}

func (p *Poller) begin(ctx context.Context) (*call, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	return p.newCall(ctx), nil
}

// newCall needs mu.
func (p *Poller) newCall(ctx context.Context) *call {
	c := &call{}
	c.ctx, c.cancel = context.WithCancel(ctx)
	p.calls[c] = struct{}{}
	return c
}

// end drops a call's waiting jobs, abandons its fetches and waits for its commits.
func (p *Poller) end(c *call) {
	p.mu.Lock()
	c.cancel() // under mu, so that no poll starts after it
	p.mu.Unlock()
	c.polls.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.calls, c)
}

// A job is one poll that is waiting to be made. It has no goroutine until its site has a slot.
type job struct {
	call   *call
	feedID int64
	due    time.Time // zero unless it is scheduled

	refresh     bool // send no validators
	activeOnly  bool // see [Request]
	pushed      bool // a hub asked for it
	firstOfSite bool // it is the first of its site's jobs in one call of Poll
	repeats     int  // how often it was made again after being stale

	followers []*job // of the same call, that share its request
}

func (j *job) scheduled() bool { return !j.due.IsZero() }

// repeatsAfter decides whether a poll that was not recorded is made again at once.
// Another node's poll or an edit may have come first, which is no failure of the
// feed, and whoever asked for the poll has no next turn to wait for.
func (j *job) repeatsAfter(unsaved error) bool {
	return errors.Is(unsaved, model.ErrStale) && !j.scheduled() && j.repeats < maxRepeats
}

// runJob polls a job's feed and those of its followers.
func (p *Poller) runJob(ctx context.Context, j *job) {
	if lease.From(ctx).Await() != nil {
		return
	}
	reports := p.lockFeeds(j)
	if len(reports) == 0 {
		return
	}
	defer j.call.polls.Done()

	for _, r := range reports {
		r.start(wallClock(), p.settings.Load().PublicURL != "")
	}
	for rest := reports; len(rest) > 0; {
		var followers []*report
		followers, rest = splitFollowers(rest)
		p.poll(ctx, followers)
	}
	for _, r := range reports {
		p.finish(ctx, r)
	}
	p.unlockFeeds(reports)
	for _, r := range reports {
		if j.call.results != nil && r.Outcome != "" {
			j.call.results <- r.Result
		}
	}
}

// finish logs a poll and reports its result. A poll that was abandoned, or is made
// again, gets no outcome.
func (p *Poller) finish(ctx context.Context, r *report) {
	if r.unsaved != nil { // What the poll found does not count.
		r.status, r.Result = *r.before, Result{FeedID: r.FeedID, Name: r.Name, Lag: r.Lag}
	}
	switch {
	case r.unsaved == nil:
		r.log(p.log())
	case ctx.Err() != nil:
		return
	case r.job.repeatsAfter(r.unsaved):
		r.retry = p.recoverFrom(r.unsaved, r)
		r.job.repeats++
		r.again = true
		return
	default:
		r.Outcome, r.Err = Failed, r.unsaved
		r.retry = p.recoverFrom(r.unsaved, r)
	}
	if r.poll.Disable != "" {
		p.reread(r.feed.ID) // or the feed would be on the agenda until Run hears from the store
	}
	if onPoll := p.settings.Load().OnPoll; onPoll != nil {
		onPoll(r.Result)
	}
}

// recoverFrom deals with a poll that was not recorded. It brings the report's status
// up to date, and says whether to repeat the poll soon rather than at the feed's next turn.
func (p *Poller) recoverFrom(err error, r *report) (retry bool) {
	switch {
	case errors.Is(err, model.ErrStale):
		synced := p.reread(r.feed.ID)
		current, err := p.store.Feed(r.feed.ID)
		if err == nil {
			overtaken := current.Status.Revision != r.before.Revision // by a poll that may have seen an older document
			r.status = current.Status
			return overtaken || !synced
		}
	case errors.Is(err, model.ErrNotFound):
	case httpfail.IsShortage(err):
		p.shortageLog.Do(func() { p.log().Error("polls are put off, and repeated until they can be made", "error", err) })
	case !p.storeFailing.Swap(true):
		p.log().Error("polls cannot be saved; they are repeated until they can", "feed", r.feed.Name, "error", errors.Unwrap(err))
	}
	return true
}

// lockFeeds locks the feeds of a job and of its followers, and returns a report for
// each that it could. If there are any, the caller must call polls.Done.
func (p *Poller) lockFeeds(leader *job) (reports []*report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range append([]*job{leader}, leader.followers...) {
		if r := p.lockFeed(j); r != nil {
			reports = append(reports, r)
		}
	}
	leader.followers = nil // if it is submitted again, they must not come with it
	if len(reports) > 0 {
		leader.call.polls.Add(1)
	}
	return reports
}

// lockFeed makes j the one poll of its feed. It returns nil if j is no longer
// wanted, or has to wait for another poll of the feed to end. It needs mu.
func (p *Poller) lockFeed(j *job) *report {
	f := p.feeds[j.feedID]
	if j.call.ctx.Err() != nil || j.scheduled() && (f == nil || f.queued != j) {
		return nil
	}
	var r *report
	if f != nil {
		r = newReport(f, j)
	}
	switch {
	case f == nil, j.activeOnly && !r.feed.Active():
		j.call.results <- Result{FeedID: j.feedID, Outcome: Failed, Err: model.ErrNotFound}
	case f.polling:
		f.waiting = append(f.waiting, j)
	case j.pushed && !j.scheduled() && p.putOffPush(f):
		j.call.results <- Result{FeedID: j.feedID, Outcome: Held, Err: errPushPutOff}
	default:
		f.polling, f.queued, f.pushed = true, nil, false
		p.unlist(f)
		r.isOwned = p.owned[f.slot] != nil
		return r
	}
	return nil
}

// unlockFeeds ends the polls of the reports' feeds.
func (p *Poller) unlockFeeds(reports []*report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := wallClock() // one time for all, so that followers stay together
	var waiting []*job
	for _, r := range reports {
		f := r.locked
		info := r.leaveStatus()
		f.polling = false
		if r.retry {
			f.retries++
		} else {
			f.retries = 0
		}
		p.plan(f, info, now)
		if r.again {
			waiting = append(waiting, r.job)
		}
		waiting = append(waiting, f.waiting...)
		f.waiting = nil
	}
	p.submit(waiting, true)
}

// leaveStatus gives the feed the status that its poll has left, and returns the feed. It needs mu.
func (r *report) leaveStatus() *model.FeedInfo {
	f, info := r.locked, r.found
	if f.info == r.foundCompact && r.onlyTime {
		info.Status.LastPollAt = r.now
		f.info = f.info.polledAt(r.now)
		return info
	}
	info = f.info.expand()                         // It may have been edited meanwhile,
	if r.status.Revision >= info.Status.Revision { // or polled by another process.
		info.Status = r.status
	}
	f.info = compact(info)
	return info
}
