package lease

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// checkEvery is how soon a free slot, or a new member, is noticed.
	checkEvery = time.Second

	// hurryFor is how long a node checks ten times as often, once it has started or
	// is short of its share. Nodes that start together then settle before they have read much.
	hurryFor = 3 * time.Second

	// releaseDelay lets slots that are released together be given back together.
	releaseDelay = 20 * time.Millisecond

	tableTimeout = 5 * time.Second
)

// Keep holds this node's share of a kind of work until ctx ends, and returns when
// all its leases are released. It gives the leases that it takes together to
// start, on a new goroutine, which must call [Lease.ReleaseAfter] on each.
func Keep(ctx context.Context, table Table, kind Kind, log *slog.Logger, start func(taken []*Lease)) {
	if table == nil {
		released := make(chan struct{})
		l := newLease(ctx)
		defer l.stop()
		l.release = func() { close(released) }
		start([]*Lease{l})
		<-released
		return
	}
	newKeeper(ctx, table, kind, log, start).run()
}

// KeepOne is [Keep] for a kind with one slot. It runs work whenever this node has that.
func KeepOne(ctx context.Context, table Table, kind Kind, log *slog.Logger, work func(context.Context)) {
	Keep(ctx, table, kind, log, func(taken []*Lease) {
		work(taken[0])
		taken[0].ReleaseAfter(func() {})
	})
}

// Borrow takes the slots that are free, without asking for a share, and keeps them
// until giveBack is called. It returns a lease for each slot, nil where another node has it.
func Borrow(ctx context.Context, table Table, kind Kind, log *slog.Logger) (bySlot []*Lease, giveBack func(), err error) {
	if table == nil {
		l := newLease(ctx)
		return []*Lease{l}, l.stop, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	k := newKeeper(ctx, table, kind, log, releaseAll) // It wants no slots but those that it takes here.
	k.borrows = true
	taken, err := k.renew(kind.Slots())
	if err != nil {
		cancel()
		return nil, nil, err
	}
	bySlot = make([]*Lease, kind.Slots())
	for _, l := range taken {
		bySlot[l.Slot] = l
	}
	var running sync.WaitGroup
	running.Go(k.run)
	return bySlot, func() {
		cancel()
		releaseAll(taken)
		running.Wait()
	}, nil
}

func releaseAll(leases []*Lease) {
	for _, l := range leases {
		l.release()
	}
}

// A keeper takes, renews and gives back one kind of lease, from one goroutine.
type keeper struct {
	ctx     context.Context
	table   Table
	kind    Kind
	log     *slog.Logger
	start   func([]*Lease)
	borrows bool // it asks for no share

	session    *session
	term       time.Duration
	renewedAt  time.Time // zero if the next round must renew
	isMember   bool      // as the table was last told
	failing    bool
	isShort    bool // of its share, at the last census
	hurryUntil time.Time

	held     map[int]*Lease // by slot, until they are released
	releases chan *Lease    // buffered for every slot, so a release never blocks
	giveBack map[int]int64  // released, but still ours in the table
}

func newKeeper(ctx context.Context, table Table, kind Kind, log *slog.Logger, start func([]*Lease)) *keeper {
	return &keeper{
		ctx: ctx, table: table, kind: kind, log: log.With("work", string(kind)), start: start,
		held: map[int]*Lease{}, releases: make(chan *Lease, kind.Slots()), giveBack: map[int]int64{},
		hurryUntil: time.Now().Add(hurryFor),
	}
}

func (k *keeper) run() {
	for {
		// If the last round fails to give the slots back, their leases expire.
		isLast := k.ctx.Err() != nil && len(k.held) == 0
		k.report(k.round())
		if isLast {
			break
		}
		k.wait()
	}
	if k.session != nil {
		k.session.timer.Stop()
		k.session.expire()
	}
}

// wait returns when there may be something to do, and collects the released leases.
func (k *keeper) wait() {
	pause := checkEvery
	if k.term > 0 {
		pause = min(pause, k.term/3)
	}
	pause = max(pause, k.term/30) // Whoever sets a long term wants fewer queries.
	if k.wantsShare() && !k.failing && time.Now().Before(k.hurryUntil) {
		pause /= 10
	}

	// Once ctx has ended and the table has been told, or cannot be, only releases matter.
	var stopped <-chan struct{}
	if k.isMember && !k.failing || len(k.held) == 0 {
		stopped = k.ctx.Done()
	}
	select {
	case l := <-k.releases:
		k.collect(l)
	case <-stopped:
	case <-time.After(pause):
		return
	}
	time.Sleep(releaseDelay)
	for len(k.releases) > 0 {
		k.collect(<-k.releases)
	}
}

func (k *keeper) collect(l *Lease) {
	delete(k.held, l.Slot)
	k.giveBack[l.Slot] = l.epoch
}

func (k *keeper) wantsShare() bool { return !k.borrows && k.ctx.Err() == nil }

// round renews if that is due, and then takes or gives up slots to reach the node's share.
func (k *keeper) round() error {
	if time.Since(k.renewedAt) >= k.term/3 || len(k.giveBack) > 0 || k.isMember != k.wantsShare() {
		if err := k.renewAndStart(0); err != nil {
			return err
		}
	}
	if !k.wantsShare() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(k.ctx), tableTimeout)
	defer cancel()
	census, err := k.table.Census(ctx, k.kind)
	if err != nil {
		return err
	}
	var active []int
	for slot, l := range k.held {
		if l.Err() == nil {
			active = append(active, slot)
		}
	}
	take, surplus := balance(k.kind.Slots(), census, active)
	isShort := len(active)+take < share(k.kind.Slots(), census.Members, census.Place)
	if isShort && !k.isShort {
		k.hurryUntil = time.Now().Add(hurryFor)
	}
	k.isShort = isShort
	for _, slot := range surplus {
		k.held[slot].stop()
	}
	if take == 0 {
		return nil
	}
	return k.renewAndStart(take)
}

func (k *keeper) renewAndStart(take int) error {
	taken, err := k.renew(take)
	if len(taken) > 0 {
		k.log.Debug("took leases", "slots", len(taken))
		go k.start(taken)
	}
	return err
}

// renew returns the leases that are new. Among them are those of an earlier
// call whose reply was lost.
func (k *keeper) renew(take int) (taken []*Lease, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(k.ctx), tableTimeout)
	defer cancel()
	asked := time.Now()
	request := Request{Member: k.wantsShare(), GiveBack: k.giveBack, Take: take}
	holding, err := k.table.Renew(ctx, k.kind, request)
	if err != nil {
		k.renewedAt = time.Time{}
		return nil, err
	}
	k.term = holding.Term
	k.renewedAt = asked
	k.isMember = request.Member
	k.giveBack = map[int]int64{}

	for slot, l := range k.held {
		if holding.Epochs[slot] != l.epoch {
			l.session.expire() // The database's clock has jumped, or it has lost writes.
		}
	}
	if k.session == nil || !k.session.extend(asked, k.term) {
		if k.session != nil {
			k.log.Warn("this node's leases expired, so others may have taken over its work; it takes a new share")
		}
		k.session = newSession(k.ctx, asked, k.term)
	}
	for slot, epoch := range holding.Epochs {
		if k.held[slot] == nil {
			k.held[slot] = k.leaseOn(slot, epoch)
			taken = append(taken, k.held[slot])
		}
	}
	return taken, nil
}

func (k *keeper) leaseOn(slot int, epoch int64) *Lease {
	l := newLease(k.ctx)
	l.Slot = slot
	l.epoch = epoch
	l.session = k.session
	forget := context.AfterFunc(k.session.ctx, l.stop)
	l.release = func() {
		forget()
		l.stop()
		k.releases <- l
	}
	return l
}

// report logs the first of a series of failures, and the success that ends it.
func (k *keeper) report(err error) {
	switch {
	case err != nil && !k.failing:
		k.log.Warn("cannot renew this node's leases; its work stops before they expire", "error", err)
	case err == nil && k.failing:
		k.log.Info("leases are renewed again")
	}
	k.failing = err != nil
}
