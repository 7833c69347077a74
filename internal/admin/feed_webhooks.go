package admin

import (
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

// FeedWebhooks lists, by name, the webhooks that choose a feed by its name or a
// tag, and so would lose it if it were removed. Those of all feeds are left out.
func (a *Admin) FeedWebhooks(c Caller, ref string) (wire.List[wire.FeedWebhook], error) {
	list := wire.List[wire.FeedWebhook]{Data: []wire.FeedWebhook{}}
	f, err := a.findFeed(c, ref)
	if err != nil {
		return list, err
	}
	webhooks, err := a.store.Webhooks(c.UserID)
	if err != nil {
		return list, err
	}
	for _, w := range webhooks {
		if !w.RetiredAt.IsZero() || !chooses(w.Webhook, f.Feed) {
			continue
		}
		others, err := a.choosesAnother(w.Webhook, f.ID)
		if err != nil {
			return list, err
		}
		list.Data = append(list.Data, wire.FeedWebhook{ID: w.ID, Name: w.Name, OnlyFeed: !others})
	}
	slices.SortFunc(list.Data, func(a, b wire.FeedWebhook) int { return compareNames(a.Name, b.Name) })
	return list, nil
}

func chooses(w store.Webhook, f store.Feed) bool {
	feedHas := func(tag string) bool {
		return slices.ContainsFunc(f.Tags, func(other string) bool { return fold(other) == fold(tag) })
	}
	return slices.Contains(w.FeedIDs, f.ID) || slices.ContainsFunc(w.Tags, feedHas)
}

// choosesAnother reports whether w lists, or has the tag of, a feed besides this one.
func (a *Admin) choosesAnother(w store.Webhook, feedID int64) (bool, error) {
	isOther := func(f store.FeedInfo) bool { return f.ID != feedID && f.RetiredAt.IsZero() }
	for _, id := range w.FeedIDs {
		// The ids of removed feeds stay listed.
		if f, err := a.store.Feed(id); err == nil && isOther(f) {
			return true, nil
		}
	}
	for _, tag := range w.Tags {
		tagged, _, err := a.store.Feeds(store.FeedQuery{UserID: w.UserID, Tag: tag})
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(tagged, isOther) {
			return true, nil
		}
	}
	return false, nil
}
