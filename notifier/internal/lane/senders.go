package lane

import (
	"context"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// senders are the goroutines that make a lane's requests. They stay until the
// lane is idle: growing a new stack for each request takes an eighth more CPU.
type senders struct {
	requests chan request
	ended    chan attempt
	count    int
	inFlight int // lowered by whoever receives from ended
}

// A request is a delivery that is to be attempted.
type request struct {
	target *send.Target
	job    model.Job
	probe  bool
	memory *reservation
}

// start hands a request to an idle sender, or to a new one.
func (s *senders) start(ctx context.Context, env *Env, r request) {
	if s.count == 0 {
		s.requests, s.ended = make(chan request), make(chan attempt)
	}
	s.inFlight++
	if s.inFlight > s.count {
		s.count++
		go sendEach(ctx, env, s.requests, s.ended)
	}
	s.requests <- r
}

// dismiss ends the senders. Nothing may be in flight.
func (s *senders) dismiss() {
	if s.count > 0 {
		close(s.requests)
		*s = senders{}
	}
}

func sendEach(ctx context.Context, env *Env, requests <-chan request, ended chan<- attempt) {
	for r := range requests {
		a := attempt{delivery: r.job.Delivery, url: r.target.Webhook.URL, probe: r.probe}
		a.Outcome = env.attempt(ctx, r.target, messageOf(env.Store, r))
		r.memory.release()
		r = request{} // An idle sender must not keep the events alive.
		ended <- a
	}
}

// attempt makes a request under the lease that ctx descends from. A shutdown or
// a handover waits for the request, since cancelling it would mean a repeat. An
// expired lease cancels it, which does not count against the receiver.
func (env *Env) attempt(ctx context.Context, target *send.Target, m format.Message) send.Outcome {
	held := lease.From(ctx)
	if held.Await() == nil {
		outcome := env.Settings().Client.Attempt(lease.ForRequests(ctx), target, m)
		if outcome.Kind == send.Accepted || !held.Expired() {
			return outcome
		}
	}
	return send.Outcome{Kind: send.Unsent, Attempt: model.Attempt{Error: lease.ErrExpired.Error()}}
}
