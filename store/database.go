package store

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Database has the operations of a [Store] that bbolt and PostgreSQL each
// implement. They are coarse, so that each takes few round trips to a server.
type Database interface {
	UserReads
	FeedReads
	WebhookReads

	// Memory returns what is remembered of a feed's entries.
	Memory(feedID int64) (model.Memory, error)

	// NoteUnchanged notes a poll that found nothing new, and a new FeedStatus.Fetch
	// unless fetch is nil. It makes no transaction. Reads see the note at once; it
	// is saved within a minute and at Close, and a crash before that loses it.
	NoteUnchanged(feedID int64, at time.Time, fetch []byte)

	// Verdicts returns a feed's recent verdicts, newest first: at least the last
	// 200 that caused a listed event, and the last 200 others.
	Verdicts(feedID int64) ([]model.Verdict, error)

	// BacklogUsers returns the users who have events that await fan-out.
	BacklogUsers() ([]int64, error)

	// Backlog returns about limit of a user's oldest events that await fan-out, and a
	// few megabytes at most. Within that it divides a poll only into hundreds, so
	// batches stay whole. It reads no other user's events.
	Backlog(userID int64, limit int) (model.Backlog, error)

	// BacklogSince returns when a user's oldest event that awaits fan-out was
	// created, or zero. It decodes no entry.
	BacklogSince(userID int64) (time.Time, error)

	// SaveRouting makes a pending delivery of each route, and marks the user's events up
	// to through as fanned out. Each webhook's routes must be in event order. It
	// leaves out removed webhooks, events that were fanned out before, and entries
	// that the webhook's Dedupe holds back.
	SaveRouting(userID, through int64, r model.Routing) error

	// WaitingWebhooks returns the webhooks that have pending deliveries, in order. It reads no other.
	WaitingWebhooks() ([]int64, error)

	// Pending returns a webhook's pending deliveries in order, due or not, beginning
	// with the one whose first event is from or the next. It returns a page of them,
	// and says whether there may be more.
	Pending(webhookID, from int64) (page []model.Job, more bool, err error)

	// Gather makes pending deliveries wait, makes them final, or replaces them by
	// digests, all or none. Every event stays in exactly one delivery, and one that
	// was tried or is final is never joined to another. It returns [model.ErrStale]
	// if a delivery has changed since it was read.
	Gather(g model.Gathering) error

	// Unbatch gives each event of a pending batch a delivery of its own, due at
	// once. It is for a webhook whose new format sends one event at a time.
	Unbatch(id model.DeliveryID) error

	// NextDue returns a webhook's next due delivery, leaving out those for whose first
	// event busy is true. It writes nothing, so after a crash the delivery is due
	// again. If none is due, the job has no events and next is when one will be, or
	// zero. A delivery last tried in the future is due, since the clock went back.
	NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error)

	// NextProbe is NextDue for the pending delivery least recently tried, due or not.
	NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error)

	// SaveResult saves an attempt, its delivery's new state and the webhook's health
	// in one transaction. It returns at once; results commit in the order given, and
	// the channel receives one value when this one has, or has failed to. A delivery
	// that was cancelled meanwhile stays so unless the attempt succeeded.
	//
	// url is where the attempt was sent. If the webhook has another URL by now, the
	// result neither pauses, disables nor raises an alert. An empty url is not compared.
	SaveResult(url string, r model.Result) <-chan error

	// RecordTest stores e as a test for one webhook. Nothing is queued: the
	// delivery appears when its one attempt is given to SaveResult.
	RecordTest(webhookID int64, e model.Event) (model.Job, error)

	// Event returns one event.
	Event(number int64) (model.Event, error)

	// LastEvents returns the number of the newest stored event of each of a feed's
	// entries that has one, by its EntryID.
	LastEvents(feedID int64, entryIDs []uint64) (map[uint64]int64, error)

	// Versions returns the versions of those of the item events that are stored.
	// Had is empty until the event is fanned out.
	Versions(events []int64) (map[int64]model.Version, error)

	// Span returns the span of the events that were created from since, and before
	// until. A zero time sets no bound.
	Span(userID int64, since, until time.Time) (model.Span, error)

	// History returns a page of item events, without tests. It is empty only at the
	// end, and reads no other user's events.
	History(q model.HistoryQuery) ([]model.Event, error)

	// FeedTags returns the tags of those of the feeds that exist and are not retired.
	FeedTags(feedIDs []int64) (map[int64][]string, error)

	// DeliveriesOf returns, by event, the deliveries that hold it.
	DeliveriesOf(events []int64) (map[int64][]model.Delivery, error)

	// Announcements returns what fan-out has noted under the links, for Dedupe.
	Announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error)

	// SaveReplay makes pending deliveries of a replay's routes, which are Behind, and
	// notes that the webhook has had their entries. It leaves out, whole, each entry
	// that the webhook has had by now or that pruning has passed, so none is sent twice.
	SaveReplay(r model.Replay) (model.Replayed, error)

	// Fate returns what became of an event for a webhook.
	Fate(webhookID int64, e model.Event) (model.Fate, error)

	// Delivery returns a delivery with its events, and its last 1,000 attempts in order.
	Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error)

	// Deliveries returns a page of the log, newest first, each delivery with only
	// its first event, and the cursor of the next page or zero. A page of one feed
	// may be short, even empty, before the end. Entries come without their ContentHTML.
	Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error)

	// Activity returns a user's last 24 hours, oldest first, ending with the one that holds now.
	Activity(userID int64, now time.Time) ([]model.Hour, error)

	// Record returns the record under key, or a zero one if there is none or it has expired.
	Record(key string) (model.Record, error)

	// UpdateRecord saves what edit makes of the record under key. An empty Value
	// deletes it, and so does [Store.Prune] once it has expired.
	UpdateRecord(key string, edit func(*model.Record) error) error

	// Health reports whether writes work, without making one. Once anything is
	// watched, it also reports a server that cannot be reached.
	Health() model.Condition

	// Stats reads one counter and one delivery for each webhook that has any pending.
	Stats() (model.Stats, error)
}

// steps are the rest of what each backend implements. The methods of [Store]
// are made of them, and nothing else can call them.
type steps interface {
	// EditCatalog commits what edit does, with no other write in between. edit
	// may run more than once.
	EditCatalog(edit func(backend.Catalog) error) error

	// RecordPoll is [Store.RecordPoll] without the pruning.
	RecordPoll(p model.Poll) error

	// EditDelivery commits what edit makes of one delivery, and returns that.
	EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (_ model.Delivery, changed bool, _ error)

	// EditDeliveries edits the selected deliveries in small commits, and returns how many changed.
	EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error)

	// Purge deletes, in small commits, what a removed webhook has left behind.
	Purge(ctx context.Context, webhookID int64) error

	// RemoveFeedsOf removes, in small commits, a user's feeds and the item events that no delivery refers to.
	RemoveFeedsOf(ctx context.Context, userID int64) error

	// Overdue returns the first event since cutoff, and the webhooks with a pending delivery of an earlier one.
	Overdue(cutoff time.Time) (webhookIDs []int64, young int64, err error)

	// Expire applies e, in small commits, to a webhook's deliveries of the events
	// before young, and returns how many were lost.
	Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error)

	// DropOld deletes, in small commits, the log from before cutoff and all else that
	// is past its time. With keepBacklog it leaves the events that await fan-out.
	DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error

	// Account returns a user's account, which is zero if they have never had an event.
	Account(userID int64) (rules.Account, error)

	// Rewind commits rules.Account.Rewound.
	Rewind(userID int64) error

	// DropOldest commits what rules.PlanRoom makes of a user's next few events, if they have more than limit bytes.
	DropOldest(userID, limit int64) error

	// Follow starts reporting the changes that other processes have made since
	// the database was opened. It may be called again.
	Follow()

	// Export passes a consistent copy of everything to put, as it is stored.
	Export(put func(backend.Item) error) error

	// Close commits what is waiting and releases the database.
	Close() error
}

// An implementation is a bolt.DB or a postgres.DB.
type implementation interface {
	Database
	steps
}
