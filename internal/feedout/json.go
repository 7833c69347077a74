package feedout

import (
	"cmp"
	"encoding/json"
)

// JSONType is the media type of [Feed.JSON].
const JSONType = "application/feed+json"

// The parts of JSON Feed 1.1 that are written.
type (
	jsonFeed struct {
		Version string     `json:"version"`
		Title   string     `json:"title"`
		FeedURL string     `json:"feed_url,omitempty"`
		NextURL string     `json:"next_url,omitempty"`
		Items   []jsonItem `json:"items"`
	}
	jsonItem struct {
		ID          string           `json:"id"`
		URL         string           `json:"url,omitempty"`
		Title       string           `json:"title,omitempty"`
		Summary     string           `json:"summary,omitempty"`
		ContentHTML string           `json:"content_html,omitempty"`
		ContentText *string          `json:"content_text,omitempty"`
		Image       string           `json:"image,omitempty"`
		Published   string           `json:"date_published,omitempty"`
		Modified    string           `json:"date_modified"`
		Authors     []jsonAuthor     `json:"authors"`
		Tags        []string         `json:"tags,omitempty"`
		Attachments []jsonAttachment `json:"attachments,omitempty"`
	}
	jsonAuthor struct {
		Name string `json:"name"`
	}
	jsonAttachment struct {
		URL  string `json:"url"`
		Type string `json:"mime_type"`
		Size int64  `json:"size_in_bytes,omitempty"`
	}
)

// JSON returns the feed as a JSON Feed.
func (f Feed) JSON() ([]byte, error) {
	doc := jsonFeed{Version: "https://jsonfeed.org/version/1.1", Title: f.Title, FeedURL: f.Self, NextURL: f.Next, Items: []jsonItem{}}
	for _, e := range f.Entries {
		doc.Items = append(doc.Items, e.json())
	}
	body, err := json.MarshalIndent(doc, "", "  ")
	return append(body, '\n'), err
}

func (e Entry) json() jsonItem {
	item := jsonItem{
		ID: e.ID, URL: webLink(e.URL), Title: e.Title, Summary: e.Summary, ContentHTML: e.ContentHTML, Image: webLink(e.ImageURL),
		Published: stamp(e.PublishedAt), Modified: stamp(e.Updated), Authors: []jsonAuthor{{e.author()}}, Tags: e.Categories,
	}
	if e.ContentHTML == "" { // An item must have one kind of content.
		item.ContentText = &e.Summary
	}
	for _, m := range e.Media {
		if link := webLink(m.URL); link != "" {
			item.Attachments = append(item.Attachments, jsonAttachment{link, cmp.Or(m.Type, "application/octet-stream"), m.Length})
		}
	}
	return item
}
