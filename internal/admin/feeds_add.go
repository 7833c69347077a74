package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddFeed follows a feed, or the one that belongs to a page, and polls it
// for its baseline. Unless in.Force, one that cannot be read now is refused.
func (a *Admin) AddFeed(ctx context.Context, c Caller, in wire.AddFeed) (wire.AddedFeed, error) {
	f, err := a.prepareFetch(ctx, c, in.FeedInput)
	if err != nil {
		return wire.AddedFeed{}, err
	}
	found, err := a.discover(ctx, c, f)
	unreadable, ok := errors.AsType[*wire.Error](err)
	ok = ok && unreadable.Code == wire.CodeUnreadableFeed
	switch {
	case ok && !in.Force:
		unreadable.Message += "; to add it all the same, use force"
		return wire.AddedFeed{}, unreadable
	case err != nil && !ok:
		return wire.AddedFeed{}, err
	}

	names := []string{f.Name}
	if f.Name == "" {
		names = slices.Insert(validate.URLNames("feed", found.url), 1, validate.TitleName(found.Title))
	}
	added := wire.AddedFeed{Discovered: found.url != f.URL}
	f.URL = found.url
	f, err = a.addFeed(c, f, names)
	if err != nil {
		return wire.AddedFeed{}, err
	}

	// The feed exists from here on, and its status tells how the poll went. The
	// schedule may have polled it first, so this poll's verdicts say nothing.
	if unreadable == nil {
		if err := a.poller.Poll(ctx, poller.Request{FeedIDs: []int64{f.ID}}, func(poller.Result) {}); err != nil {
			return wire.AddedFeed{}, err
		}
	}
	added.Feed, err = a.Feed(c, fmt.Sprint(f.ID))
	if err != nil {
		return wire.AddedFeed{}, err
	}
	if unreadable != nil {
		added.Warnings = append(added.Warnings, "It was added by force, though "+unreadable.Message+".")
	}
	if added.Entries == 0 && added.Health != wire.HealthOK {
		added.Warnings = append(added.Warnings, "It has no baseline yet. The first poll that succeeds takes one, "+
			"so what is published until then is not announced.")
	}
	if twin, found := a.otherSpelling(f); found {
		added.Warnings = append(added.Warnings, "The feed "+quote(twin.Name)+" has this address too, spelt another way. "+
			"If they are one feed, remove either, or each post is announced twice.")
	}
	distinct := min(added.Entries, len(found.Entries))
	added.Announced = min(f.Backfill, distinct)
	added.Baseline = distinct - added.Announced
	return added, nil
}

// addFeed stores f under the first of the names that is free.
func (a *Admin) addFeed(c Caller, f model.Feed, names []string) (model.Feed, error) {
	quota := a.quota(c).MaxFeeds
	added, err := addNamed(names, func(name string) (model.Feed, error) {
		f.Name = name
		return a.store.AddFeed(f, quota)
	})
	return added, refusal("feed", quota, err)
}

// prepareFetch checks a feed that is about to be fetched, and charges c for it.
func (a *Admin) prepareFetch(ctx context.Context, c Caller, in wire.FeedInput) (model.Feed, error) {
	in.URL = weburl.WithScheme(in.URL)
	k := a.checker(c)
	f := k.Feed(in)
	if err := k.Vet(ctx, f.URL, k.Permit(f.AllowPrivate, false)); err != nil {
		return f, err
	}
	return f, a.spend(c, 1)
}
