package lane

import (
	"context"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// longestHold is how long a result waits for those of other requests in flight.
// A commit writes much the same pages for one result as for fifty.
const longestHold = 10 * time.Millisecond

// results are those that a lane has and the store has not. The store's writer
// commits those of all lanes in groups.
type results struct {
	epoch int64 // of the lease that they are saved under

	held     []result         // not yet given to the store
	holdEnds <-chan time.Time // nil if none is held

	committing []commit // given to the store, oldest first
	refused    []result // to be given again
	lastTry    bool     // a stopping lane has given the refused ones again

	// recovery is the success that ended an outage. It is saved only once the
	// queue is due, and until then the stored lane stays down. After a crash in
	// between, the lane probes, recovers and requeues again.
	recovery *result
}

type result struct {
	model.Result
	url string // where the attempt went
}

type commit struct {
	result result
	done   <-chan error
}

// nextCommit returns the channel that tells of the oldest result, or nil.
func (rs *results) nextCommit() <-chan error {
	if len(rs.committing) == 0 {
		return nil
	}
	return rs.committing[0].done
}

// save gives r to the store, with the receiver's present condition. Holding it
// makes a crash repeat more, so a lane that sends one at a time never does.
func (l *lane) save(r result) {
	r.Lane, r.Epoch = nil, l.results.epoch
	if l.results.recovery == nil && r.url == l.target.Webhook.URL {
		r.Lane = new(l.receiver)
	}
	rs := &l.results
	rs.held = append(rs.held, r)
	if len(rs.held) >= l.senders.inFlight*unsavedPerSlot/2 {
		l.submitHeld()
	} else if rs.holdEnds == nil {
		rs.holdEnds = time.After(longestHold)
	}
}

func (l *lane) submitHeld() {
	rs := &l.results
	for _, r := range rs.held {
		// Only now, or it could replace the newer tally of a gathering.
		r.Tally = new(l.gathering.counted.stored())
		rs.committing = append(rs.committing, commit{r, l.env.Store.SaveResult(r.url, r.Result)})
	}
	rs.held, rs.holdEnds = nil, nil
}

func (l *lane) saveRecovery() {
	if r := l.results.recovery; r != nil {
		l.results.recovery = nil
		l.save(*r)
	}
}

// committed takes what came from nextCommit.
func (l *lane) committed(err error) {
	rs := &l.results
	r := rs.committing[0].result
	rs.committing = rs.committing[1:]
	if len(rs.committing) == 0 {
		rs.committing = nil // An idle lane keeps no array.
	}
	if err != nil {
		rs.refused = append(rs.refused, r)
		l.noteFault(fmt.Errorf("saving the result of an attempt: %w", err))
		return
	}
	delete(l.busy, r.ID.Event)
	if l.fault.err != nil && len(rs.refused) == 0 && l.state != stopping {
		l.fault = fault{}
		l.log.logger().Info("the fault has passed; deliveries go on")
	}
	if onAttempt := l.env.Settings().OnAttempt; onAttempt != nil {
		onAttempt(r.Result)
	}
}

// flush takes the next step towards a store that has all of the lane's results.
func (l *lane) flush(ctx context.Context) {
	rs := &l.results
	l.submitHeld()
	if l.senders.inFlight > 0 || len(rs.committing) > 0 {
		return
	}
	refused := rs.refused
	rs.refused = nil
	if l.state == stopping {
		if rs.lastTry {
			l.abandon(refused)
			l.handle(flushed)
			return
		}
		rs.lastTry = true
		if rs.recovery != nil {
			refused = append(refused, *rs.recovery)
			l.requeueLast(ctx)
		}
	}
	for _, r := range refused {
		l.save(r)
	}
	if len(refused) == 0 {
		l.handle(flushed)
	}
}

// requeueLast makes the queue due as the lane stops, if that is quickly done.
// Otherwise recovery stays set, so that no result marks the receiver as up.
func (l *lane) requeueLast(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if l.env.Store.Release(ctx, l.id) == nil {
		l.results.recovery = nil
	}
}

// abandon drops results. Their deliveries are still pending in the store.
func (l *lane) abandon(unsaved []result) {
	if len(unsaved) > 0 {
		l.log.logger().Error("results could not be saved, so their deliveries will be sent again", "count", len(unsaved))
	}
	clear(l.busy)
}
