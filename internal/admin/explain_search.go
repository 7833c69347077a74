package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// searchedFeeds bounds [Admin.ExplainAll], which reads the verdicts of each feed.
const searchedFeeds = 1000

// Explain returns a page of those of a feed's recent entries that match a search in
// any version, and what became of each version at c's webhooks.
func (a *Admin) Explain(ctx context.Context, c Caller, ref string, q wire.ExplainQuery) (wire.Explanation, error) {
	found, err := newFindings(q)
	if err != nil {
		return wire.Explanation{}, err
	}
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Explanation{}, err
	}
	verdicts, err := a.store.Verdicts(f.ID)
	if err != nil {
		return wire.Explanation{}, err
	}
	found.search(&f, verdicts)
	page, next := found.page()
	explained, err := a.explain(ctx, c, q, found, []feedFindings{{&f, page}})
	if err != nil {
		return wire.Explanation{}, err
	}
	explained[0].Next = next
	return explained[0], nil
}

// ExplainAll is [Admin.Explain] for a post whose feed is not known. The limit
// counts the entries of all feeds together.
func (a *Admin) ExplainAll(ctx context.Context, c Caller, q wire.ExplainQuery) (wire.Explanations, error) {
	var all wire.Explanations
	found, err := newFindings(q)
	if err != nil {
		return all, err
	}
	if found.sought.text == "" {
		return all, failField(wire.CodeInvalid, "search", "give a post's link, or part of its title")
	}
	feeds, complete, err := a.feedsToSearch(c, func() ([]model.FeedInfo, error) { return a.feedsOfSite(c, found.sought) })
	if err != nil {
		return all, err
	}
	all.Searched, all.Complete = len(feeds), complete
	onSite, err := a.searchFeeds(feeds, found)
	if err != nil {
		return all, err
	}
	page, next := found.page()
	if len(page) > 0 {
		onSite = nil
	}
	all.Next, all.SiteFeeds = next, each(onSite, a.viewFeed)
	all.Named, err = a.feedsNamed(c, q.Search)
	if err != nil {
		return all, err
	}
	all.Feeds, err = a.explain(ctx, c, q, found, byFeed(page))
	return all, err
}

// feedsToSearch returns all of c's feeds or, if those are too many, the likeliest
// and then the first others.
func (a *Admin) feedsToSearch(c Caller, likeliest func() ([]model.FeedInfo, error)) (feeds []model.FeedInfo, complete bool, err error) {
	first, next, err := a.store.Feeds(model.FeedQuery{UserID: c.UserID, Limit: searchedFeeds})
	if err != nil || next == "" {
		return first, true, err
	}
	feeds, err = likeliest()
	taken := map[int64]bool{}
	for _, f := range feeds {
		taken[f.ID] = true
	}
	others := slices.DeleteFunc(first, func(f model.FeedInfo) bool { return taken[f.ID] })
	return append(feeds, others...)[:searchedFeeds], false, err
}

func (a *Admin) feedsOnHost(c Caller, host string) ([]model.FeedInfo, error) {
	feeds, _, err := a.store.Feeds(model.FeedQuery{UserID: c.UserID, Search: host, Limit: searchedFeeds})
	return feeds, err
}

// feedsOfSite reads every feed only if the index, which lacks the sites' URLs, has none on the link's host.
func (a *Admin) feedsOfSite(c Caller, sought entrySearch) ([]model.FeedInfo, error) {
	if !sought.isLink {
		return nil, nil
	}
	feeds, err := a.feedsOnHost(c, sought.link.Host)
	if err != nil || slices.ContainsFunc(feeds, sought.isSiteOf) {
		return feeds, err
	}
	var ofSite []model.FeedInfo
	err = a.eachFeed(c, func(f model.FeedInfo) {
		if len(ofSite) < searchedFeeds && sought.isSiteOf(f) {
			ofSite = append(ofSite, f)
		}
	})
	return ofSite, err
}

// searchFeeds adds to found. It returns the feeds of the link's site, and then
// those that have only listed an entry there.
func (a *Admin) searchFeeds(feeds []model.FeedInfo, found *findings) ([]model.FeedInfo, error) {
	var ofSite, linking []model.FeedInfo
	sought := found.sought
	for i, f := range feeds {
		verdicts, err := a.store.Verdicts(f.ID)
		if err != nil {
			return nil, err
		}
		found.search(&feeds[i], verdicts)
		if sought.isSiteOf(f) {
			ofSite = append(ofSite, f)
		} else if slices.ContainsFunc(verdicts, func(v model.Verdict) bool { return sought.isOnHost(v.URL) }) {
			linking = append(linking, f)
		}
	}
	return append(ofSite, linking...), nil
}

// feedsNamed returns the feed that ref is the name or id of, or none.
func (a *Admin) feedsNamed(c Caller, ref string) ([]wire.Feed, error) {
	f, err := a.Feed(c, ref)
	if missing, ok := errors.AsType[*wire.Error](err); ok && missing.Code == wire.CodeNotFound {
		return []wire.Feed{}, nil
	}
	return []wire.Feed{f}, err
}
