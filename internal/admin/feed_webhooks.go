package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// FeedWebhooks lists, by name, the webhooks that would lose a feed or gain a
// warning if it were removed. One of all feeds does not count as losing it.
func (a *Admin) FeedWebhooks(c Caller, ref string) (wire.List[wire.FeedWebhook], error) {
	return a.webhooksAffected(c, ref, func(f *model.Feed) { f.RetiredAt = time.Now() })
}

// FeedWebhooksIfTagged is [Admin.FeedWebhooks] for giving the feed these tags in place of its own.
func (a *Admin) FeedWebhooksIfTagged(c Caller, ref string, tags []string) (wire.List[wire.FeedWebhook], error) {
	return a.webhooksAffected(c, ref, func(f *model.Feed) { f.Tags = tags })
}

func (a *Admin) webhooksAffected(c Caller, ref string, change func(*model.Feed)) (wire.List[wire.FeedWebhook], error) {
	list := wire.List[wire.FeedWebhook]{Data: []wire.FeedWebhook{}}
	f, err := a.findFeed(c, ref)
	if err != nil {
		return list, err
	}
	webhooks, err := a.store.Webhooks(c.UserID)
	before := feedSet{knownFeeds: a.knownFeeds(c.UserID)}
	after := feedSet{before.knownFeeds, f.Feed, f.Feed}
	change(&after.changed)
	for _, w := range webhooks {
		loses := w.RetiredAt.IsZero() && chooses(w.Webhook, f.Feed) && !chooses(w.Webhook, after.changed)
		warnings := gained(before.unmatched(w.Webhook), after.unmatched(w.Webhook))
		if loses || len(warnings) > 0 {
			list.Data = append(list.Data, wire.FeedWebhook{
				ID: w.ID, Name: w.Name, Loses: loses, OnlyFeed: loses && !choosesAny(w.Webhook, after), Warnings: warnings,
			})
		}
	}
	slices.SortFunc(list.Data, func(a, b wire.FeedWebhook) int { return compareNames(a.Name, b.Name) })
	return list, cmp.Or(err, before.err)
}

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
