package admin

import (
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// An Extent is what an action on many deliveries would reach.
type Extent struct {
	Entries int       // a digest or batch counts for all that it holds
	Latest  time.Time // when the last of them was queued, joined to others, or failed
}

// Extent reads all of c's deliveries that have a status and are not dismissed, of one webhook unless its id is zero.
func (a *Admin) Extent(c Caller, webhookID int64, status model.Status) (e Extent, _ error) {
	q := model.DeliveryQuery{WebhookID: webhookID, Status: status, Undismissed: status == model.Failed}
	err := a.eachDelivery(c, q, math.MaxInt, func(job model.Job) {
		e.Entries += job.Size()
		since := job.QueuedAt
		if status == model.Failed {
			since = job.EndedAt
		}
		if since.After(e.Latest) {
			e.Latest = since
		}
	})
	return e, err
}
