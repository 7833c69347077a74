package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/feedout"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
)

// FeedOut returns the newest entries that [Admin.Items] would list, each once, in the order of their
// arrival and as they were last stored. address gives the URL of a page.
func (a *Admin) FeedOut(ctx context.Context, c Caller, q wire.ItemQuery, address func(wire.ItemQuery) string) (feedout.Feed, error) {
	query, err := a.itemQuery(c, q)
	if err != nil {
		return feedout.Feed{}, err
	}
	query.Newest, query.Entries = true, true
	page, err := a.searchHistory(ctx, c, query)
	if err != nil {
		return feedout.Feed{}, err
	}
	later, err := a.laterVersions(page.Events, 1)
	if err != nil {
		return feedout.Feed{}, err
	}
	selection := wire.ItemQuery{Search: q.Search, Feed: q.Feed, Tag: q.Tag, Webhook: q.Webhook}
	feed := feedout.Feed{
		ID:    fmt.Sprintf("urn:feedlatch:items:%d:%x", c.UserID, xxhash.Sum64String(selection.Values().Encode())),
		Title: cmp.Or(text.Line(q.Title), titleOf(selection)),
	}
	for _, e := range page.Events {
		entry := feedout.Entry{ID: fmt.Sprint("urn:feedlatch:entry:", history.EntryOf(&e)), Updated: e.CreatedAt, Entry: e.Entry, Source: e.Feed}
		for _, last := range later[e.Number] {
			entry.Entry, entry.Updated = last.Entry, last.CreatedAt
		}
		// Without a date of its own, its only one would move with each edit, which a reader may take for a new post.
		entry.PublishedAt = cmp.Or(entry.PublishedAt, e.CreatedAt)
		feed.Entries = append(feed.Entries, entry)
	}
	if q.Standalone {
		return feed, nil
	}
	feed.Self = address(q)
	if !page.AtEnd {
		q.After = fmt.Sprint(page.Cursor)
		feed.Next = address(q)
	}
	return feed, nil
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
