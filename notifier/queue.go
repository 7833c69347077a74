package notifier

import (
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Wait says until when a webhook's digest, limit and hours keep entries back, and which of them do.
type Wait = lane.Wait

// WaitOf explains a delivery that is Waiting. It names no settings if the wait is over or has another cause.
func WaitOf(w model.WebhookInfo, d model.Delivery, now time.Time) Wait { return lane.WaitOf(w, d, now) }

// UnderWay returns the first events of a webhook's deliveries that n is sending, which
// cancelling does not stop. It knows nothing of the notifiers of other processes.
func (n *Notifier) UnderWay(webhookID int64) []int64 {
	env := n.env.Load()
	if env == nil {
		return nil
	}
	return env.UnderWay(webhookID)
}
