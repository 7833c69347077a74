package rules

import (
	"errors"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// ErrAdminStays refuses to disable or remove admin.
var ErrAdminStays = errors.New("admin cannot be disabled or removed")

// NewStanding returns the standing of a feed or webhook that is being added. Of
// what was asked for, only a pause is kept.
func NewStanding(asked model.Standing, owner model.User, now time.Time) model.Standing {
	return model.Standing{CreatedAt: now, Paused: asked.Paused, Suspended: owner.Disabled}
}

// EditedFeed returns what to save when old is edited into f. The id and owner
// stay, and a new URL clears Disabled.
func EditedFeed(old, f model.Feed) model.Feed {
	f.ID = old.ID
	f.UserID = old.UserID
	if f.URL != old.URL {
		f.Disabled = ""
	}
	return f
}

// EditedWebhook is [EditedFeed] for a webhook.
func EditedWebhook(old, w model.Webhook) model.Webhook {
	w.ID = old.ID
	w.UserID = old.UserID
	if w.URL != old.URL {
		w.Disabled = ""
	}
	return w
}

// HealthAfterEdit returns a webhook's health once old has become w. The old URL's
// pause, outage, alert and test say nothing of the new one. A change of digest, limit or
// hours is noted, so that what has waited for the old ones does not expire by the new.
func HealthAfterEdit(h model.Health, old, w model.Webhook, now time.Time) model.Health {
	sameTiming := old.Digest == w.Digest && old.Limit == w.Limit && slices.Equal(old.Hours, w.Hours)
	if old.ID != 0 && !sameTiming {
		h.RetimedAt = now
	}
	if w.URL != old.URL {
		h.Lane = model.Lane{}
		h.Alerted = false
		h.TestFailed = false
	}
	return h
}

// ReleasesQueue reports whether an edit makes all of a webhook's pending
// deliveries due at once: it has a new URL, or is active again.
func ReleasesQueue(old, w model.Webhook) bool {
	resumed := !old.Active() && w.Active()
	return old.ID != 0 && (old.URL != w.URL || resumed)
}

// FeedChanges are what one transaction did to one user's feeds, as far as that
// concerns the webhooks that name them.
type FeedChanges struct {
	removed []model.Feed // or retired
	added   []model.Feed // or restored, or given another name or URL
}

// FeedChangesOf sorts edits, of which New is zero for a removed feed, and reports whether any can concern a webhook.
func FeedChangesOf(edits []model.Edit[model.Feed]) (c FeedChanges, found bool) {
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

	// One that is left with no feed keeps its notes, since it is by them that a status finds it.
	hasFeeds := w.AllFeeds || len(w.FeedIDs)+len(w.Tags) > 0
	notes := slices.DeleteFunc(slices.Clone(w.LostFeeds), func(lost model.LostFeed) bool {
		restored := slices.ContainsFunc(c.added, func(f model.Feed) bool { return f.ID == lost.ID })
		return restored || hasFeeds && !named[lost.ID] && !named[lost.Successor]
	})
	for _, f := range c.removed {
		if named[f.ID] {
			notes = append(notes, model.LostFeed{ID: f.ID, Name: f.Name, URLHash: urlHash(f)})
		}
	}
	w.CloneRules()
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
