package admin

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// Deliveries outlive their feed, and keep its name. So the name of a feed that is gone is looked up in them.

const (
	// searchedDeliveries is how many of each status a filter reads to find such a name.
	searchedDeliveries = 5000

	searchedAtOnce = 250
)

// feedFilter returns a feed's id, or zero for no filter. It takes any id unchecked, since that of another
// user's feed matches nothing of c's. A name that no feed has stands for a removed feed that had it.
func (a *Admin) feedFilter(c Caller, ref string) (int64, error) {
	if id := parseID(ref); id != 0 || ref == "" {
		return id, nil
	}
	f, missing := a.findFeed(c, ref)
	if !isNotFound(missing) {
		return f.ID, missing
	}
	for _, status := range []model.Status{model.Pending, model.Failed, model.Success} {
		ids, err := a.goneFeeds(c, ref, model.DeliveryQuery{Status: status}, searchedDeliveries)
		if err != nil {
			return 0, err
		}
		if len(ids) > 0 {
			return ids[0], nil
		}
	}
	return 0, inField("feed", missing)
}

// forEachFeed sums what change gives for each feed that ref means among the deliveries of q, or for zero
// if ref is empty. A name means the feed that has it, and all those that had it when they went.
func (a *Admin) forEachFeed(c Caller, ref wire.Ref, q model.DeliveryQuery, change func(feedID int64) (int, error)) (total int, err error) {
	var ids []int64
	if ref != "" && parseID(string(ref)) == 0 {
		if ids, err = a.goneFeeds(c, string(ref), q, math.MaxInt); err != nil {
			return 0, err
		}
	}
	id, err := a.feedFilter(c, string(ref))
	switch {
	case err == nil && !slices.Contains(ids, id):
		ids = append(ids, id)
	case err != nil && (len(ids) == 0 || !isNotFound(err)):
		return 0, err
	}
	for _, id := range ids {
		n, err := change(id)
		total += n
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// goneFeeds returns the removed or retired feeds that have a name in the newest
// of c's deliveries that q selects. It reads about limit of those.
func (a *Admin) goneFeeds(c Caller, name string, q model.DeliveryQuery, limit int) (ids []int64, _ error) {
	feeds := a.knownFeeds(c.UserID)
	err := a.eachDelivery(c, q, limit, func(job model.Job) {
		if e := job.Events[0]; !slices.Contains(ids, e.FeedID) && isOfGoneFeed(e, name, feeds) {
			ids = append(ids, e.FeedID)
		}
	})
	return ids, cmp.Or(err, feeds.err)
}

func isOfGoneFeed(e model.Event, name string, feeds *knownFeeds) bool {
	if e.FeedID == 0 || fold(e.Feed.Name) != fold(name) {
		return false
	}
	_, exists := feeds.feed(e.FeedID)
	return !exists
}

// eachDelivery visits about limit of those of c's deliveries that q selects, newest first. Each has only its first event.
func (a *Admin) eachDelivery(c Caller, q model.DeliveryQuery, limit int, visit func(model.Job)) error {
	if err := c.Need(searchedAtOnce * listedMemory); err != nil {
		return err
	}
	q.UserID, q.Limit = c.UserID, searchedAtOnce
	for read := 0; read < limit; read += q.Limit {
		jobs, next, err := a.store.Deliveries(q)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			visit(job)
		}
		if next == (model.DeliveryID{}) {
			break
		}
		q.Before = next
	}
	return nil
}

func isNotFound(err error) bool {
	known, ok := errors.AsType[*wire.Error](err)
	return ok && known.Code == wire.CodeNotFound
}
