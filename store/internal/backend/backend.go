// Package backend says what package store needs of a database, and has the code
// that every database shares: the operations that are made of smaller steps, the
// queue of writes, and the buffer of unchanged polls.
//
// Packages store and private document what each operation guarantees. Of
// feedlatch this one imports only model, private and rules.
package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Backend is an open database. Its operations are coarse, so that each can be
// a few round trips to a server. The rest are methods of [Shared].
type Backend interface {
	Steps
	Listings
	Polls
	Outbox
	Log
	Pruner

	Record(key string) (model.Record, error)
	UpdateRecord(key string, edit func(*model.Record) error) error

	// Follow starts reporting the changes that other processes have made since
	// the database was opened. It may be called again.
	Follow()

	// Export passes a consistent copy of everything to put.
	Export(put func(Item) error) error

	Health() model.Condition
	Stats() (model.Stats, error)
	Close() error
}

// Listings read the catalog: users, keys, feeds and webhooks.
type Listings interface {
	User(id int64) (model.User, error)
	Users() ([]model.User, error)
	UsersByName(from string, limit int) ([]model.User, error)
	KeyByHash(hash []byte) (model.Key, error)
	Keys(userID int64) ([]model.Key, error)

	Feed(id int64) (model.FeedInfo, error)
	FeedByName(userID int64, name string) (model.FeedInfo, error)
	EachFeed(visit func(model.FeedInfo)) error
	Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error)
	CountFeeds(userID int64) (model.FeedCounts, error)
	CountTags(userID int64) (map[string]int, error)

	Webhook(id int64) (model.WebhookInfo, error)
}

// Polls are what the poller reads and writes.
type Polls interface {
	Memory(feedID int64) (model.Memory, error)
	RecordPoll(p model.Poll) error
	NoteUnchanged(feedID int64, at time.Time, fetch []byte)
	Verdicts(feedID int64) ([]model.Verdict, error)
}

// The Outbox is what the notifier reads and writes.
type Outbox interface {
	Backlog(limit int) (model.Backlog, error)
	DeferredUsers() ([]int64, error)
	DeferredBacklog(userID int64, limit int) (model.Backlog, error)
	SaveRouting(userID, through int64, r model.Routing) error
	Unbatch(id model.DeliveryID) error
	Pending(webhookID, from int64) (page []model.Job, more bool, err error)
	Gather(g model.Gathering) error

	NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error)
	NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error)
	SaveResult(url string, r model.Result) <-chan error
	RecordTest(webhookID int64, e model.Event) (model.Job, error)
}

// The Log is what happened.
type Log interface {
	Event(number int64) (model.Event, error)
	Events(userID, after int64, limit int) ([]model.Event, error)
	Fate(webhookID int64, e model.Event) (model.Fate, error)
	Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error)
	Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error)
	Activity(userID int64, now time.Time) ([]model.Hour, error)
}

// Steps are what the operations of [Shared] are made of.
type Steps interface {
	// EditCatalog commits what edit does, with no other write in between. edit
	// may run more than once.
	EditCatalog(edit func(Catalog) error) error

	// EditDelivery commits what edit makes of one delivery, and returns that.
	EditDelivery(id model.DeliveryID, edit DeliveryEdit) (_ model.Delivery, changed bool, _ error)

	// EditDeliveries edits the selected deliveries in small commits, and returns how many changed.
	EditDeliveries(ctx context.Context, s Selection, edit DeliveryEdit) (int, error)

	// Purge deletes, in small commits, what a removed webhook has left behind.
	Purge(ctx context.Context, webhookID int64) error

	// RemoveFeedsOf removes, in small commits, a user's feeds and the item events that no delivery refers to.
	RemoveFeedsOf(ctx context.Context, userID int64) error

	Webhooks(userID int64) ([]model.WebhookInfo, error)
}

// Shared adds to a backend the operations that are written once for all.
type Shared struct{ Backend }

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
