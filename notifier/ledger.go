package notifier

import (
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// gatherFor is how long a result may wait for those of the requests in flight.
// A commit writes much the same pages for one result as for fifty.
const gatherFor = 10 * time.Millisecond

// A ledger is what a lane knows and the store does not know yet. A delivery
// stays busy until its result is on disk, so a failing disk never causes a resend.
type ledger struct {
	gathered   []store.Result   // to be given to the store together
	gatherEnds <-chan time.Time // nil unless they are waiting for more
	committing []commit         // given to the store, oldest first
	refused    []store.Result   // to be given again

	squaring    bool          // nothing starts until the store knows everything
	releaseOwed bool          // all that waits for a retry is to become due
	recovery    *store.Result // the success that ended an outage, kept back until that release

	backoff time.Duration // zero while the store works
	retryAt time.Time
	lastTry bool // a lane that is leaving has given its refused results once more
}

type commit struct {
	result store.Result
	done   <-chan error
}

// save readies r for the store, with the lane's present state. The stored lane
// stays down until the release is done, so after a crash in between it probes,
// recovers and releases again.
func (l *lane) save(r store.Result) {
	r.Lane = nil
	if !l.releaseOwed {
		r.Lane = new(l.state)
	}
	l.gathered = append(l.gathered, r)
}

// gather hands the results over, unless several more are on their way. Waiting
// makes a crash repeat more, so a lane that sends one at a time never does.
func (l *lane) gather() {
	switch {
	case len(l.gathered) == 0:
	case l.inFlight <= 1, len(l.gathered) >= l.inFlight*unsavedPerSlot/2:
		l.handOver()
	case l.gatherEnds == nil:
		l.gatherEnds = time.After(gatherFor)
	}
}

func (l *lane) handOver() {
	for _, r := range l.gathered {
		l.committing = append(l.committing, commit{r, l.d.finish(r)})
	}
	l.gathered, l.gatherEnds = nil, nil
}

func (l *lane) oweRelease() { l.releaseOwed, l.squaring = true, true }

// nextCommit returns the channel that tells of the oldest result, or nil.
func (l *lane) nextCommit() <-chan error {
	if len(l.committing) == 0 {
		return nil
	}
	return l.committing[0].done
}

// committed takes what came from nextCommit.
func (l *lane) committed(err error) {
	r := l.committing[0].result
	if l.committing = l.committing[1:]; len(l.committing) == 0 {
		l.committing = nil
	}
	if err != nil {
		if len(l.refused) == 0 {
			l.storeFailed(fmt.Errorf("saving the result of an attempt: %w", err))
		}
		l.refused, l.squaring = append(l.refused, r), true
		return
	}
	delete(l.busy, r.ID.Event)
	if l.backoff != 0 && len(l.refused) == 0 {
		l.backoff = 0
		l.logger().Info("the store works again")
	}
	if onAttempt := l.d.settings.Load().OnAttempt; onAttempt != nil {
		onAttempt(r)
	}
}

// squareUp takes the next step towards a store that knows all that the lane
// does, and reports whether that was the last.
func (l *lane) squareUp() (done bool, err error) {
	if l.inFlight > 0 || len(l.gathered) > 0 || len(l.committing) > 0 {
		return false, nil
	}
	if len(l.refused) > 0 {
		l.saveRefused()
		if len(l.gathered) > 0 {
			return false, nil
		}
	}
	if l.releaseOwed && !l.leaving() {
		err := l.d.release(l.d.ctx, l.id)
		if err != nil && !l.leaving() {
			return false, fmt.Errorf("making the queue due: %w", err)
		}
		l.releaseOwed = err != nil
	}
	if r := l.recovery; r != nil {
		l.recovery = nil
		l.save(*r)
		return false, nil
	}
	// A result may have disabled the webhook, and the signal may be on its way.
	l.squaring, l.stale = false, true
	return true, nil
}

// saveRefused gives the refused results to the store again. A lane that is
// leaving does so once, and then drops them: their deliveries are still pending.
func (l *lane) saveRefused() {
	refused := l.refused
	l.refused = nil
	if l.lastTry {
		l.logger().Error("results could not be saved, so their deliveries will be sent again", "count", len(refused))
		for _, r := range refused {
			delete(l.busy, r.ID.Event)
		}
		return
	}
	l.lastTry = l.leaving()
	for _, r := range refused {
		l.save(r)
	}
}

// storeFailed makes the lane wait, or in a Drain makes it leave.
func (l *lane) storeFailed(err error) {
	if l.backoff == 0 {
		l.logger().Error("deliveries wait until the store works again", "error", err)
	}
	l.backoff = backOff(l.backoff)
	l.retryAt = time.Now().Add(l.backoff)
	if l.d.draining {
		l.d.fail(err)
		l.givenUp = true
	}
}
