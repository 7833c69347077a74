package format

import (
	"encoding/base64"
	"strconv"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/store/model"
)

var slashfeedFormat = Format{
	name:      "slashfeed",
	Batch:     100,
	Retries:   []time.Duration{15 * time.Second, time.Minute},
	newSecret: base64.RawURLEncoding.EncodeToString,
	render:    renderSlashfeed,
	unlimited: true,
	digestKey: func(e *model.Event) groupKey { return groupKey{kind: e.Type} },
	sign: func(r Request, d draft, now time.Time) {
		r.Header.Set(slashfeedEventHeader, batchEventNames[d.Events[0].Type])
		r.Header.Set(signature.IDHeader, d.id())
		r.Header.Set(signature.SlashfeedHeader, signature.Slashfeed(d.soleSecret(now), r.Body))
	},
}

const slashfeedEventHeader = "X-Slashfeed-Event"

// batchEventNames are the types of event as the batching formats spell them.
var batchEventNames = map[model.EventType]string{
	model.ItemCreated:    "new_entries",
	model.ItemUpdated:    "updated_entries",
	model.FeedFailing:    "feed_failing",
	model.FeedSilent:     "feed_silent",
	model.FeedGap:        "feed_gap",
	model.FeedRecovered:  "feed_recovered",
	model.WebhookFailing: "webhook_failing",
	model.Ping:           "test",
}

type slashfeedPayload struct {
	Event     string  `json:"event"`
	Test      bool    `json:"test,omitempty"`
	Timestamp *string `json:"timestamp"`
	UserID    string  `json:"user_id"`
	Data      struct {
		Entries []slashfeedEntry `json:"entries"`
		Alert   *alertJSON       `json:"alert,omitempty"`
	} `json:"data"`
}

type slashfeedEntry struct {
	ID          string  `json:"id"`
	Title       string  `json:"title"`
	URL         string  `json:"url"`
	Summary     string  `json:"summary"`
	Author      string  `json:"author"`
	PublishedAt *string `json:"published_at"`
	Read        bool    `json:"read"`
}

func renderSlashfeed(d draft) (Request, error) {
	first := &d.Events[0]
	payload := slashfeedPayload{
		Event:     batchEventNames[first.Type],
		Test:      isTestEntry(first),
		Timestamp: timeOrNull(first.CreatedAt, time.RFC3339),
		UserID:    strconv.FormatInt(d.webhook.UserID, 10),
	}
	payload.Data.Alert = alertJSONOf(first, time.RFC3339)
	payload.Data.Entries = []slashfeedEntry{}
	for _, e := range d.Events {
		if IsEntryEvent(e.Type) {
			payload.Data.Entries = append(payload.Data.Entries, slashfeedEntry{
				ID:          strconv.FormatInt(e.Number, 10),
				Title:       e.Entry.Title,
				URL:         e.Entry.URL,
				Summary:     e.Entry.Summary,
				Author:      e.Entry.Author,
				PublishedAt: timeOrNull(e.Entry.PublishedAt, time.RFC3339),
			})
		}
	}
	return jsonRequest(d.webhook.URL, &payload)
}
