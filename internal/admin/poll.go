package admin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// PollFeed polls a feed now, unless it is retired, and waits for the result. It asks for
// the whole document, since whoever does this may suspect that a post was missed.
func (a *Admin) PollFeed(ctx context.Context, c Caller, ref string) (wire.PollResult, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.PollResult{}, err
	}
	if err := cmp.Or(checkListed("feed", f.Name, f.Standing), checkVariables("feed", f.Name, f.Standing)); err != nil {
		return wire.PollResult{}, err
	}
	results, err := a.poll(ctx, c, poller.Request{FeedIDs: []int64{f.ID}, Refresh: true})
	if err != nil {
		return wire.PollResult{}, err
	}
	if wasRemoved(results[0]) {
		return wire.PollResult{}, notFound("feed", ref)
	}
	return results[0], nil
}

// pollIfMended polls a failing feed at once after an edit that may have mended
// it, so that its state does not go on describing the old settings. The edit is
// saved already, so a poll that cannot be made is left to the schedule.
func (a *Admin) pollIfMended(ctx context.Context, c Caller, old model.FeedInfo, f model.Feed) {
	sameRequest := f.URL == old.URL && f.Select == old.Select && f.AllowPrivate == old.AllowPrivate &&
		f.Username == old.Username && f.Password == old.Password && maps.Equal(f.Headers, old.Headers)
	if old.Status.Error != "" && f.Active() && (!sameRequest || !old.Active()) {
		_, _ = a.poll(ctx, c, poller.Request{FeedIDs: []int64{f.ID}})
	}
}

// PollAll polls c's active feeds now, and returns the results by name.
func (a *Admin) PollAll(ctx context.Context, c Caller) (wire.List[wire.PollResult], error) {
	ids, err := a.store.FeedIDs(c.UserID)
	if err != nil {
		return wire.List[wire.PollResult]{}, err
	}
	results, err := a.poll(ctx, c, poller.Request{FeedIDs: ids, ActiveOnly: true})
	results = slices.DeleteFunc(results, wasRemoved)
	return wire.List[wire.PollResult]{Data: results}, err
}

func wasRemoved(r wire.PollResult) bool { return r.Outcome == "" }

// poll returns a result for each of the request's feeds, in their order. That of a feed which is not found is empty.
func (a *Admin) poll(ctx context.Context, c Caller, request poller.Request) ([]wire.PollResult, error) {
	if err := a.spend(c, len(request.FeedIDs)); err != nil {
		return nil, err
	}
	results := make([]wire.PollResult, len(request.FeedIDs))
	byID := make(map[int64]*wire.PollResult, len(results))
	for i, id := range request.FeedIDs {
		byID[id] = &results[i]
	}
	return results, a.poller.Poll(ctx, request, func(r poller.Result) {
		if errors.Is(r.Err, model.ErrNotFound) {
			return
		}
		result, n := byID[r.FeedID], r.Verdicts
		result.FeedID, result.Feed = r.FeedID, r.Name
		result.Outcome = string(r.Outcome)
		result.Gap = r.Gap
		result.Verdicts = wire.Verdicts{
			New: n[model.VerdictNew], Updated: n[model.VerdictUpdated], Unchanged: n[model.VerdictUnchanged],
			Duplicate: n[model.VerdictDuplicate], Baseline: n[model.VerdictBaseline], Old: n[model.VerdictOld],
		}
		if r.Err != nil {
			result.Error = wire.NullString(redact.Error(r.Err).Error())
		}
	})
}
