// Package backend has what the two backends, bolt and postgres, share with each
// other and with package store: the arguments of the steps that they implement,
// the queue of writes, the buffer of unchanged polls, and the items of a backup.
//
// Package store declares the operations, with their guarantees.
package backend

import (
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Catalog is a transaction's access to users, keys, feeds and webhooks. An id
// that is not stored is a [model.ErrNotFound]. Where a method takes old, that is
// the object as the transaction read it, or zero for a new one.
type Catalog interface {
	// Now returns the time of the transaction.
	Now() time.Time

	// NewID returns the next id of a kind of object, such as rules.KindFeed.
	NewID(kind string) (int64, error)

	// LastEvent returns the last event number that was given out.
	LastEvent() (int64, error)

	// InBulk runs save, which writes many objects and reads none of them back.
	InBulk(save func() error) error

	User(id int64) (model.User, error)
	UsersByName(from string, limit int) ([]model.User, error)
	SaveUser(old, u model.User) error
	RemoveUser(u model.User) error // with their keys

	AddKey(k model.Key) error // in place of any with the same hash
	RemoveKey(id int64) error

	Feed(id int64) (model.Feed, error)
	FeedsOf(userID int64) ([]model.Feed, error) // retired or not
	CountFeeds(userID int64) (int, error)       // retired or not
	SaveFeed(old, f model.Feed) (changed bool, err error)
	RemoveFeed(f model.Feed) error

	// FeedsLike returns the feeds of f's owner that have f's name or URL, and are not retired.
	FeedsLike(f model.Feed) ([]model.Feed, error)

	// FeedsForFile returns, once each, the feeds that the configuration file owns,
	// retired or not, and at least those others of admin's that are like a listed one.
	FeedsForFile(listed []model.Feed) ([]model.Feed, error)

	WebhookCatalog
}

// A DeliveryEdit returns what becomes of a delivery, and whether to save that.
// It may run more than once.
type DeliveryEdit func(d model.Delivery, now time.Time) (_ model.Delivery, changed bool)

// A Selection is the deliveries of one webhook that are listed under a status.
type Selection struct {
	Webhook int64
	Status  model.Status // see rules.ListedStatus
	Waiting bool         // only those that have a due time; for Pending
	FeedID  int64        // only those that hold nothing but this feed, unless zero
	NoTests bool         // for the other statuses, since a test is never pending
}

// Hooks are told of commits. Each may be nil, and must not block.
type Hooks struct {
	OnCommit func(took time.Duration)
	OnChange func(topic model.Topic, id int64)
}

// A Change is something that watchers hear of after the commit.
type Change struct {
	Topic model.Topic
	ID    int64
}

// Changed reports changes, whichever process made them.
func (h Hooks) Changed(changes []Change) {
	if h.OnChange == nil {
		return
	}
	for _, c := range changes {
		h.OnChange(c.Topic, c.ID)
	}
}

// Committed reports a commit of this process.
func (h Hooks) Committed(changes []Change, took time.Duration) {
	h.Changed(changes)
	if h.OnCommit != nil {
		h.OnCommit(took)
	}
}

// Chunk is how many records one commit of a long job passes.
const Chunk = 256

// ErrClosed refuses a write that comes after Close.
var ErrClosed = errors.New("the store is closed")

// NotFound returns a [model.ErrNotFound] that names the object.
func NotFound(kind string, id any) error {
	return fmt.Errorf("%s %v: %w", kind, id, model.ErrNotFound)
}
