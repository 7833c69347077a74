package poller

import (
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/change"
	"github.com/feedlatch/feedlatch/store/model"
)

// describeUpdates adds to each of a poll's updates what it changed. A feed's
// memory holds only hashes, so the earlier text is that of the entry's last
// event, which the feed's verdicts lead to.
func (p *Poller) describeUpdates(feedID int64, poll *model.Poll) error {
	isUpdate := func(v model.Verdict) bool { return v.Kind == model.VerdictUpdated && v.Event > 0 }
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
		if errors.Is(err, model.ErrNotFound) {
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
