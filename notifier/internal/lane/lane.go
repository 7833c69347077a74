package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// unsavedPerSlot, times the concurrency, bounds what a crash can make a lane send again.
const unsavedPerSlot = 32

// A lane sends the deliveries of one webhook. Its caller's loop calls step and
// await in turn, from one goroutine at a time.
type lane struct {
	env  *Env
	id   int64
	wake chan struct{} // ends an await early

	state  state
	target *send.Target // nil until the webhook is first read
	stale  bool         // the webhook must be read again

	gathering gathering

	receiver    model.Lane // its condition; newer than the stored one while results are unsaved
	lastAttempt time.Time

	// busy has the deliveries that are in flight or unsaved. The store still
	// lists them as due, so the lane skips them: a failing disk causes no resend.
	busy     map[int64]bool
	inFlight int // requests that have not been received from ended
	ended    chan attempt
	results  results
	memory   *turns.Claim // the memory that the next delivery waits for, or nil

	fault fault
	log   reporter
}

// A fault is a failure on this machine: of the store, or for lack of open files.
type fault struct {
	err     error // nil while all works
	backoff time.Duration
	until   time.Time
}

// A delay is how long until a lane may have more to do. The zero value means
// that it waits for a signal, a reply or a commit.
type delay struct {
	time.Duration
	forPace bool // the receiver works, and the lane only keeps to its rate
}

func newLane(env *Env, id int64) *lane {
	return &lane{
		env: env, id: id, wake: make(chan struct{}, 1), ended: make(chan attempt),
		busy: map[int64]bool{}, log: reporter{env: env, webhook: id},
	}
}

func (l *lane) handle(in input) { l.state = transition(l.state, in) }

func (l *lane) ending() bool { return l.state == stopping || l.state == stopped }

// idle reports whether the lane has nothing under way, and so needs no goroutine.
func (l *lane) idle() bool { return len(l.busy) == 0 && l.memory == nil }

// interrupt ends the present or the next await. Any goroutine may call it.
func (l *lane) interrupt() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// step does all that can be done now. It leaves out the deliveries in skip.
func (l *lane) step(ctx context.Context, skip map[int64]bool) delay {
	for {
		if ctx.Err() != nil {
			l.handle(stop)
		}
		if l.state != sending && l.memory != nil {
			l.memory.Release()
			l.memory = nil
		}
		if left := time.Until(l.fault.until); left > 0 && !l.ending() {
			return delay{Duration: left}
		}
		before := l.state
		next, err := l.act(ctx, skip)
		switch {
		case err != nil && ctx.Err() == nil:
			l.noteFault(err)
		case err == nil && l.state == before:
			return next
		}
	}
}

// act does the work of the present state, and may move on to another.
func (l *lane) act(ctx context.Context, skip map[int64]bool) (delay, error) {
	if l.state == loading || l.stale && !l.ending() {
		before := l.state
		if err := l.load(); err != nil || l.state != before {
			return delay{}, err
		}
	}
	switch l.state {
	case sending:
		return l.startDue(ctx, skip)
	case flushing, recovering, stopping:
		l.flush(ctx)
	case requeuing:
		if err := l.env.Store.Release(ctx, l.id); err != nil {
			return delay{}, fmt.Errorf("making the queue due: %w", err)
		}
		l.saveRecovery()
		l.handle(requeued)
	}
	return delay{}, nil
}

// load reads the webhook.
func (l *lane) load() error {
	info, err := l.env.Store.Webhook(l.id)
	if errors.Is(err, model.ErrNotFound) {
		l.handle(stop)
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the webhook: %w", err)
	}
	switch old := l.target; {
	case old == nil:
		l.receiver, l.lastAttempt = info.Health.Lane, info.Health.LastAttemptedAt
		l.gathering.begin(info, time.Now())
	case old.Webhook.URL != info.URL:
		l.receiver = model.Lane{}
		l.handle(recovered)
	case !old.Webhook.Active() && info.Active():
		l.handle(recovered)
	}
	if info.Active() {
		l.handle(foundActive)
	} else {
		l.handle(foundInactive)
	}
	l.target, l.stale = send.NewTarget(info.Webhook), false
	l.log.name = info.Name
	l.gathering.configure(info)
	return nil
}

// startDue starts as many requests as the lane may.
func (l *lane) startDue(ctx context.Context, skip map[int64]bool) (delay, error) {
	if l.memory != nil && l.memory.Held() == 0 {
		return delay{}, nil
	}
	owner := l.target.Webhook.UserID
	memory := cmp.Or(l.memory, l.env.memory.For(owner))
	l.memory = nil
	defer func() {
		if memory != l.memory {
			memory.Release()
		}
	}()

	slots := max(l.target.Webhook.Concurrency, 1)
	for ctx.Err() == nil && l.inFlight < slots && len(l.busy) < unsavedPerSlot*slots {
		if err := l.reviewDueTimes(time.Now()); err != nil {
			return delay{}, fmt.Errorf("looking over the entries that wait: %w", err)
		}
		now := time.Now()
		if left := holdLeft(l.receiver, now); left > 0 {
			// A pause that came with a success is not counted in Holds.
			return delay{left, l.receiver.Holds == 0}, nil
		}
		next, wait, err := l.nextRequest(ctx, now, skip)
		if err != nil {
			return delay{}, fmt.Errorf("reading the queue: %w", err)
		}
		if len(next.job.Events) == 0 {
			return delay{Duration: wait}, nil
		}
		next.crashDoubt = l.gathering.crashDoubt(next.job)
		if next.probe && isEntry(next.job.Events[0]) && l.gathering.opens(next.job, now).After(now) {
			return delay{Duration: min(wait, probeInterval)}, nil
		}
		ready, err := l.prepare(next, now)
		if err != nil && !errors.Is(err, model.ErrStale) {
			return delay{}, fmt.Errorf("preparing a delivery: %w", err)
		}
		if !ready {
			continue
		}
		if (next.mayEdit() || next.mayBeInDoubt()) && len(l.busy) > 0 {
			// Earlier messages are looked up in the store, which must have every result first.
			break
		}

		if size := int64(format.Size(next.job.Events)); size > smallRequest && size > memory.Held() {
			memory.Release()
			if !memory.Ask(size, l.interrupt) {
				l.memory = memory // The events are dropped, and read again when there is room.
				break
			}
		}

		if wait := l.env.paces.take(l.target, now); wait > 0 {
			return delay{wait, true}, nil
		}
		if l.gathering.mayHaveBeenSent(next.job.Delivery) {
			l.gathering.maybeSentLeft--
		}
		l.gathering.countRequest(next, time.Now())
		next.memory = memory
		memory = l.env.memory.For(owner)
		l.start(ctx, next)
	}
	return delay{}, nil
}

// nextRequest returns the oldest due delivery, or a probe. Without either it
// returns how long until there may be one, or zero if the queue is empty.
func (l *lane) nextRequest(ctx context.Context, now time.Time, skip map[int64]bool) (request, time.Duration, error) {
	reading := l.env.reading.For(l.target.Webhook.UserID)
	defer reading.Release()
	if err := reading.Wait(ctx, 1); err != nil {
		return request{}, 0, err
	}
	taken := func(event int64) bool { return l.busy[event] || skip[event] }
	job, due, err := l.env.Store.NextDue(l.id, now, taken)
	if err != nil || len(job.Events) > 0 || due.IsZero() {
		return request{target: l.target, job: job}, 0, err
	}
	wait := max(due.Sub(now), time.Millisecond)
	if !isDown(l.receiver) || len(l.busy) > 0 {
		return request{}, wait, nil
	}
	if untilProbe := probeLeft(l.lastAttempt, now); untilProbe > 0 {
		return request{}, min(wait, untilProbe), nil
	}
	job, err = l.env.Store.NextProbe(l.id, taken)
	return request{target: l.target, job: job, probe: true}, wait, err
}

// await waits for one thing to happen, or for wait if that is not zero. If an
// attempt ended, it returns the judgement.
func (l *lane) await(ctx context.Context, wait time.Duration) *judgement {
	var timeout <-chan time.Time
	if wait > 0 {
		timeout = time.After(min(wait, LongestSleep))
	}
	var cancelled <-chan struct{}
	if !l.ending() {
		cancelled = ctx.Done()
	}
	select {
	case a := <-l.ended:
		return l.finishAttempt(a)
	case <-l.results.batchDue:
		l.submitBatch()
	case err := <-l.results.nextCommit():
		l.committed(err)
	case <-l.wake:
	case <-timeout:
	case <-cancelled:
	}
	return nil
}

// A judgement is a judged attempt, with the receiver's condition before and after it.
type judgement struct {
	result
	timedOut      bool
	before, after model.Lane
	at            time.Time
}

// finishAttempt judges an attempt that has ended, and passes its result on to be saved.
func (l *lane) finishAttempt(a attempt) *judgement {
	l.inFlight--
	if a.Kind == send.Unsent {
		l.markDone(a.delivery.ID.Event)
		l.noteFault(errors.New(a.Attempt.Error))
		return nil
	}
	if len(a.Parts) > 1 {
		l.divide(a.delivery, a.Parts)
		return nil
	}
	a.outdated = a.url != l.target.Webhook.URL
	v := &judgement{result: result{url: a.url}, timedOut: a.TimedOut, before: l.receiver, at: time.Now()}
	v.Result, v.after = judge(a, v.before, policyOf(l.target, l.env.Settings().Retries), v.at)
	v.QueuedAt = a.delivery.QueuedAt
	l.receiver, l.lastAttempt = v.after, v.at

	switch {
	case isDown(v.before) && !isDown(v.after) && l.results.recovery == nil:
		l.results.recovery = &v.result
		l.handle(recovered)
		return v
	case v.Status == model.Pending && v.NextAttemptAt.Equal(a.delivery.NextAttemptAt):
		l.handle(stillDue)
	}
	l.save(v.result)
	return v
}

// noteFault makes the lane wait, longer each time until a result is saved.
// Faults of requests that were in flight together count as one.
func (l *lane) noteFault(err error) {
	if l.fault.err == nil {
		l.log.logger().Error("deliveries wait for a fault on this machine to pass", "error", err)
	}
	if now := time.Now(); !now.Before(l.fault.until) {
		backoff := BackOff(l.fault.backoff)
		l.fault = fault{err, backoff, now.Add(backoff)}
	}
	l.handle(faulted)
}
