package notifier

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/store"
)

const (
	// unsavedPerSlot, times the concurrency, bounds what a crash can make a lane send again.
	unsavedPerSlot = 32

	// drainFailures is how many deliveries a Drain leaves pending before it
	// leaves the lane, since every claim has to step over them all.
	drainFailures = 5000
)

// A lane sends the deliveries of one webhook. It has a goroutine only while
// requests or results are outstanding; otherwise it waits for a signal.
type lane struct {
	d  *dispatcher
	id int64

	// Guarded by d.mu.
	signals signal
	isAwake bool
	alarm   *time.Timer

	poke chan struct{} // signals have come

	// The rest belongs to the lane's goroutine.
	target  *target // nil until it is first read
	stale   bool    // the target must be read again
	removed bool
	pace    *rate.Limiter

	state       store.Lane // ahead of the stored one by the unsaved results
	lastAttempt time.Time
	pacing      bool // the hold is short and came with a success, so even a Drain waits for it

	busy    map[int64]bool // deliveries in flight or unsaved, which the store still takes for due
	tried   map[int64]bool // deliveries that a Drain has tried and left pending
	givenUp bool           // by a Drain

	digest digest

	senders
	ledger
}

func newLane(d *dispatcher, id int64) *lane {
	return &lane{
		d: d, id: id, stale: true,
		poke: make(chan struct{}, 1),
		busy: map[int64]bool{}, tried: map[int64]bool{},
	}
}

func (l *lane) stopAlarm() {
	if l.alarm != nil {
		l.alarm.Stop()
	}
}

func (l *lane) run() {
	stop := l.d.ctx.Done()
	for {
		wait := min(l.step(), longestSleep)
		if len(l.busy) == 0 && (wait == 0 || !l.d.draining) {
			l.dismiss()
			l.reportUnlogged()
			if l.d.park(l, wait) {
				return
			}
			continue
		}
		l.gather()
		var timeout <-chan time.Time
		if wait > 0 {
			timeout = time.After(wait)
		}
		select {
		case o := <-l.outcomes:
			l.settle(o)
		case <-l.gatherEnds:
			l.handOver()
		case err := <-l.nextCommit():
			l.committed(err)
		case <-l.poke:
		case <-timeout:
		case <-stop:
			stop = nil
		}
	}
}

// step does all that can be done now. It returns how long until there may be
// more, or zero if only a signal, a reply or a commit can bring that.
func (l *lane) step() time.Duration {
	signals := l.d.takeSignals(l)
	l.stale = l.stale || signals&edited != 0
	if signals&answered != 0 {
		l.state = up(l.state)
	}
	if !l.leaving() && time.Now().Before(l.retryAt) {
		return max(time.Until(l.retryAt), 1)
	}
	wait, err := l.advance()
	if err != nil {
		l.storeFailed(err)
		if !l.leaving() {
			return l.backoff
		}
	}
	return wait
}

func (l *lane) advance() (time.Duration, error) {
	for {
		if err := l.refresh(); err != nil {
			return 0, err
		}
		if !l.squaring {
			return l.startDue()
		}
		if done, err := l.squareUp(); !done {
			return 0, err
		}
	}
}

// leaving reports whether the lane is only seeing out what it has begun.
func (l *lane) leaving() bool {
	return l.givenUp || l.removed || l.d.ctx.Err() != nil
}

// refresh reads the webhook if it has changed. A new URL or a resumption may
// have mended it, so what waits for a retry then waits no longer.
func (l *lane) refresh() error {
	if !l.stale || l.leaving() {
		return nil
	}
	info, err := l.d.store.Webhook(l.id)
	if errors.Is(err, store.ErrNotFound) {
		l.removed = true
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the webhook: %w", err)
	}
	switch old := l.target; {
	case old == nil:
		l.state, l.lastAttempt = info.Health.Lane, info.Health.LastAttemptedAt
	case old.URL != info.URL:
		l.state = store.Lane{}
		l.oweRelease()
	case !old.Active() && info.Active():
		l.oweRelease()
	}
	l.target, l.stale = newTarget(info.Webhook), false

	// A new limiter is full, so an edit alone must not bring one.
	if pace := l.target.format.limiter(info.Webhook); pace == nil || l.pace == nil || pace.Limit() != l.pace.Limit() {
		l.pace = pace
	}
	return nil
}

// startDue starts as many requests as the lane may, and returns as step does.
func (l *lane) startDue() (time.Duration, error) {
	for !l.leaving() && l.target.Active() {
		slots := max(l.target.Concurrency, 1)
		if l.inFlight >= slots || len(l.busy) >= unsavedPerSlot*slots {
			break
		}
		now := time.Now()
		job, probe, wait, err := l.claim(now)
		if err != nil {
			return 0, fmt.Errorf("reading the queue: %w", err)
		}
		if len(job.Events) == 0 {
			if l.d.draining && (!l.pacing || holdLeft(l.state, now) == 0) {
				break
			}
			return wait, nil
		}
		if len(job.Events) > l.target.format.batch {
			if err := l.d.store.Unbatch(job.ID); err != nil {
				return 0, fmt.Errorf("dividing a batch for the webhook's new format: %w", err)
			}
			continue
		}
		if l.pace != nil {
			turn := l.pace.ReserveN(now, 1)
			if wait := turn.DelayFrom(now); wait > 0 {
				turn.CancelAt(now)
				return wait, nil
			}
		}
		l.busy[job.ID.Event] = true
		l.start(l.d.Notifier, order{l.target, job, probe})
	}
	return 0, nil
}

// claim returns the next job. Without one it returns how long until there may
// be one, or zero if the queue is empty.
func (l *lane) claim(now time.Time) (job store.Job, probe bool, wait time.Duration, err error) {
	if wait = holdLeft(l.state, now); wait > 0 {
		return job, false, wait, nil
	}
	skip := func(event int64) bool { return l.busy[event] || l.tried[event] }
	job, next, err := l.d.store.Claim(l.id, now, skip)
	if err != nil || len(job.Events) > 0 || next.IsZero() {
		return job, false, 0, err
	}
	wait = max(next.Sub(now), time.Millisecond)
	if l.state.DownSince.IsZero() || len(l.busy) > 0 {
		return job, false, wait, nil
	}
	if untilProbe := probeLeft(l.lastAttempt, now); untilProbe > 0 {
		return job, false, min(wait, untilProbe), nil
	}
	job, err = l.d.store.ClaimProbe(l.id, skip)
	return job, true, wait, err
}

// settle judges an outcome, and has the result saved.
func (l *lane) settle(o outcome) {
	l.inFlight--
	now := time.Now()
	l.lastAttempt = now
	o.outdated = o.url != l.target.URL

	before := l.state
	var r store.Result
	r, l.state = judge(o, before, l.target.policy(l.d.settings.Load().Retries), now)
	l.pacing = r.Status == store.Success && l.state.Holds == 0 && holdLeft(l.state, now) <= longestSleep
	l.report(r, before, now)

	wasDown, isDown := !before.DownSince.IsZero(), !l.state.DownSince.IsZero()
	if l.d.draining {
		l.d.count(r.Attempt)
		if r.Status == store.Pending {
			l.tried[r.ID.Event] = true
		}
		l.givenUp = l.givenUp || isDown && o.timedOut || len(l.tried) >= drainFailures
	}
	if wasDown && !isDown && l.recovery == nil {
		l.recovery = &r
		l.oweRelease()
		return
	}
	// The store must show that the webhook is disabled, or that this delivery
	// has kept its place, before the lane asks it what comes next.
	l.squaring = l.squaring || r.Status == store.Pending && !r.Spent
	l.save(r)
}
