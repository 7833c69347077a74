// Package history reads the stored entries again: to search them, to compare what
// two settings would have sent, and to replay them to a webhook.
//
// It decides nothing itself. Who gets an event is asked of the router that fan-out
// asks, and which copies are held back of package dedupe. It keeps no index, and reads
// a page at a time, so no write waits for it.
package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

// Store is the operations of store.Store that this package uses.
type Store interface {
	Webhook(id int64) (model.WebhookInfo, error)
	Webhooks(userID int64) ([]model.WebhookInfo, error)
	Span(userID int64, since, until time.Time) (model.Span, error)
	History(q model.HistoryQuery) ([]model.Event, error)
	Versions(events []int64) (map[int64]model.Version, error)
	FeedTags(feedIDs []int64) (map[int64][]string, error)
	DeliveriesOf(events []int64) (map[int64][]model.Delivery, error)
	Announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error)
	SaveReplay(r model.Replay) (model.Replayed, error)
	Record(key string) (model.Record, error)
	UpdateRecord(key string, edit func(*model.Record) error) error
}

// Pages begin small, since the first may be all that is needed, and its entries may be large.
const (
	firstPage   = 16
	largestPage = 512
	pageBytes   = 4 << 20
)

// longestChain is how many earlier versions of an entry are routed again. Of the one
// before those, the webhooks that really had it count.
const longestChain = 32

// A walk passes over stored events, with all that its selections need to route them.
type walk struct {
	store      Store
	reader     *route.Reader
	selections []*selection

	needsTags bool
	tags      map[int64][]string // of the feeds that are followed now, as far as the walk has met them
	metFeeds  map[int64]bool

	needsVersions bool                    // even those that every selection has routed
	versions      map[int64]model.Version // those that the present page's edits follow

	events, bytes int // read so far, as far as they were noted
}

// note counts an event as read, and returns its size.
func (w *walk) note(e *model.Event) int {
	size := format.Size([]model.Event{*e})
	w.events++
	w.bytes += size
	return size
}

func newWalk(ctx context.Context, st Store) *walk {
	return &walk{store: st, reader: route.NewReader(ctx), tags: map[int64][]string{}, metFeeds: map[int64]bool{}}
}

// eachPage visits the events of q until they end, or visit wants no more. visit must not wait for anything.
func (w *walk) eachPage(ctx context.Context, q model.HistoryQuery, visit func(page []model.Event) (more bool, _ error)) error {
	q.Limit, q.MaxBytes = firstPage, pageBytes
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, err := w.store.History(q)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := w.loadTags(page); err != nil {
			return err
		}
		if err := w.loadVersions(page); err != nil {
			return err
		}
		more, err = w.visitPage(page, visit)
		if err != nil {
			return err
		}
		if last := page[len(page)-1].Number; q.Newest {
			q.Before = last
		} else {
			q.After = last
		}
		q.Limit = min(2*len(page), largestPage)
	}
	return nil
}

func (w *walk) visitPage(page []model.Event, visit func([]model.Event) (bool, error)) (bool, error) {
	defer w.reader.Rest()
	more, err := visit(page)
	for _, s := range w.selections {
		s.forgetBefore(page)
	}
	return more, err
}

func (w *walk) loadTags(page []model.Event) error {
	if !w.needsTags {
		return nil
	}
	var ids []int64
	for i := range page {
		if id := page[i].FeedID; !w.metFeeds[id] {
			w.metFeeds[id] = true
			ids = append(ids, id)
		}
	}
	if ids == nil {
		return nil
	}
	found, err := w.store.FeedTags(ids)
	maps.Copy(w.tags, found)
	return err
}

// loadVersions reads the versions before a page's edits, back to one that every selection has routed.
func (w *walk) loadVersions(page []model.Event) error {
	if len(w.selections) == 0 && !w.needsVersions {
		return nil
	}
	w.versions = map[int64]model.Version{}
	var missing []int64
	for i := range page {
		if page[i].Previous != 0 {
			missing = append(missing, page[i].Previous)
		}
	}
	for depth := 0; depth <= longestChain && len(missing) > 0; depth++ {
		found, err := w.store.Versions(missing)
		if err != nil {
			return err
		}
		missing = nil
		for number, v := range found {
			w.versions[number] = v
			w.note(&v.Event)
			isNew := func(s *selection) bool { return !s.hasRouted(number) }
			if v.Event.Previous != 0 && (w.needsVersions || slices.ContainsFunc(w.selections, isNew)) {
				missing = append(missing, v.Event.Previous)
			}
		}
		missing = slices.DeleteFunc(missing, func(number int64) bool { return w.versions[number].Event.Number != 0 })
	}
	return nil
}

// withTags returns e as if its feed had had these tags.
func withTags(e *model.Event, tags []string) *model.Event {
	if slices.Equal(e.Feed.Tags, tags) {
		return e
	}
	tagged := *e
	tagged.Feed.Tags = tags
	return &tagged
}

// sentAs returns e as a webhook gets it.
func sentAs(e *model.Event, as model.EventType) *model.Event {
	if as == e.Type {
		return e
	}
	return new(e.AsCreated())
}
