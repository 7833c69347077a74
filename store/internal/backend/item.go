package backend

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/model"
)

// An Item is one thing that a database holds, in a form that every backend can
// export and import: a [model.User], [model.Key], [model.Event], [model.Delivery]
// or [model.WebhookInfo], or a type of this file. Indexes and totals follow from
// the items. Webhooks come after their deliveries, and [Counters] come last.
type Item any

// An Exporter passes all the items of a database to put, and stops at its first error.
type Exporter func(put func(Item) error) error

// A StoredFeed is a feed with the poller's memory of its entries.
type StoredFeed struct {
	model.FeedInfo
	Entries []byte
}

// A VerdictBatch is one poll's verdicts in one of a feed's rings.
type VerdictBatch struct {
	FeedID, Ring int64
	Total        int64 // how many the ring has ever had, with these
	Verdicts     []model.Verdict
}

// A LoggedAttempt is an attempt with its delivery's id.
type LoggedAttempt struct {
	ID model.DeliveryID
	model.Attempt
}

// An AnnouncedLink is what Dedupe remembers of a link.
type AnnouncedLink struct {
	dedupe.Link
	dedupe.Announcement
}

// A UserHour is an hour of one user's activity.
type UserHour struct {
	UserID int64
	model.Hour
}

// UserMarks are what of a user's rules.Account does not follow from the other items.
type UserMarks struct{ UserID, Routed, Swept int64 }

// A NamedRecord is a record with its key.
type NamedRecord struct {
	Key string
	model.Record
}

// A RemovedWebhook is the id of a webhook that is still to be purged.
type RemovedWebhook int64

// Counters are the numbers that a database goes on from.
type Counters struct {
	Event    int64 // the last event number given out
	Cursor   int64 // see rules.Marks
	Swept    int64 // events up to it are past the retention
	Revision int64 // counts changes to webhooks
	Restored int64 // events up to it came from a backup

	User, Key, Feed, Webhook int64 // the last ids given out
}

// Micros is a time as indexes have it. The zero time sorts first.
func Micros(at time.Time) int64 { return max(at.UnixMicro(), 0) }

// InGroups passes all that export has to save, a thousand items at a time.
func InGroups(export Exporter, save func([]Item) error) error {
	var group []Item
	err := export(func(item Item) error {
		group = append(group, item)
		if len(group) < 1000 {
			return nil
		}
		full := group
		group = nil
		return save(full)
	})
	if err != nil {
		return err
	}
	return save(group)
}
