package private

import (
	"context"

	"github.com/feedlatch/feedlatch/store/model"
)

// Notifier shows what a webhook would be sent. It stores and sends nothing.
// R is notifier.Request.
type Notifier[R any] interface {
	// RenderJob is notifier.Render for a stored delivery, which may be a digest.
	RenderJob(w model.Webhook, job model.Job) (R, error)

	// Wording returns a chat webhook's Text as it is filled in for an event, in the
	// service's markup. It is empty if the event gets the format's usual message.
	Wording(w model.Webhook, e model.Event) string

	// Withheld is notifier.Withheld for a caller that cannot wait: costly filters
	// take many seconds on a long entry. If the answer depends on the filters and
	// ctx ends before they do, it returns ctx's error.
	Withheld(ctx context.Context, w model.Webhook, e model.Event) (string, error)
}
