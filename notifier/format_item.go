package notifier

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/signature"
	"github.com/feedlatch/feedlatch/store"
)

var itemFormat = format{name: "item", batch: 1, render: renderItem, sign: signItem}

const (
	itemEventHeader = "Feedlatch-Event"
	itemTimeLayout  = "2006-01-02T15:04:05.000Z"
)

type itemEnvelope struct {
	ID        string          `json:"id"`
	Type      store.EventType `json:"type"`
	CreatedAt *string         `json:"createdAt"`
	Data      itemData        `json:"data"`
}

type itemData struct {
	TrackerID *int64       `json:"trackerId,omitempty"`
	Feed      *itemFeed    `json:"feed,omitempty"`
	Item      *itemEntry   `json:"item,omitempty"`
	Webhook   *itemWebhook `json:"webhook,omitempty"`
	Alert     *alertJSON   `json:"alert,omitempty"`
}

type itemFeed struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	SiteURL string   `json:"siteUrl"`
	Tags    []string `json:"tags"`
}

type itemEntry struct {
	ID          int64       `json:"id"`
	ExternalID  string      `json:"externalId"`
	Author      string      `json:"author"`
	Title       string      `json:"title"`
	Summary     string      `json:"summary"`
	ContentHTML *string     `json:"contentHtml,omitempty"`
	Truncated   bool        `json:"truncated,omitempty"`
	URL         string      `json:"url"`
	PublishedAt *string     `json:"publishedAt"`
	Categories  []string    `json:"categories"`
	Media       []itemMedia `json:"media"`
}

type itemMedia struct {
	URL    string `json:"url"`
	Type   string `json:"type"`
	Length int64  `json:"length"`
}

type itemWebhook struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

func renderItem(d draft) (Request, error) {
	e := &d.events[0]
	var data itemData
	switch e.Type {
	case store.Ping:
		data.Webhook = &itemWebhook{d.webhook.ID, d.webhook.Name}
	case store.WebhookFailing:
		data.Webhook = &itemWebhook{e.Alert.WebhookID, e.Alert.WebhookName}
	default:
		data.TrackerID = &e.FeedID
		data.Feed = &itemFeed{e.Feed.Name, e.Feed.Title, e.Feed.SiteURL, listOrEmpty(e.Feed.Tags)}
	}
	if isEntryEvent(e.Type) {
		data.Item = itemEntryOf(e)
	}
	data.Alert = alertJSONOf(e, itemTimeLayout)
	return jsonRequest(d.webhook.URL, &itemEnvelope{d.id(), e.Type, timeOrNull(e.CreatedAt, itemTimeLayout), data})
}

func itemEntryOf(e *store.Event) *itemEntry {
	entry := &e.Entry
	item := &itemEntry{
		ID:          e.Number,
		ExternalID:  entry.GUID,
		Author:      entry.Author,
		Title:       entry.Title,
		Summary:     entry.Summary,
		Truncated:   entry.Truncated,
		URL:         entry.URL,
		PublishedAt: timeOrNull(entry.PublishedAt, itemTimeLayout),
		Categories:  listOrEmpty(entry.Categories),
		Media:       itemMediaOf(entry.Media),
	}
	if !entry.Truncated {
		item.ContentHTML = &entry.ContentHTML
	}
	return item
}

func itemMediaOf(media []store.Media) []itemMedia {
	list := make([]itemMedia, len(media))
	for i, m := range media {
		list[i] = itemMedia(m)
	}
	return list
}

func signItem(r Request, d draft, now time.Time) {
	r.Header.Set(itemEventHeader, string(d.events[0].Type))
	signature.Sign(r.Header, d.id(), r.Body, now, d.secrets(now)...)
}
