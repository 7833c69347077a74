package postgres

import (
	"crypto/sha256"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// EditCatalog is a step of package store.
func (db *DB) EditCatalog(edit func(backend.Catalog) error) error {
	return db.commitAlone(func(t *txn) error { return edit(catalog{t}) })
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

func (c catalog) NewID(kind string) (int64, error)      { return c.t.nextID(kind), nil }
func (c catalog) LastEvent() (int64, error)             { return c.t.counter(counterEvent), nil }
func (c catalog) InBulk(save func() error) error        { return save() }
func (c catalog) RemoveKey(id int64) error              { return c.t.removeKey(id) }
func (c catalog) Health(id int64) (model.Health, error) { return c.t.lockWebhook(id).health, nil }

func (c catalog) CountFeeds(userID int64) (int, error) {
	return int(c.t.number(`SELECT count(*) FROM feeds WHERE user_id = $1`, userID)), nil
}

func (c catalog) FeedsLike(f model.Feed) ([]model.Feed, error) {
	byURL := c.t.feedsWhere(`user_id = $1 AND url_hash = $2 AND NOT retired`, f.UserID, hashOf(f.URL))
	byName := c.t.feedsWhere(`user_id = $1 AND name = $2 AND NOT retired`, f.UserID, folded(f.Name))
	return append(byURL, byName...), nil
}

func (c catalog) FeedsForFile([]model.Feed) ([]model.Feed, error) {
	c.t.exec(`SET LOCAL idle_in_transaction_session_timeout = '2min'`) // for planning a file of a million feeds
	return c.t.feedsOf(model.AdminID), nil
}

func folded(name string) []byte { return []byte(rules.FoldName(name)) }

// hashOf stands for a URL, which may be longer than an index allows.
func hashOf(url string) []byte {
	sum := sha256.Sum256([]byte(url))
	return sum[:16]
}
