package poller

import (
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/change"
	"github.com/feedlatch/feedlatch/store"
)

// describeUpdates adds to each of a poll's updates what it changed. A feed's
// memory holds only hashes, so the earlier text is that of the entry's last
// event, which the feed's verdicts lead to.
func (p *Poller) describeUpdates(feedID int64, poll *store.Poll) error {
	isUpdate := func(v store.Verdict) bool { return v.Kind == store.VerdictUpdated && v.Event > 0 }
	if !slices.ContainsFunc(poll.Verdicts, isUpdate) {
		return nil
	}
	earlier, err := p.store.Verdicts(feedID)
	if err != nil {
		return err
	}
	for _, v := range poll.Verdicts {
		if !isUpdate(v) {
			continue
		}
		previous, err := p.store.Event(change.Previous(v, earlier))
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		update := &poll.Events[v.Event-1]
		update.Previous, update.ChangedText = previous.Number, change.Text(previous.Entry, update.Entry)
	}
	return nil
}
