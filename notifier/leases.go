package notifier

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
)

// ownedLanes are the lanes that this node runs: a group for each slot, or nil where another node has it.
type ownedLanes []atomic.Pointer[lane.Group]

// Wake is [lane.Group.Wake], if this node runs the webhook's lane.
func (o ownedLanes) Wake(webhookID int64, why lane.Signal) {
	if g := o[lease.SlotOf(uint64(webhookID), len(o))].Load(); g != nil {
		g.Wake(webhookID, why)
	}
}

// startLanes runs the lanes of newly taken slots that have something pending. Each slot is
// given back only when its requests have ended and their results are saved.
func (n *Notifier) startLanes(ctx context.Context, env *lane.Env, lanes ownedLanes, taken []*lease.Lease) {
	for _, l := range taken {
		group := lane.NewGroup(l, env)
		lanes[l.Slot].Store(group)
		l.ReleaseAfter(func() {
			lanes[l.Slot].Store(nil)
			group.Close()
		})
	}
	for pause := time.Duration(0); ctx.Err() == nil; {
		waiting, err := n.store.WaitingWebhooks()
		if err == nil {
			for _, id := range waiting {
				lanes.Wake(id, lane.Queued)
			}
			return
		}
		if pause == 0 {
			n.log().Error("deliveries wait until the webhooks can be read", "error", err)
		}
		pause = lane.BackOff(pause)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// withLease runs work under the single lease of a kind. It does nothing if another node holds that.
func (n *Notifier) withLease(ctx context.Context, kind lease.Kind, work func(context.Context) error) error {
	borrowed, giveBack, err := lease.Borrow(ctx, n.leases, kind, n.log())
	if err != nil {
		return err
	}
	defer giveBack()
	if borrowed[0] == nil {
		return nil
	}
	return work(borrowed[0])
}
