package rules

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// FeedChanges are what one transaction did to one user's feeds, as far as that
// concerns the webhooks that name them.
type FeedChanges struct {
	removed []model.Feed // or retired
	added   []model.Feed // or restored, or given another name or URL
}

// FeedChangesOf sorts edits, of which New is zero for a removed feed, and reports whether any can concern a webhook.
func FeedChangesOf(edits []Edit[model.Feed]) (c FeedChanges, found bool) {
	for _, e := range edits {
		wasLive := FeedsInTotal(e.Old) > 0
		isLive := FeedsInTotal(e.New) > 0
		switch {
		case wasLive && !isLive:
			c.removed = append(c.removed, e.Old)
		case isLive && (!wasLive || e.New.Name != e.Old.Name || e.New.URL != e.Old.URL):
			c.added = append(c.added, e.New)
		}
	}
	return c, len(c.removed)+len(c.added) > 0
}

// Apply returns w with a note of each feed that it names and that is gone, and
// with its rules for such a feed given to the one that was added in its place.
// FeedIDs stay, so that a webhook never gets a feed which nobody chose for it.
func (c FeedChanges) Apply(w model.Webhook) (_ model.Webhook, changed bool) {
	if len(c.removed)+len(w.LostFeeds) == 0 {
		return w, false
	}
	named := map[int64]bool{}
	for _, id := range w.FeedIDs {
		named[id] = true
	}
	w.EachRule(func(_ string, r *model.Rule) { named[r.FeedID] = true })
	delete(named, 0)

	notes := slices.DeleteFunc(slices.Clone(w.LostFeeds), func(lost model.LostFeed) bool {
		restored := slices.ContainsFunc(c.added, func(f model.Feed) bool { return f.ID == lost.ID })
		return restored || !named[lost.ID] && !named[lost.Successor]
	})
	for _, f := range c.removed {
		if named[f.ID] {
			notes = append(notes, model.LostFeed{ID: f.ID, Name: f.Name, URLHash: urlHash(f)})
		}
	}
	w.Include = slices.Clone(w.Include)
	w.Exclude = slices.Clone(w.Exclude)
	w.Mentions = slices.Clone(w.Mentions)
	for i, lost := range notes {
		if successor := c.successor(lost); successor != 0 {
			w.EachRule(func(_ string, r *model.Rule) {
				if r.FeedID == lost.ID {
					r.FeedID = successor
					notes[i].Successor = successor
				}
			})
		}
	}
	changed = !slices.Equal(notes, w.LostFeeds)
	w.LostFeeds = notes
	return w, changed
}

// successor returns the feed that was added with a lost one's URL, or else its name, or zero.
func (c FeedChanges) successor(lost model.LostFeed) (id int64) {
	for _, f := range c.added {
		if urlHash(f) == lost.URLHash {
			return f.ID
		}
		if FoldName(f.Name) == FoldName(lost.Name) {
			id = f.ID
		}
	}
	return id
}

// urlHash stands for a URL, which may hold a secret.
func urlHash(f model.Feed) uint64 { return xxhash.Sum64String(weburl.Key(f.URL)) }
