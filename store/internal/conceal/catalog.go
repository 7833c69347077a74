package conceal

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// Catalog wraps a transaction, so that its caller sees tokens, and the database references.
func (c *Concealer) Catalog(db backend.Catalog) backend.Catalog {
	return catalog{db, newTable(&c.feeds), newTable(&c.webhooks)}
}

// catalog must not embed db, so that a new method does not compile until it is added here.
type catalog struct {
	db       backend.Catalog
	feeds    table[model.Feed]
	webhooks table[model.Webhook]
}

func (c catalog) Feed(id int64) (model.Feed, error) { return c.feeds.read(c.db.Feed(id)) }

func (c catalog) FeedsOf(userID int64) ([]model.Feed, error) {
	return c.feeds.readAll(c.db.FeedsOf(userID))
}

func (c catalog) FeedsForFile(listed []model.Feed) ([]model.Feed, error) {
	return c.feeds.readAll(c.db.FeedsForFile(listed))
}

// FeedsLike also finds a feed of the file that has f's URL, but is stored with
// references in it. It reveals nothing but that URL.
func (c catalog) FeedsLike(f model.Feed) ([]model.Feed, error) {
	found, err := c.db.FeedsLike(f)
	storedURL, hasTokens := c.feeds.storedURLs.Load(f.URL)
	if err != nil || !hasTokens || f.UserID != model.AdminID {
		return found, err
	}
	hidden := f
	hidden.URL = storedURL.(string)
	others, err := c.db.FeedsLike(hidden)
	for _, other := range others {
		if other.URL == hidden.URL {
			other.URL = f.URL
			found = append(found, other)
		}
	}
	return found, err
}

func (c catalog) SaveFeed(old, f model.Feed) (bool, error) {
	return c.db.SaveFeed(c.feeds.toSave(old, f))
}

func (c catalog) RemoveFeed(f model.Feed) error { return c.db.RemoveFeed(c.feeds.asStored(f)) }

func (c catalog) Webhook(id int64) (model.Webhook, error) { return c.webhooks.read(c.db.Webhook(id)) }

func (c catalog) WebhooksOf(userID int64) ([]model.Webhook, error) {
	return c.webhooks.readAll(c.db.WebhooksOf(userID))
}

func (c catalog) WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error) {
	found, err := c.db.WebhooksByName(q)
	for i := range found {
		found[i].Webhook, _ = c.webhooks.read(found[i].Webhook, nil)
	}
	return found, err
}

func (c catalog) SaveWebhook(old, w model.Webhook) (bool, error) {
	return c.db.SaveWebhook(c.webhooks.toSave(old, w))
}

func (c catalog) RemoveWebhook(w model.Webhook) error {
	return c.db.RemoveWebhook(c.webhooks.asStored(w))
}

// These pass through: they neither store nor return a setting.

func (c catalog) Now() time.Time                        { return c.db.Now() }
func (c catalog) NewID(kind string) (int64, error)      { return c.db.NewID(kind) }
func (c catalog) LastEvent() (int64, error)             { return c.db.LastEvent() }
func (c catalog) InBulk(save func() error) error        { return c.db.InBulk(save) }
func (c catalog) User(id int64) (model.User, error)     { return c.db.User(id) }
func (c catalog) SaveUser(old, u model.User) error      { return c.db.SaveUser(old, u) }
func (c catalog) RemoveUser(u model.User) error         { return c.db.RemoveUser(u) }
func (c catalog) AddKey(k model.Key) error              { return c.db.AddKey(k) }
func (c catalog) RemoveKey(id int64) error              { return c.db.RemoveKey(id) }
func (c catalog) CountFeeds(userID int64) (int, error)  { return c.db.CountFeeds(userID) }
func (c catalog) Health(id int64) (model.Health, error) { return c.db.Health(id) }

func (c catalog) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	return c.db.CountWebhooks(userID)
}

func (c catalog) UsersByName(from string, limit int) ([]model.User, error) {
	return c.db.UsersByName(from, limit)
}

// A table is what one transaction has read and saved of the feeds, or of the webhooks.
type table[T any] struct {
	*kind[T]
	stored map[int64]T // with references
	tokens map[int64][]token
}

func newTable[T any](k *kind[T]) table[T] { return table[T]{k, map[int64]T{}, map[int64][]token{}} }

func (t table[T]) read(object T, err error) (T, error) {
	if p := t.parts(&object); p.FromFile {
		t.stored[p.id] = object
		t.tokens[p.id] = t.reveal(&object)
	}
	return object, err
}

func (t table[T]) readAll(objects []T, err error) ([]T, error) {
	for i := range objects {
		objects[i], _ = t.read(objects[i], nil)
	}
	return objects, err
}

// asStored undoes read.
func (t table[T]) asStored(object T) T {
	if stored, found := t.stored[t.parts(&object).id]; found {
		return stored
	}
	return object
}

// toSave returns an object before and after an edit, both with references. Only
// the file says which variables it uses; any other edit hides the tokens that it had.
func (t table[T]) toSave(old, edited T) (_, _ T) {
	p := t.parts(&edited)
	if p.listing.Listed {
		t.tokens[p.id] = tokensOf(p.listing.Variables)
	}
	if tokens := t.tokens[p.id]; tokens != nil {
		hide := replacing(tokens, t.vault.hide)
		t.rewrite(func(s string) string {
			if reference.MatchString(s) { // It could not be revealed, so it is hidden already.
				return s
			}
			return hide(s)
		}, &edited)
	}
	old = t.asStored(old)
	t.stored[p.id] = edited
	return old, edited
}
