package admin

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/feedout"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// FeedOut returns the newest entries that [Admin.Items] would list, each once and
// as it was last seen. name is the last part of the feed's own address.
func (a *Admin) FeedOut(ctx context.Context, c Caller, q wire.ItemQuery, name string) (feedout.Feed, error) {
	query, err := a.itemQuery(c, q)
	if err != nil {
		return feedout.Feed{}, err
	}
	query.Newest, query.Entries = true, true
	page, err := history.Search(ctx, a.store, query)
	if err != nil {
		return feedout.Feed{}, err
	}
	shown, err := a.onEarlierPages(ctx, query)
	if err != nil {
		return feedout.Feed{}, err
	}
	if err := a.dateByArrival(page.Events); err != nil {
		return feedout.Feed{}, err
	}
	selection := wire.ItemQuery{Search: q.Search, Feed: q.Feed, Tag: q.Tag, Webhook: q.Webhook}
	feed := feedout.Feed{
		ID:    fmt.Sprintf("urn:feedlatch:items:%d:%x", c.UserID, xxhash.Sum64String(selection.Values().Encode())),
		Title: cmp.Or(text.Line(q.Title), titleOf(selection)),
	}
	for i := range page.Events {
		e := &page.Events[i]
		if shown[history.EntryOf(e)] {
			continue
		}
		feed.Entries = append(feed.Entries, feedout.Entry{
			ID: fmt.Sprint("urn:feedlatch:entry:", history.EntryOf(e)), Updated: e.CreatedAt, Entry: e.Entry, Source: e.Feed,
		})
	}
	if !page.AtEnd && !q.Standalone {
		q.After = fmt.Sprint(page.Cursor)
		feed.Next = name + "?" + q.Values().Encode()
	}
	return feed, nil
}

// onEarlierPages returns the entries that come before the page of a query. A reader that
// met one again would take its older version for an edit, or for another post. The work
// is that of one search, so it may not find all that are before a very late page.
func (a *Admin) onEarlierPages(ctx context.Context, query history.Query) (map[int64]bool, error) {
	shown := map[int64]bool{}
	if query.Cursor == 0 {
		return shown, nil
	}
	query.Newest = false
	query.Cursor-- // The event at the cursor belongs to the page before.
	query.Limit = math.MaxInt
	earlier, err := history.Search(ctx, a.store, query)
	for i := range earlier.Events {
		shown[history.EntryOf(&earlier.Events[i])] = true
	}
	return shown, err
}

// dateByArrival gives each entry without a date the time of its first event, while that is
// stored. Else its only date would move with each edit, which a reader may take for a new post.
func (a *Admin) dateByArrival(events []model.Event) error {
	var undated []*model.Event
	for i := range events {
		if events[i].Entry.PublishedAt.IsZero() {
			undated = append(undated, &events[i])
		}
	}
	if len(undated) == 0 {
		return nil
	}
	first, err := a.store.Versions(each(undated, history.EntryOf))
	for _, e := range undated {
		e.Entry.PublishedAt = first[history.EntryOf(e)].Event.CreatedAt
	}
	return err
}

func titleOf(q wire.ItemQuery) string {
	var parts []string
	for _, part := range [][2]string{{"for", q.Webhook}, {"from", q.Feed}, {"tagged", q.Tag}, {"matching", q.Search}} {
		if value := text.Line(part[1]); value != "" {
			parts = append(parts, part[0]+" "+value)
		}
	}
	return strings.TrimSpace("feedlatch: entries " + strings.Join(parts, ", "))
}
