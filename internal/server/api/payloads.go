package api

import (
	"github.com/feedlatch/feedlatch/internal/lib/payload"
	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// webhooks describes what feedlatch sends to a receiver of one's own.
func (s schemas) webhooks() map[string]pathItem {
	id := parameter{signature.IDHeader, inHeader, "The delivery's id, the same on every attempt."}
	signed := []parameter{
		id,
		{signature.TimestampHeader, inHeader, "When the attempt was signed, in Unix seconds."},
		{signature.StandardHeader, inHeader, "The Standard Webhooks signature."},
		{signature.FeedlatchHeader, inHeader, "Another signature, in the form t=SECONDS,v1=HEX."},
	}
	const hmac = "The HMAC-SHA256 of the body."
	return map[string]pathItem{
		"item":    s.webhook("onItem", "An entry is new or updated (format item)", jsonBody[itemEvent](), signed...),
		"digest":  s.webhook("onDigest", "Entries that were gathered (format item)", jsonBody[digestEvent](), signed...),
		"feed":    s.webhook("onFeed", "A feed is in trouble or has recovered (format item)", jsonBody[feedEvent](), signed...),
		"webhook": s.webhook("onWebhook", "Another webhook is failing (format item)", jsonBody[webhookEvent](), signed...),
		"ping":    s.webhook("onPing", "A test (format item)", jsonBody[pingEvent](), signed...),
		"slashfeed": s.webhook("onSlashfeed", "Any event in the format slashfeed", jsonBody[slashfeedBatch](),
			id, parameter{signature.SlashfeedHeader, inHeader, hmac}),
		"miniflux": s.webhook("onMiniflux", "Any event in the format miniflux", jsonBody[minifluxBatch](),
			id, parameter{signature.MinifluxHeader, inHeader, hmac}),
	}
}

func (s schemas) webhook(id, summary string, sent body, headers ...parameter) pathItem {
	o := operation{
		ID: id, Summary: summary, Security: []requirement{},
		RequestBody: &message{Required: true, Content: s.content(sent)},
		Responses: map[string]message{
			"2XX":     {Description: "Delivered"},
			"410":     {Description: "Disables the webhook"},
			"default": {Description: "Retried"},
		},
	}
	for _, header := range headers {
		p := header.object()
		p.Required = true
		o.Parameters = append(o.Parameters, p)
	}
	return pathItem{"post": o}
}

// These types only describe the payloads. The notifier has its own, which are
// internal to it, and a test checks what it renders against these.
type (
	itemEvent struct {
		ID        string    `json:"id"`
		CreatedAt wire.Time `json:"createdAt"`
		Type      string    `json:"type"`
		Test      bool      `json:"test,omitempty"`
		Data      struct {
			TrackerID int64       `json:"trackerId"`
			Feed      payloadFeed `json:"feed"`
			Item      payloadItem `json:"item"`
		} `json:"data"`
	}
	digestEvent struct {
		ID        string    `json:"id"`
		CreatedAt wire.Time `json:"createdAt"`
		Type      string    `json:"type"`
		Data      struct {
			Items []digestItem `json:"items"`
		} `json:"data"`
	}
	digestItem struct {
		Type      string      `json:"type"`
		TrackerID int64       `json:"trackerId"`
		Feed      payloadFeed `json:"feed"`
		Item      payloadItem `json:"item"`
	}
	feedEvent struct {
		ID        string    `json:"id"`
		CreatedAt wire.Time `json:"createdAt"`
		Type      string    `json:"type"`
		Data      struct {
			TrackerID int64        `json:"trackerId"`
			Feed      payloadFeed  `json:"feed"`
			Alert     payloadAlert `json:"alert"`
		} `json:"data"`
	}
	webhookEvent struct {
		ID        string    `json:"id"`
		CreatedAt wire.Time `json:"createdAt"`
		Type      string    `json:"type"`
		Data      struct {
			Webhook payloadWebhook `json:"webhook"`
			Alert   payloadAlert   `json:"alert"`
		} `json:"data"`
	}
	pingEvent struct {
		ID        string    `json:"id"`
		CreatedAt wire.Time `json:"createdAt"`
		Type      string    `json:"type"`
		Data      struct {
			Webhook payloadWebhook `json:"webhook"`
		} `json:"data"`
	}
	payloadFeed struct {
		Name    string   `json:"name"`
		Title   string   `json:"title"`
		SiteURL string   `json:"siteUrl"`
		Tags    []string `json:"tags"`
	}
	payloadItem struct {
		ID          int64     `json:"id"`
		ExternalID  string    `json:"externalId"`
		Author      string    `json:"author"`
		Title       string    `json:"title"`
		Summary     string    `json:"summary"`
		ChangedText string    `json:"changedText,omitempty"`
		ContentHTML string    `json:"contentHtml,omitempty"`
		Truncated   bool      `json:"truncated,omitempty"`
		URL         string    `json:"url"`
		ImageURL    string    `json:"imageUrl"`
		PublishedAt wire.Time `json:"publishedAt"`
		Categories  []string  `json:"categories"`
		Media       []struct {
			URL    string `json:"url"`
			Type   string `json:"type"`
			Length int64  `json:"length"`
		} `json:"media"`
	}
	payloadWebhook struct {
		ID   int64  `json:"id"`
		Name string `json:"name"`
	}
	payloadAlert struct {
		Message string    `json:"message"`
		Reason  string    `json:"reason"`
		Since   wire.Time `json:"since"`
	}

	slashfeedBatch struct {
		Event     string    `json:"event"`
		Test      bool      `json:"test,omitempty"`
		Timestamp wire.Time `json:"timestamp"`
		UserID    string    `json:"user_id"`
		Data      struct {
			Entries []slashfeedEntry `json:"entries"`
			Alert   payloadAlert     `json:"alert,omitzero"`
		} `json:"data"`
	}
	slashfeedEntry struct {
		ID          string    `json:"id"`
		Title       string    `json:"title"`
		URL         string    `json:"url"`
		Summary     string    `json:"summary"`
		Author      string    `json:"author"`
		PublishedAt wire.Time `json:"published_at"`
		Read        bool      `json:"read"`
	}

	minifluxBatch struct {
		EventType string                  `json:"event_type"`
		Test      bool                    `json:"test,omitempty"`
		Feed      payload.MinifluxFeed    `json:"feed"`
		Entries   []payload.MinifluxEntry `json:"entries"`
		Alert     payloadAlert            `json:"alert,omitzero"`
	}
)
