package lane

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// batchWindow is how long a result waits for those of other requests in flight.
// The store's writer commits at once whatever it has, and a commit writes about
// as much for one result as for fifty. With eight requests in flight, the wait
// saves five commits in six and a third of the CPU time; see BenchmarkBacklog.
const batchWindow = 10 * time.Millisecond

// results are a lane's results that are not yet on disk.
type results struct {
	epoch int64 // of the lease that they are saved under

	batch    []result         // not yet given to the store
	batchDue <-chan time.Time // nil while batch is empty

	committing []commit // given to the store, oldest first
	refused    []result // by the store, and to be saved again
	lastTry    bool     // a stopping lane has tried the refused ones once more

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

// save adds r to the batch, with the receiver's present condition. The batch is
// submitted at once if no request is in flight, as is always so at concurrency 1,
// and otherwise before the limit on unsaved results would stop the lane.
func (l *lane) save(r result) {
	r.Lane, r.Epoch = nil, l.results.epoch
	if l.results.recovery == nil && r.url == l.target.Webhook.URL {
		r.Lane = new(l.receiver)
	}
	rs := &l.results
	rs.batch = append(rs.batch, r)
	if len(rs.batch) >= l.inFlight*unsavedPerSlot/2 {
		l.submitBatch()
	} else if rs.batchDue == nil {
		rs.batchDue = time.After(batchWindow)
	}
}

func (l *lane) submitBatch() {
	rs := &l.results
	for _, r := range rs.batch {
		// This is read only now, since an older value could overwrite what saveGathering has saved meanwhile.
		r.Tally = new(l.gathering.recent.stored())
		rs.committing = append(rs.committing, commit{r, l.env.Store.SaveResult(r.url, r.Result)})
	}
	rs.batch, rs.batchDue = nil, nil
}

func (l *lane) saveRecovery() {
	if r := l.results.recovery; r != nil {
		l.results.recovery = nil
		l.save(*r)
	}
}

// committed handles the outcome of the oldest commit, as received from nextCommit.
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
	l.markDone(r.ID.Event)
	if l.fault.err != nil && len(rs.refused) == 0 && l.state != stopping {
		l.fault = fault{}
		l.log.logger().Info("the fault has passed; deliveries go on")
	}
	if onAttempt := l.env.Settings().OnAttempt; onAttempt != nil {
		onAttempt(r.Result)
	}
}

// flush submits all unsaved results, and ends the state once none is left. It does
// not wait. A stopping lane tries refused results once more, and then drops them.
func (l *lane) flush(ctx context.Context) {
	rs := &l.results
	l.submitBatch()
	if l.inFlight > 0 || len(rs.committing) > 0 {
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

// requeueLast makes the queue due as the lane stops, if that takes under a second.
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
	l.markDone(slices.Collect(maps.Keys(l.busy))...)
}
