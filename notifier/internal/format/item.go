package format

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/store/model"
)

var itemFormat = Format{name: "item", Batch: 1, render: renderItem, renderDigest: renderItemDigest, unlimited: true, sign: signItem}

const (
	itemEventHeader = "Feedlatch-Event"
	itemTestHeader  = "Feedlatch-Test" // for the receiver of a template that does not print .Test
	itemTimeLayout  = "2006-01-02T15:04:05.000Z"
)

type itemEnvelope struct {
	ID        string          `json:"id"`
	Type      model.EventType `json:"type"`
	Test      bool            `json:"test,omitempty"`
	CreatedAt *string         `json:"createdAt"`
	Data      itemData        `json:"data"`
}

type itemData struct {
	TrackerID *int64       `json:"trackerId,omitempty"`
	Feed      *itemFeed    `json:"feed,omitempty"`
	Item      *itemEntry   `json:"item,omitempty"`
	Webhook   *itemWebhook `json:"webhook,omitempty"`
	Alert     *alertJSON   `json:"alert,omitempty"`
	Items     []digestItem `json:"items,omitempty"`
}

type digestItem struct {
	Type model.EventType `json:"type"`
	itemData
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
	ChangedText *string     `json:"changedText,omitempty"` // in an update only
	ContentHTML *string     `json:"contentHtml,omitempty"`
	Truncated   bool        `json:"truncated,omitempty"`
	URL         string      `json:"url"`
	ImageURL    string      `json:"imageUrl"`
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
	e := &d.Events[0]
	return jsonRequest(d.webhook.URL, &itemEnvelope{d.id(), e.Type, isTestEntry(e), timeOrNull(e.CreatedAt, itemTimeLayout), itemDataOf(d.webhook, e)})
}

// renderItemDigest dates a digest by its newest event, which is the same on every attempt.
func renderItemDigest(d draft) (Request, error) {
	var data itemData
	for i := range d.Events {
		e := &d.Events[i]
		data.Items = append(data.Items, digestItem{e.Type, itemDataOf(d.webhook, e)})
	}
	newest := d.Events[len(d.Events)-1].CreatedAt
	return jsonRequest(d.webhook.URL, &itemEnvelope{d.id(), digestType, false, timeOrNull(newest, itemTimeLayout), data})
}

func itemDataOf(w model.Webhook, e *model.Event) (data itemData) {
	switch e.Type {
	case model.Ping:
		data.Webhook = &itemWebhook{w.ID, w.Name}
	case model.WebhookFailing:
		data.Webhook = &itemWebhook{e.Alert.WebhookID, e.Alert.WebhookName}
	default:
		data.TrackerID = &e.FeedID
		data.Feed = &itemFeed{e.Feed.Name, e.Feed.Title, e.Feed.SiteURL, listOrEmpty(e.Feed.Tags)}
	}
	if IsEntryEvent(e.Type) {
		data.Item = itemEntryOf(e)
	}
	data.Alert = alertJSONOf(e, itemTimeLayout)
	return data
}

func itemEntryOf(e *model.Event) *itemEntry {
	entry := &e.Entry
	item := &itemEntry{
		ID:          e.Number,
		ExternalID:  entry.GUID,
		Author:      entry.Author,
		Title:       entry.Title,
		Summary:     entry.Summary,
		Truncated:   entry.Truncated,
		URL:         entry.URL,
		ImageURL:    entry.ImageURL,
		PublishedAt: timeOrNull(entry.PublishedAt, itemTimeLayout),
		Categories:  listOrEmpty(entry.Categories),
		Media:       itemMediaOf(entry.Media),
	}
	if !entry.Truncated {
		item.ContentHTML = &entry.ContentHTML
	}
	if e.Type == model.ItemUpdated {
		item.ChangedText = &e.ChangedText
	}
	return item
}

func itemMediaOf(media []model.Media) []itemMedia {
	list := make([]itemMedia, len(media))
	for i, m := range media {
		list[i] = itemMedia(m)
	}
	return list
}

func signItem(r Request, d draft, now time.Time) {
	r.Header.Set(itemEventHeader, string(d.kind()))
	if isTestEntry(&d.Events[0]) {
		r.Header.Set(itemTestHeader, "true")
	}
	signature.Sign(r.Header, d.id(), r.Body, now, d.secrets(now)...)
}
