package backend

import (
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Catalog is a transaction's access to users, keys, feeds and webhooks. A
// function returns an error only for an object that is not found. If the database
// fails it panics, and the backend returns that from EditCatalog.
type Catalog struct {
	Now       time.Time
	LastEvent func() int64
	Lookup    rules.Lookup

	Users    Users
	Keys     Keys
	Feeds    Objects[model.Feed]
	Webhooks Objects[model.Webhook]

	// Health returns that of a webhook which the transaction has read.
	Health func(webhookID int64) model.Health

	// InBulk runs a function that saves many objects and reads none of them back.
	InBulk func(func())
}

// Users are the users of a [Catalog].
type Users struct {
	NewID  func() int64
	Get    func(id int64) (model.User, error)
	ByName func(from string, limit int) []model.User
	Save   func(old, u model.User) // old is zero for a new one
	Remove func(model.User)        // with their keys
}

// Keys are the API keys of a [Catalog].
type Keys struct {
	NewID  func() int64
	Add    func(model.Key) // in place of any with the same hash
	Remove func(id int64) error
}

// Objects are the feeds, or the webhooks, of a [Catalog].
type Objects[T any] struct {
	NewID  func() int64
	Get    func(id int64) (T, error)
	Of     func(userID int64) []T // retired or not
	Count  func(userID int64) int
	Save   func(old, edited T) (changed bool) // old is zero for a new one
	Remove func(T)

	// FromFile returns those that the configuration file owns, retired or not.
	// It is called only to apply the file, before any lookup.
	FromFile func() []T
}

func (o Objects[T]) forFile() rules.Stored[T] {
	load := func(id int64) T {
		object, err := o.Get(id)
		if err != nil {
			panic(fmt.Errorf("an index lists what is not there: %w", err))
		}
		return object
	}
	return rules.Stored[T]{FromFile: o.FromFile(), Load: load, NewID: o.NewID}
}

// editCatalog is EditCatalog for an edit that has a result.
func editCatalog[T any](s Shared, edit func(Catalog) (T, error)) (T, error) {
	var result T
	err := s.EditCatalog(func(c Catalog) (err error) {
		result, err = edit(c)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// admit checks that a new object may be added, and returns its standing.
func (o Objects[T]) admit(c Catalog, i rules.Identity, asked model.Standing, quota int) (model.Standing, error) {
	owner, err := c.Users.Get(i.User)
	if err != nil {
		return asked, err
	}
	if err := rules.CheckUnique(i, c.Lookup); err != nil {
		return asked, err
	}
	if err := rules.CheckQuota(quota, func() int { return o.Count(i.User) }); err != nil {
		return asked, err
	}
	return rules.NewStanding(asked, owner, c.Now), nil
}

func (o Objects[T]) removeIf(id int64, check func(T) error) error {
	object, err := o.Get(id)
	if err != nil {
		return err
	}
	if check != nil {
		if err := check(object); err != nil {
			return err
		}
	}
	o.Remove(object)
	return nil
}
