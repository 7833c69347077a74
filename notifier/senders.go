package notifier

import (
	"context"

	"github.com/feedlatch/feedlatch/store"
)

// senders are the goroutines that make a lane's requests. They stay until the
// lane parks: growing a new stack for each request slows a backlog by a tenth.
type senders struct {
	orders   chan order
	outcomes chan outcome
	count    int
	inFlight int // lowered by whoever takes an outcome
}

type order struct {
	target *target
	job    store.Job
	probe  bool
}

// start hands an order to an idle sender, or to a new one.
func (s *senders) start(n *Notifier, next order) {
	if s.count == 0 {
		s.orders, s.outcomes = make(chan order), make(chan outcome)
	}
	if s.inFlight++; s.inFlight > s.count {
		s.count++
		go n.fulfil(s.orders, s.outcomes)
	}
	s.orders <- next
}

// dismiss ends the senders. Nothing may be in flight.
func (s *senders) dismiss() {
	if s.count > 0 {
		close(s.orders)
		*s = senders{}
	}
}

func (n *Notifier) fulfil(orders <-chan order, outcomes chan<- outcome) {
	for next := range orders {
		// A shutdown lets the request end: cutting it off would mean a repeat.
		o := n.attempt(context.Background(), next.target, next.job)
		o.probe = next.probe
		outcomes <- o
	}
}
