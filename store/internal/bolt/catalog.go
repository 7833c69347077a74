package bolt

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// EditCatalog is a step of package store.
func (db *DB) EditCatalog(edit func(backend.Catalog) error) error {
	return db.commit(func(t *txn) error { return edit(catalog{t}) })
}

// A catalog is a transaction as a [backend.Catalog].
type catalog struct{ t *txn }

func (c catalog) Now() time.Time                               { return c.t.now }
func (c catalog) User(id int64) (model.User, error)            { return c.t.user(id) }
func (c catalog) SaveUser(old, u model.User) error             { c.t.saveUser(old, u); return nil }
func (c catalog) RemoveUser(u model.User) error                { c.t.removeUser(u); return nil }
func (c catalog) AddKey(k model.Key) error                     { c.t.addKey(k); return nil }
func (c catalog) Feed(id int64) (model.Feed, error)            { return c.t.feed(id) }
func (c catalog) FeedsOf(userID int64) ([]model.Feed, error)   { return c.t.feedsOf(userID), nil }
func (c catalog) SaveFeed(old, f model.Feed) (bool, error)     { return c.t.saveFeed(old, f), nil }
func (c catalog) RemoveFeed(f model.Feed) error                { c.t.removeFeed(f); return nil }
func (c catalog) Webhook(id int64) (model.Webhook, error)      { return c.t.webhook(id) }
func (c catalog) WebhooksOf(id int64) ([]model.Webhook, error) { return c.t.webhooksOf(id), nil }
func (c catalog) RemoveWebhook(w model.Webhook) error          { c.t.removeWebhook(w); return nil }

func (c catalog) SaveWebhook(old, w model.Webhook) (bool, error) { return c.t.saveWebhook(old, w), nil }

func (c catalog) UsersByName(from string, limit int) ([]model.User, error) {
	return c.t.usersByName(from, limit), nil
}

func (c catalog) LastEvent() (int64, error)             { return c.t.counter(metaEvent), nil }
func (c catalog) RemoveKey(id int64) error              { return c.t.removeKeyByID(id) }
func (c catalog) Health(id int64) (model.Health, error) { return *c.t.health(id), nil }

func (c catalog) NewID(kind string) (int64, error) {
	buckets := map[string]bucket{rules.KindUser: users, rules.KindKey: keys, rules.KindFeed: feeds, rules.KindWebhook: webhooks}
	return c.t.nextID(buckets[kind]), nil
}

func (c catalog) InBulk(save func() error) (err error) {
	c.t.inKeyOrder(func() { err = save() })
	return err
}

func (c catalog) CountFeeds(userID int64) (int, error) {
	return len(c.t.keys(feedList, key(userID))), nil
}

func (c catalog) FeedsLike(f model.Feed) ([]model.Feed, error) {
	return c.t.withFeedsLike(nil, f.UserID, []model.Feed{f}), nil
}

func (c catalog) FeedsForFile(listed []model.Feed) ([]model.Feed, error) {
	return c.t.withFeedsLike(c.t.flaggedFeeds(flagFromFile), model.AdminID, listed), nil
}

// withFeedsLike returns the feeds with these ids, and then those of a user's that have a name or URL of like.
func (t *txn) withFeedsLike(ids []int64, userID int64, like []model.Feed) (all []model.Feed) {
	for _, f := range like {
		i := rules.FeedIdentity(f)
		i.User = userID
		ids = append(ids, t.usedBy(i, rules.FieldURL), t.usedBy(i, rules.FieldName))
	}
	seen := map[int64]bool{0: true}
	for _, id := range ids {
		if !seen[id] {
			seen[id] = true
			all = append(all, intact(t.feed(id)))
		}
	}
	return all
}

func (t *txn) feedsOf(userID int64) (all []model.Feed) {
	for k := range t.scan(feedList, key(userID), nil) {
		all = append(all, intact(t.feed(listedID(k))))
	}
	return all
}
