package admin

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// PollFeed polls a feed now, active or not, and waits for the result. It asks for
// the whole document, since whoever does this may suspect that a post was missed.
func (a *Admin) PollFeed(ctx context.Context, c Caller, ref string) (wire.PollResult, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.PollResult{}, err
	}
	if err := checkVariables("feed", f.Name, f.Standing); err != nil {
		return wire.PollResult{}, err
	}
	results, err := a.poll(ctx, c, poller.Request{Refresh: true}, []wire.PollResult{{FeedID: f.ID, Feed: f.Name}})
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
		_, _ = a.poll(ctx, c, poller.Request{}, []wire.PollResult{{FeedID: f.ID}})
	}
}

// PollAll polls c's active feeds now, and returns the results by name.
func (a *Admin) PollAll(ctx context.Context, c Caller) (wire.List[wire.PollResult], error) {
	results := []wire.PollResult{}
	err := a.eachFeed(c, func(f model.FeedInfo) {
		if f.Active() {
			results = append(results, wire.PollResult{FeedID: f.ID, Feed: f.Name})
		}
	})
	if err == nil {
		results, err = a.poll(ctx, c, poller.Request{}, results)
	}
	results = slices.DeleteFunc(results, wasRemoved)
	return wire.List[wire.PollResult]{Data: results}, err
}

func wasRemoved(r wire.PollResult) bool { return r.Outcome == "" }

// poll makes request for the feeds that results name, and fills those in, except
// for a feed that is removed meanwhile.
func (a *Admin) poll(ctx context.Context, c Caller, request poller.Request, results []wire.PollResult) ([]wire.PollResult, error) {
	if err := a.spend(c, len(results)); err != nil {
		return nil, err
	}
	byID := map[int64]*wire.PollResult{}
	for i, result := range results {
		request.FeedIDs = append(request.FeedIDs, result.FeedID)
		byID[result.FeedID] = &results[i]
	}
	return results, a.poller.Poll(ctx, request, func(r poller.Result) {
		if errors.Is(r.Err, model.ErrNotFound) {
			return
		}
		result, n := byID[r.FeedID], r.Verdicts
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
