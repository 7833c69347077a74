package admin

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A digest may hold several feeds' entries. The log lists it under the first one's feed alone, and cancelling by feed spares it.

// searchedDigests is how many pending digests a listing opens.
const searchedDigests = 20

// DeliveriesAndDigests is [Admin.Deliveries], and also returns pending digests that q leaves out though
// they hold an entry of its feed. It looks only at the newest, and only for the first page.
func (a *Admin) DeliveriesAndDigests(c Caller, q wire.DeliveryQuery) (_ wire.List[wire.Delivery], ids []string, _ error) {
	list, query, err := a.listDeliveries(c, q)
	if err != nil || query.FeedID == 0 || q.After != "" || cmp.Or(query.Status, model.Pending) != model.Pending {
		return list, nil, err
	}
	digests, err := a.pendingDigests(c, query.WebhookID, searchedDeliveries)
	if err != nil {
		return list, nil, err
	}
	digests = slices.DeleteFunc(digests, func(d listedDigest) bool { return d.feedID == query.FeedID })
	ids, err = a.holding(c, digests[:min(len(digests), searchedDigests)], func(e model.Event) bool { return e.FeedID == query.FeedID })
	return list, ids, err
}

// sparedWarning names the pending digests of a webhook that hold an entry of these feeds, or of a gone one of this name, or returns "".
func (a *Admin) sparedWarning(c Caller, webhookID int64, feedIDs []int64, name string) (string, error) {
	digests, err := a.pendingDigests(c, webhookID, math.MaxInt)
	if err != nil {
		return "", err
	}
	feeds := a.knownFeeds(c.UserID)
	spared, err := a.holding(c, digests, func(e model.Event) bool { return slices.Contains(feedIDs, e.FeedID) || isOfGoneFeed(e, name, feeds) })
	if len(spared) == 0 {
		return "", cmp.Or(err, feeds.err)
	}
	return "Entries of this feed still go, in " + count(len(spared), "digest", "digests") + " with other feeds' entries: " + someOf(spared) +
		". A digest can only be cancelled whole.", err
}

type listedDigest struct {
	id     model.DeliveryID
	feedID int64 // under which the log lists it
}

// pendingDigests returns those of several entries, among about limit pending deliveries of a webhook, or of all if that is zero.
func (a *Admin) pendingDigests(c Caller, webhookID int64, limit int) (digests []listedDigest, _ error) {
	err := a.eachDelivery(c, model.DeliveryQuery{WebhookID: webhookID, Status: model.Pending}, limit, func(job model.Job) {
		if job.Digest && job.Size() > 1 {
			digests = append(digests, listedDigest{job.ID, job.Events[0].FeedID})
		}
	})
	return digests, err
}

// holding returns the ids of the digests that have a wanted entry. It reads one at a time.
func (a *Admin) holding(c Caller, digests []listedDigest, wanted func(model.Event) bool) (ids []string, _ error) {
	for _, digest := range digests {
		if err := c.Need(historyMemory); err != nil {
			return nil, err
		}
		whole, _, err := a.store.Delivery(digest.id)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
		if slices.ContainsFunc(whole.Events, wanted) {
			ids = append(ids, digest.id.String())
		}
	}
	return ids, nil
}
