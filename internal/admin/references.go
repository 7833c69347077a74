package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// knownFeeds reads what one user's webhooks refer to, each thing once, for one request.
type knownFeeds struct {
	store  *store.Store
	userID int64
	feeds  map[int64]model.Feed // zero if it was removed
	tags   map[string]int       // nil until it is needed
	err    error                // of the first read that failed
}

func (a *Admin) knownFeeds(userID int64) *knownFeeds {
	return &knownFeeds{store: a.store, userID: userID, feeds: map[int64]model.Feed{}}
}

// feed also reports whether the feed is neither removed nor retired.
func (k *knownFeeds) feed(id int64) (f model.Feed, exists bool) {
	f, known := k.feeds[id]
	if !known {
		info, err := k.store.Feed(id)
		if !errors.Is(err, model.ErrNotFound) {
			k.err = cmp.Or(k.err, err)
		}
		f = info.Feed
		k.feeds[id] = f
	}
	return f, f.ID != 0 && f.RetiredAt.IsZero()
}

// isRemoved is false for the id zero, and for a feed that could not be read.
func (k *knownFeeds) isRemoved(id int64) bool {
	if id == 0 {
		return false
	}
	f, _ := k.feed(id)
	return f.ID == 0 && k.err == nil
}

// ref returns a feed's name, its id if it is retired, or "" if it was removed.
func (k *knownFeeds) ref(id int64) wire.Ref {
	f, _ := k.feed(id)
	if !f.RetiredAt.IsZero() {
		return idRef(id)
	}
	return wire.Ref(f.Name)
}

// tagged counts the feeds that have a tag.
func (k *knownFeeds) tagged(tag string) int {
	if k.tags == nil && k.err == nil {
		k.tags, k.err = k.store.CountTags(k.userID)
	}
	return k.tags[text.Fold(tag)]
}

// A feedSet is a user's feeds as they are, or as they would be with one of them changed.
type feedSet struct {
	*knownFeeds
	old, changed model.Feed // both zero for no change; a removal is a retirement
}

func (s feedSet) feed(id int64) (f model.Feed, exists bool) {
	if id == s.changed.ID {
		return s.changed, s.changed.RetiredAt.IsZero()
	}
	return s.knownFeeds.feed(id)
}

func (s feedSet) anyHas(tag string) bool {
	others := s.tagged(tag)
	if hasTag(s.old, tag) {
		others--
	}
	return others > 0 || hasTag(s.changed, tag)
}

// hasTag compares as routing does. A retired feed has none.
func hasTag(f model.Feed, tag string) bool {
	return f.RetiredAt.IsZero() && text.ContainsFolded(f.Tags, tag)
}

// unmatched returns a sentence for each feed or tag that w names and that matches no feed.
func (s feedSet) unmatched(w model.Webhook) []string {
	if !w.RetiredAt.IsZero() || !validate.WantsFeeds(w) {
		return nil
	}
	var causes []string // in the order in which they were met
	settings := map[string][]string{}
	check := func(setting string, feedID int64, tag string) {
		cause := s.whyNoFeed(feedID, tag, w)
		if cause == "" || slices.Contains(settings[cause], setting) {
			return
		}
		if settings[cause] == nil {
			causes = append(causes, cause)
		}
		settings[cause] = append(settings[cause], setting)
	}
	if !w.FromFile { // The file cannot list a feed that it lacks, and may list thousands.
		for _, id := range w.FeedIDs {
			check("feeds", id, "")
		}
	}
	for _, tag := range w.Tags {
		check("tags", 0, tag)
	}
	consequences := map[string]string{}
	w.EachRule(func(kind string, r *model.Rule) {
		check(kind+" rules", r.FeedID, r.Tag)
		for _, member := range r.All {
			consequences[s.whyNoFeed(member.FeedID, member.Tag, w)] = " An all that asks for it matches nothing."
		}
	})
	if s.err != nil { // What could not be read is not known to be gone.
		return nil
	}
	return each(causes, func(cause string) string {
		return cause + ", so it has no effect in the webhook's " + english.WordSeries(settings[cause], "and") + "." + consequences[cause]
	})
}

// whyNoFeed says why no feed has both an id and a tag, or returns "". Either may be absent.
func (s feedSet) whyNoFeed(id int64, tag string, w model.Webhook) string {
	if id == 0 {
		if tag != "" && !s.anyHas(tag) {
			return "No feed has the tag " + quote(tag)
		}
		return ""
	}
	switch f, exists := s.feed(id); {
	case !exists:
		return s.describe(id, w) + " is gone"
	case tag != "" && !hasTag(f, tag):
		return s.describe(id, w) + " lacks the tag " + quote(tag)
	}
	return ""
}

// describe gives the id too, since a rule shows that in place of a feed that is gone.
func (s feedSet) describe(id int64, w model.Webhook) string {
	f, _ := s.feed(id)
	for _, lost := range w.LostFeeds {
		if lost.ID == id {
			f.Name = lost.Name
		}
	}
	if f.Name == "" {
		return fmt.Sprint("Feed ", id)
	}
	return fmt.Sprintf("Feed %d (%s)", id, quote(f.Name))
}

// gained returns the warnings of after that before lacks.
func gained(before, after []string) []string {
	return orEmpty(slices.DeleteFunc(after, func(warning string) bool { return slices.Contains(before, warning) }))
}

// FeedWebhooks lists, by name, the webhooks that would lose a feed or gain a
// warning if it were removed. One of all feeds does not count as losing it.
func (a *Admin) FeedWebhooks(c Caller, ref string) (wire.List[wire.FeedWebhook], error) {
	return a.feedWebhooks(c, ref, func(f *model.Feed) { f.RetiredAt = time.Now() })
}

// FeedWebhooksIfTagged is [Admin.FeedWebhooks] for giving the feed these tags in place of its own.
func (a *Admin) FeedWebhooksIfTagged(c Caller, ref string, tags []string) (wire.List[wire.FeedWebhook], error) {
	return a.feedWebhooks(c, ref, func(f *model.Feed) { f.Tags = tags })
}

func (a *Admin) feedWebhooks(c Caller, ref string, change func(*model.Feed)) (wire.List[wire.FeedWebhook], error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.List[wire.FeedWebhook]{}, err
	}
	changed := f.Feed
	change(&changed)
	return a.webhooksAffected(f.Feed, changed)
}

// webhooksAffected lists the webhooks that lose a feed or gain a warning if old becomes changed.
func (a *Admin) webhooksAffected(old, changed model.Feed) (wire.List[wire.FeedWebhook], error) {
	list := wire.List[wire.FeedWebhook]{Data: []wire.FeedWebhook{}}
	if slices.Equal(old.Tags, changed.Tags) && old.RetiredAt.Equal(changed.RetiredAt) {
		return list, nil
	}
	webhooks, err := a.store.Webhooks(old.UserID)
	before := feedSet{knownFeeds: a.knownFeeds(old.UserID)}
	after := feedSet{before.knownFeeds, old, changed}
	for _, w := range webhooks {
		loses := w.RetiredAt.IsZero() && chooses(w.Webhook, old) && !chooses(w.Webhook, changed)
		warnings := gained(before.unmatched(w.Webhook), after.unmatched(w.Webhook))
		if loses || len(warnings) > 0 {
			list.Data = append(list.Data, wire.FeedWebhook{
				ID: w.ID, Name: w.Name, Loses: loses, OnlyFeed: loses && !choosesAny(w.Webhook, after), Warnings: warnings,
			})
		}
	}
	slices.SortFunc(list.Data, func(a, b wire.FeedWebhook) int { return cmp.Compare(fold(a.Name), fold(b.Name)) })
	return list, cmp.Or(err, before.err)
}

// chooses reports whether w lists f or one of its tags. Nothing chooses a retired feed.
func chooses(w model.Webhook, f model.Feed) bool {
	listed := f.RetiredAt.IsZero() && slices.Contains(w.FeedIDs, f.ID)
	return listed || slices.ContainsFunc(w.Tags, func(tag string) bool { return hasTag(f, tag) })
}

func choosesAny(w model.Webhook, feeds feedSet) bool {
	exists := func(id int64) bool {
		_, exists := feeds.feed(id)
		return exists
	}
	return slices.ContainsFunc(w.FeedIDs, exists) || slices.ContainsFunc(w.Tags, feeds.anyHas)
}
