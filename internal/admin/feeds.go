package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// Feeds lists c's feeds by name.
func (a *Admin) Feeds(c Caller, q wire.FeedQuery) (wire.List[wire.Feed], error) {
	limit, err := pageSize(q.Limit)
	if err != nil {
		return wire.List[wire.Feed]{}, err
	}
	feeds, next, err := a.store.Feeds(model.FeedQuery{
		UserID: c.UserID, Search: text.Line(q.Search), Tag: text.Line(q.Tag), Failing: q.Failing, Gap: q.Gap, After: q.After, Limit: limit,
	})
	if errors.Is(err, model.ErrNotFound) {
		err = errCursor()
	}
	return wire.List[wire.Feed]{Data: each(feeds, a.viewFeed), Next: wire.NullString(next)}, err
}

// Feed returns one of c's feeds, by name or id.
func (a *Admin) Feed(c Caller, ref string) (wire.Feed, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Feed{}, err
	}
	return a.viewFeed(f), nil
}

// RemoveFeed removes a feed and its memory. The deliveries of its entries stay.
// ifMatch is empty, or the ETag that the feed must still have.
func (a *Admin) RemoveFeed(c Caller, ref, ifMatch string) error {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return err
	}
	return a.store.RemoveFeed(f.ID, func(stored model.Feed) error {
		if stored.FromFile && stored.RetiredAt.IsZero() {
			return a.fromFile("feed", stored.Name)
		}
		return checkETag(ifMatch, feedETag(stored))
	})
}

// findFeed finds a retired feed by its name only if no other has taken it.
func (a *Admin) findFeed(c Caller, ref string) (f model.FeedInfo, err error) {
	if id := parseID(ref); id != 0 {
		f, err = a.store.Feed(id)
	} else {
		f, err = a.store.FeedByName(c.UserID, text.Line(ref))
		if errors.Is(err, model.ErrNotFound) {
			f, err = a.store.RetiredFeed(c.UserID, text.Line(ref))
		}
	}
	if errors.Is(err, model.ErrNotFound) || err == nil && f.UserID != c.UserID {
		return model.FeedInfo{}, notFound("feed", ref)
	}
	return f, err
}

// eachFeed visits c's feeds by name, but for the retired.
func (a *Admin) eachFeed(c Caller, visit func(model.FeedInfo)) error {
	return a.store.EachFeedOf(c.UserID, func(f model.FeedInfo) {
		if f.RetiredAt.IsZero() {
			visit(f)
		}
	})
}

// AddFeed follows a feed, or the one that belongs to a page, and polls it
// for its baseline. Unless in.Force, one that cannot be read now is refused.
func (a *Admin) AddFeed(ctx context.Context, c Caller, in wire.AddFeed) (wire.AddedFeed, error) {
	mayBeEmpty := in.Select.MayBeEmpty
	if in.AutoSelect {
		in.Select.MayBeEmpty = false // It is for the selectors that are still to be chosen.
		if in.Select != (model.Selectors{}) {
			return wire.AddedFeed{}, failField(wire.CodeInvalid, "select", "give selectors or have them chosen, not both")
		}
	}
	f, err := a.prepareFetch(ctx, c, in.FeedInput)
	if err != nil {
		return wire.AddedFeed{}, err
	}
	found, err := a.discover(ctx, c, f)
	unreadable, ok := errors.AsType[*wire.Error](err)
	if ok && in.AutoSelect && len(unreadable.Suggestions) > 0 {
		in.Select, in.AutoSelect = unreadable.Suggestions[0].Select, false
		in.Select.MayBeEmpty = mayBeEmpty
		return a.AddFeed(ctx, c, in)
	}
	ok = ok && unreadable.Code == wire.CodeUnreadableFeed
	switch {
	case ok && !in.Force && found.blank:
		unreadable.Message += blankAdvice
		return wire.AddedFeed{}, unreadable
	case ok && !in.Force && len(unreadable.Suggestions) > 0:
		return wire.AddedFeed{}, unreadable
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
	// A blank page is polled too, since only a poll remembers that it was blank.
	if unreadable == nil || found.blank {
		if err := a.poller.Poll(ctx, poller.Request{FeedIDs: []int64{f.ID}}, func(poller.Result) {}); err != nil {
			return wire.AddedFeed{}, err
		}
	}
	added.Feed, err = a.Feed(c, fmt.Sprint(f.ID))
	if err != nil {
		return wire.AddedFeed{}, err
	}
	added.Warnings = append(added.Warnings, found.warnings...)
	if found.blank {
		added.Warnings = append(added.Warnings, "The page has no entries yet. Without may_be_empty it counts as failing until it has, and its first ones will be announced. "+
			"If you can see some on it, change the selectors.")
	} else if unreadable != nil {
		added.Warnings = append(added.Warnings, "It was added by force, though "+unreadable.Message+".")
	}
	if added.Entries == 0 && added.Health != wire.HealthOK && !found.blank {
		added.Warnings = append(added.Warnings, "It has no baseline yet. The first poll that succeeds takes one, "+
			"and of what is published until then it announces only the entries that have a date.")
	}
	added.Warnings = append(added.Warnings, a.warnIfFollowed(f)...)
	added.Announced, err = a.countAnnounced(f.ID)
	added.Baseline = max(min(added.Entries, len(found.Entries))-added.Announced, 0)
	if added.Announced > 0 && !a.isFollowed(f) {
		added.Unfollowed = true
		added.Warnings = append(added.Warnings, "No webhook follows this feed, so its entries went nowhere. "+replayAdvice)
	}
	return added, err
}

// countAnnounced counts the entries that a feed which was just added has announced.
func (a *Admin) countAnnounced(feedID int64) (int, error) {
	verdicts, err := a.store.Verdicts(feedID)
	verdicts = slices.DeleteFunc(verdicts, func(v model.Verdict) bool { return v.Kind != model.VerdictNew })
	if len(verdicts) == 0 {
		return 0, err
	}
	// Only the last verdicts of a poll are kept, but its events are numbered in a row.
	oldest, err := a.store.Event(verdicts[len(verdicts)-1].Event)
	return len(verdicts) + int(oldest.Number-oldest.Poll), err
}

// warnIfNoWebhook is for someone who moves over from another tool, and starts with the feeds.
func (a *Admin) warnIfNoWebhook(c Caller) []string {
	if webhooks, err := a.store.CountWebhooks(c.UserID); err != nil || webhooks.All() > 0 {
		return nil
	}
	return []string{"You have no webhook, and one that you add does not get what was announced before. " + replayAdvice}
}

const replayAdvice = "Entries are stored, and a replay sends them to a webhook that you add later."

// isFollowed is true if the webhooks cannot be read, since only its denial is told.
func (a *Admin) isFollowed(f model.Feed) bool {
	webhooks, err := a.store.Webhooks(f.UserID)
	return err != nil || len(followersOf(f, webhooks)) > 0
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

// warnIfFollowed looks for another of its owner's feeds that has f's address. It
// is only a hint: a site may serve two feeds so, and of a user with very many
// feeds only some are read.
func (a *Admin) warnIfFollowed(f model.Feed) []string {
	address, _ := weburl.Parse(f.URL)
	owner := Caller{UserID: f.UserID}
	feeds, _, _ := a.feedsToSearch(owner, func() ([]model.FeedInfo, error) { return a.feedsOnHost(owner, address.Host) })
	key := weburl.Key(f.URL)
	for _, other := range feeds {
		switch {
		case other.ID == f.ID || !other.RetiredAt.IsZero():
		case other.URL == f.URL: // Only a preview gets this far, since the store refuses it.
			return []string{"The feed " + quote(other.Name) + " has this address already."}
		case other.Select.Item == f.Select.Item && weburl.Key(other.URL) == key:
			return []string{"The feed " + quote(other.Name) + " has this address too, spelt another way. " +
				"If they are one feed, keep only one of them, or each post is announced twice."}
		}
	}
	return nil
}

// DismissGap marks a feed's gap as needing no attention. A later one shows again.
// It changes no setting, so the file's feeds allow it too.
func (a *Admin) DismissGap(c Caller, ref string) (wire.Feed, error) {
	f, err := a.findFeed(c, ref)
	if err == nil && f.HasGap() {
		err = a.dismissGap(f)
	}
	if err != nil {
		return wire.Feed{}, err
	}
	return a.Feed(c, fmt.Sprint(f.ID))
}

// DismissGaps is [Admin.DismissGap] for all of c's feeds, and counts those that had one.
func (a *Admin) DismissGaps(c Caller) (wire.Count, error) {
	var found []model.FeedInfo
	if err := a.eachFeed(c, func(f model.FeedInfo) {
		if f.HasGap() {
			found = append(found, f)
		}
	}); err != nil {
		return wire.Count{}, err
	}
	for _, f := range found {
		if err := a.dismissGap(f); err != nil && !errors.Is(err, model.ErrNotFound) {
			return wire.Count{}, err
		}
	}
	return wire.Count{Count: len(found)}, nil
}

func (a *Admin) dismissGap(f model.FeedInfo) error {
	_, err := a.store.UpdateFeed(f.ID, func(stored *model.Feed) error {
		stored.DismissedGap = f.Status.GapAt
		return nil
	})
	return err
}
