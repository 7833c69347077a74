package lane

import (
	"context"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// attempt makes a request under the lease that ctx descends from. A shutdown or
// a handover lets it end, since cutting it off would mean a repeat. Only the
// lease's expiry does not, and that is no fault of the receiver.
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
