package lane

import (
	"cmp"
	"context"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxLeftPending is how many deliveries a drain leaves pending before it gives
// up on their lane, since each read of the queue has to skip them all.
const maxLeftPending = 5000

// A Drainer tries each delivery that is due once, however often it is called.
type Drainer struct {
	env    *Env
	leases []*lease.Lease // by slot; nil where another node has it
	drains map[int64]*drain
}

// A drain is a lane, with what it has tried so far.
type drain struct {
	lane              *lane
	leftPending       map[int64]bool
	succeeded, failed int
	err               error
}

// NewDrainer returns a drainer that has tried nothing. It runs the lanes of the
// slots that have a lease, each until that ends.
func NewDrainer(env *Env, leases []*lease.Lease) *Drainer {
	return &Drainer{env: env, leases: leases, drains: map[int64]*drain{}}
}

// Drain runs the webhooks' lanes side by side until nothing more is due. An
// error is a fault on this machine, never a receiver's.
func (d *Drainer) Drain(webhookIDs []int64) (err error) {
	var running sync.WaitGroup
	for _, id := range webhookIDs {
		held := d.leases[lease.SlotOf(uint64(id), len(d.leases))]
		if held == nil {
			continue
		}
		if d.drains[id] == nil {
			d.drains[id] = &drain{lane: newLane(d.env, id), leftPending: map[int64]bool{}}
		}
		one := d.drains[id]
		running.Go(func() { one.run(held) })
	}
	running.Wait()
	for _, one := range d.drains {
		err = cmp.Or(err, one.err)
	}
	return err
}

// Attempts counts the attempts so far.
func (d *Drainer) Attempts() (succeeded, failed int) {
	for _, one := range d.drains {
		succeeded += one.succeeded
		failed += one.failed
	}
	return succeeded, failed
}

// run waits for a service's pace, but never for a retry, a long pause or a fault.
func (d *drain) run(ctx context.Context) {
	l := d.lane
	l.results.epoch = lease.From(ctx).Epoch()
	defer l.log.countUnlogged()
	l.stale = true
	for {
		next := l.step(ctx, d.leftPending)
		if l.fault.err != nil && d.err == nil {
			d.err = l.fault.err
			l.handle(stop)
			continue
		}
		if !next.forPace || next.Duration > LongestSleep {
			next = delay{}
		}
		if l.idle() && next.Duration == 0 {
			return
		}
		if v := l.await(ctx, next.Duration); v != nil {
			l.log.report(v, false)
			d.note(v)
		}
	}
}

func (d *drain) note(v *judgement) {
	if v.Attempt.Status == model.Success {
		d.succeeded++
	} else {
		d.failed++
	}
	if v.Status == model.Pending {
		d.leftPending[v.ID.Event] = true
	}
	if isDown(v.after) && v.timedOut || len(d.leftPending) >= maxLeftPending {
		d.lane.handle(stop)
	}
}
