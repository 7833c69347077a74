package notifier

import (
	"context"

	"github.com/feedlatch/feedlatch/internal/private"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store"
)

// Internal is for feedlatch's own packages. What it returns is outside the
// compatibility promise, and may change in any release.
func (*Notifier) Internal() private.Notifier[Request] { return internal{} }

type internal struct{}

func (internal) RenderJob(w store.Webhook, job store.Job) (Request, error) {
	return renderJob(w, job)
}

func (internal) Wording(w store.Webhook, e store.Event) string { return format.Wording(w, e) }

func (internal) Withheld(ctx context.Context, w store.Webhook, e store.Event) (string, error) {
	return route.WithheldContext(ctx, w, e)
}
