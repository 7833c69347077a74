package notifier

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"html"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/signature"
	"github.com/feedlatch/feedlatch/store"
)

var minifluxFormat = format{
	name:      "miniflux",
	batch:     100,
	newSecret: hex.EncodeToString,
	render:    renderMiniflux,
	sign: func(r Request, d draft, now time.Time) {
		r.Header.Set(minifluxEventHeader, batchEventNames[d.events[0].Type])
		r.Header.Set(signature.IDHeader, d.id())
		r.Header.Set(signature.MinifluxHeader, signature.Miniflux(d.soleSecret(now), r.Body))
	},
}

const minifluxEventHeader = "X-Miniflux-Event-Type"

type minifluxPayload struct {
	EventType string          `json:"event_type"`
	Feed      minifluxFeed    `json:"feed"`
	Entries   []minifluxEntry `json:"entries"`
	Alert     *alertJSON      `json:"alert,omitempty"`
}

type minifluxFeed struct {
	ID         int64 `json:"id"`
	UserID     int64 `json:"user_id"`
	CategoryID int64 `json:"category_id"`
	Category   struct {
		ID    int64  `json:"id"`
		Title string `json:"title"`
	} `json:"category"`
	FeedURL   string `json:"feed_url"`
	SiteURL   string `json:"site_url"`
	Title     string `json:"title"`
	CheckedAt string `json:"checked_at"`
}

type minifluxEntry struct {
	ID          int64               `json:"id"`
	UserID      int64               `json:"user_id"`
	FeedID      int64               `json:"feed_id"`
	Status      string              `json:"status"`
	Hash        string              `json:"hash"`
	Title       string              `json:"title"`
	URL         string              `json:"url"`
	CommentsURL string              `json:"comments_url"`
	PublishedAt string              `json:"published_at"`
	CreatedAt   string              `json:"created_at"`
	ChangedAt   string              `json:"changed_at"`
	Content     string              `json:"content"`
	Author      string              `json:"author"`
	ShareCode   string              `json:"share_code"`
	Starred     bool                `json:"starred"`
	ReadingTime int                 `json:"reading_time"`
	Enclosures  []minifluxEnclosure `json:"enclosures"`
	Tags        []string            `json:"tags"`
}

type minifluxEnclosure struct {
	ID               int64  `json:"id"`
	UserID           int64  `json:"user_id"`
	EntryID          int64  `json:"entry_id"`
	URL              string `json:"url"`
	MimeType         string `json:"mime_type"`
	Size             int64  `json:"size"`
	MediaProgression int64  `json:"media_progression"`
}

func renderMiniflux(d draft) (Request, error) {
	first, user := &d.events[0], d.webhook.UserID
	feed := minifluxFeed{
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
	payload := minifluxPayload{batchEventNames[first.Type], feed, []minifluxEntry{}, alertJSONOf(first, time.RFC3339)}
	for i := range d.events {
		if e := &d.events[i]; isEntryEvent(e.Type) {
			payload.Entries = append(payload.Entries, minifluxEntryOf(e, user))
		}
	}
	return jsonRequest(d.webhook.URL, &payload)
}

func minifluxEntryOf(e *store.Event, user int64) minifluxEntry {
	const wordsPerMinute = 265
	content := cmp.Or(e.Entry.ContentHTML, html.EscapeString(e.Entry.Summary))
	hash := sha256.Sum256([]byte(cmp.Or(e.Entry.GUID, e.Entry.URL, e.Entry.Title)))
	created := e.CreatedAt.UTC().Format(time.RFC3339)
	entry := minifluxEntry{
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
		ReadingTime: (len(strings.Fields(visibleText(content))) + wordsPerMinute - 1) / wordsPerMinute,
		Enclosures:  []minifluxEnclosure{},
		Tags:        listOrEmpty(e.Entry.Categories),
	}
	for _, m := range e.Entry.Media {
		entry.Enclosures = append(entry.Enclosures,
			minifluxEnclosure{UserID: user, EntryID: e.Number, URL: m.URL, MimeType: m.Type, Size: m.Length})
	}
	return entry
}
