package format

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"html"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/payload"
	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

var minifluxFormat = Format{
	name:      "miniflux",
	Batch:     100,
	newSecret: hex.EncodeToString,
	render:    renderMiniflux,
	unlimited: true,
	digestKey: func(e *model.Event) groupKey { return groupKey{e.Type, e.FeedID} },
	sign: func(r Request, d draft, now time.Time) {
		r.Header.Set(minifluxEventHeader, batchEventNames[d.Events[0].Type])
		r.Header.Set(signature.IDHeader, d.id())
		r.Header.Set(signature.MinifluxHeader, signature.Miniflux(d.soleSecret(now), r.Body))
	},
}

const minifluxEventHeader = "X-Miniflux-Event-Type"

type minifluxPayload struct {
	EventType string                  `json:"event_type"`
	Test      bool                    `json:"test,omitempty"`
	Feed      payload.MinifluxFeed    `json:"feed"`
	Entries   []payload.MinifluxEntry `json:"entries"`
	Alert     *alertJSON              `json:"alert,omitempty"`
}

func renderMiniflux(d draft) (Request, error) {
	first, user := &d.Events[0], d.webhook.UserID
	feed := payload.MinifluxFeed{
		ID:         first.FeedID,
		UserID:     user,
		CategoryID: 1,
		FeedURL:    first.Feed.URL,
		SiteURL:    first.Feed.SiteURL,
		Title:      cmp.Or(first.Feed.Title, first.Feed.Name),
		CheckedAt:  first.CreatedAt.UTC().Format(time.RFC3339),
	}
	// A feed has one category in Miniflux; the first tag stands in for it.
	feed.Category.ID, feed.Category.Title = feed.CategoryID, "All"
	if len(first.Feed.Tags) > 0 {
		feed.Category.Title = first.Feed.Tags[0]
	}
	body := minifluxPayload{batchEventNames[first.Type], isTestEntry(first), feed, []payload.MinifluxEntry{}, alertJSONOf(first, time.RFC3339)}
	for i := range d.Events {
		if e := &d.Events[i]; IsEntryEvent(e.Type) {
			body.Entries = append(body.Entries, minifluxEntryOf(e, user))
		}
	}
	return jsonRequest(d.webhook.URL, &body)
}

func minifluxEntryOf(e *model.Event, user int64) payload.MinifluxEntry {
	const wordsPerMinute = 265
	content := cmp.Or(e.Entry.ContentHTML, html.EscapeString(e.Entry.Summary))
	hash := sha256.Sum256([]byte(cmp.Or(e.Entry.GUID, e.Entry.URL, e.Entry.Title)))
	created := e.CreatedAt.UTC().Format(time.RFC3339)
	entry := payload.MinifluxEntry{
		ID:          e.Number,
		UserID:      user,
		FeedID:      e.FeedID,
		Status:      "unread",
		Hash:        hex.EncodeToString(hash[:]),
		Title:       e.Entry.Title,
		URL:         e.Entry.URL,
		PublishedAt: *cmp.Or(timeOrNull(e.Entry.PublishedAt, time.RFC3339), &created),
		CreatedAt:   created,
		ChangedAt:   created,
		Content:     content,
		Author:      e.Entry.Author,
		ReadingTime: (len(strings.Fields(text.Visible(content))) + wordsPerMinute - 1) / wordsPerMinute,
		Enclosures:  []payload.MinifluxEnclosure{},
		Tags:        listOrEmpty(e.Entry.Categories),
	}
	for _, m := range e.Entry.Media {
		entry.Enclosures = append(entry.Enclosures,
			payload.MinifluxEnclosure{UserID: user, EntryID: e.Number, URL: m.URL, MimeType: m.Type, Size: m.Length})
	}
	return entry
}
