package conceal

import (
	"cmp"
	"sync"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Backend is another, with references in place of tokens in all that it
// stores. Only what the configuration file owns is concealed, with the polls and
// attempts of those feeds and webhooks that have a token.
type Backend struct {
	backend.Backend
	Variables

	feeds    kind[model.Feed]
	webhooks kind[model.Webhook]
}

// New wraps b.
func New(b backend.Backend) *Backend {
	c := &Backend{Backend: b}
	c.feeds.variables, c.feeds.rewrite = &c.Variables, rewrite.feed
	c.feeds.parts = func(f *model.Feed) (int64, string, *model.Standing) { return f.ID, f.URL, &f.Standing }
	c.webhooks.variables, c.webhooks.rewrite = &c.Variables, rewrite.webhook
	c.webhooks.parts = func(w *model.Webhook) (int64, string, *model.Standing) { return w.ID, w.URL, &w.Standing }
	return c
}

// A kind is the feeds, or the webhooks.
type kind[T any] struct {
	variables *Variables
	rewrite   func(rewrite, *T)
	parts     func(*T) (id int64, url string, _ *model.Standing)

	holders sync.Map // id → urlForms, of those that were read with a reference
}

type urlForms struct{ revealed, stored string }

func (k *kind[T]) hide(object T) T {
	if _, _, standing := k.parts(&object); standing.FromFile {
		k.rewrite(k.variables.hide, &object)
	}
	return object
}

func (k *kind[T]) reveal(object *T) {
	id, stored, standing := k.parts(object)
	if !standing.FromFile {
		return
	}
	standing.MaskedURL = k.variables.maskKeys(stored)
	_, holds := k.holders.Load(id)
	k.rewrite(func(s string) string {
		holds = holds || hasReference(s)
		s, missing := k.variables.reveal(s)
		standing.MissingVariable = cmp.Or(standing.MissingVariable, missing)
		return s
	}, object)
	if holds {
		_, revealed, _ := k.parts(object)
		k.holders.Store(id, urlForms{revealed, stored})
	}
}

// storedURL returns what the database has for a URL that was read from it, and
// whether that feed or webhook has any token.
func (k *kind[T]) storedURL(id int64, url string) (stored string, holds bool) {
	found, holds := k.holders.Load(id)
	if holds && found.(urlForms).revealed == url {
		return found.(urlForms).stored, true
	}
	return url, holds
}

// wrap lets the rules of a transaction see tokens, and its indexes see references.
func (k *kind[T]) wrap(inner backend.Objects[T]) backend.Objects[T] {
	stored := map[int64]T{} // the file's own, as the transaction has them
	read := func(object T) T {
		if id, _, standing := k.parts(&object); standing.FromFile {
			stored[id] = object
		}
		k.reveal(&object)
		return object
	}
	readAll := func(objects []T) []T {
		for i := range objects {
			objects[i] = read(objects[i])
		}
		return objects
	}
	asStored := func(object T) T {
		id, _, _ := k.parts(&object)
		if original, found := stored[id]; found {
			return original
		}
		return object
	}

	outer := inner
	outer.Get = func(id int64) (T, error) {
		object, err := inner.Get(id)
		return read(object), err
	}
	outer.Of = func(userID int64) []T { return readAll(inner.Of(userID)) }
	outer.FromFile = func() []T { return readAll(inner.FromFile()) }
	outer.Remove = func(object T) { inner.Remove(asStored(object)) }
	outer.Save = func(old, edited T) bool {
		old, edited = asStored(old), k.hide(edited)
		id, _, _ := k.parts(&edited)
		stored[id] = edited
		return inner.Save(old, edited)
	}
	return outer
}

// EditCatalog implements backend.Steps.
func (b *Backend) EditCatalog(edit func(backend.Catalog) error) error {
	return b.Backend.EditCatalog(func(c backend.Catalog) error {
		c.Feeds, c.Webhooks = b.feeds.wrap(c.Feeds), b.webhooks.wrap(c.Webhooks)
		lookup := c.Lookup
		c.Lookup = func(i rules.Identity, field string) (int64, func() string) {
			id, name := lookup(i, field)
			if id != 0 || field != rules.FieldURL || i.User != model.AdminID {
				return id, name
			}
			hidden := b.hide(i.URL)
			if hidden == i.URL {
				return id, name
			}
			i.URL = hidden
			return lookup(i, field)
		}
		return edit(c)
	})
}

func (b *Backend) revealFeed(f model.FeedInfo, err error) (model.FeedInfo, error) {
	if f.FromFile {
		b.feeds.reveal(&f.Feed)
		rewrite(b.revealText).status(&f.Status)
	}
	return f, err
}

// Feed implements backend.Listings.
func (b *Backend) Feed(id int64) (model.FeedInfo, error) { return b.revealFeed(b.Backend.Feed(id)) }

// FeedByName implements backend.Listings.
func (b *Backend) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	return b.revealFeed(b.Backend.FeedByName(userID, name))
}

// EachFeed implements backend.Listings.
func (b *Backend) EachFeed(visit func(model.FeedInfo)) error {
	return b.Backend.EachFeed(func(f model.FeedInfo) {
		f, _ = b.revealFeed(f, nil)
		visit(f)
	})
}

// Feeds implements backend.Listings.
func (b *Backend) Feeds(q model.FeedQuery) ([]model.FeedInfo, string, error) {
	page, next, err := b.Backend.Feeds(q)
	for i := range page {
		page[i], _ = b.revealFeed(page[i], nil)
	}
	return page, next, err
}

// Webhook implements backend.Listings.
func (b *Backend) Webhook(id int64) (model.WebhookInfo, error) {
	w, err := b.Backend.Webhook(id)
	b.webhooks.reveal(&w.Webhook)
	return w, err
}

// Webhooks implements backend.Steps.
func (b *Backend) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	all, err := b.Backend.Webhooks(userID)
	for i := range all {
		b.webhooks.reveal(&all[i].Webhook)
	}
	return all, err
}
