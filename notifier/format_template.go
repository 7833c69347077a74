package notifier

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/bodytemplate"
	"github.com/feedlatch/feedlatch/store"
)

var templateFormat = format{
	name:      "template",
	batch:     1,
	secretURL: true, // it is mostly used for services whose URLs hold a token
	sign:      signItem,
	render: func(d draft) (Request, error) {
		contentType := templateContentType(d.webhook)
		body, err := bodytemplate.Render(d.webhook.Template, contentType, templateDataOf(d))
		return Request{URL: d.webhook.URL, Header: http.Header{"Content-Type": {contentType}}, Body: body}, err
	},
}

func templateContentType(w store.Webhook) string {
	return cmp.Or(strings.TrimSpace(w.ContentType), "application/json")
}

// templateData is the dot of a template. Its names are promised to users. No
// field may have methods, which a template could call outside its budget.
type templateData struct {
	ID, Type, CreatedAt string

	// For an event that is not about an entry, these three describe the event,
	// so that one template serves all types.
	Title, Summary, URL string

	ContentHTML, Author, GUID, ImageURL, PublishedAt string
	Categories                                       []string
	Media                                            []itemMedia

	Feed  templateFeed
	Alert templateAlert
}

type templateFeed struct {
	ID      int64    `json:"id"`
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	SiteURL string   `json:"siteUrl"`
	Tags    []string `json:"tags"`
}

type templateAlert struct {
	Reason  string `json:"reason"`
	Since   string `json:"since"`
	Webhook string `json:"webhook"`
}

func templateDataOf(d draft) templateData {
	timeOrEmpty := func(t time.Time) string { return *cmp.Or(timeOrNull(t, itemTimeLayout), new("")) }
	e := &d.events[0]
	data := templateData{
		ID:          d.id(),
		Type:        string(e.Type),
		CreatedAt:   timeOrEmpty(e.CreatedAt),
		Title:       e.Entry.Title,
		Summary:     e.Entry.Summary,
		URL:         e.Entry.URL,
		ContentHTML: e.Entry.ContentHTML,
		Author:      e.Entry.Author,
		GUID:        e.Entry.GUID,
		ImageURL:    e.Entry.ImageURL,
		PublishedAt: timeOrEmpty(e.Entry.PublishedAt),
		Categories:  listOrEmpty(e.Entry.Categories),
		Media:       itemMediaOf(e.Entry.Media),
		Feed:        templateFeed{e.FeedID, e.Feed.Name, e.Feed.Title, e.Feed.SiteURL, listOrEmpty(e.Feed.Tags)},
		Alert:       templateAlert{e.Alert.Reason, timeOrEmpty(e.Alert.Since), e.Alert.WebhookName},
	}
	if !isEntryEvent(e.Type) {
		data.Title, data.Summary = noticeOf(e)
		data.URL = e.Feed.SiteURL
	}
	return data
}

// checkTemplate renders samples, so that a fault shows when the webhook is set
// up and not when an entry arrives.
func (p *problems) checkTemplate(w store.Webhook) {
	if mediaType, _, err := mime.ParseMediaType(templateContentType(w)); err != nil || !strings.Contains(mediaType, "/") {
		p.addf("content_type", "%q is not a content type; write one like application/json or text/plain", w.ContentType)
		return
	}
	if strings.TrimSpace(w.Template) == "" {
		p.addf("template", `format template needs a template, such as {"text": "{{.Title}} {{.URL}}"}`)
		return
	}
	for _, sample := range templateSamples(w) {
		if _, err := templateFormat.render(draft{webhook: w, events: []store.Event{sample.event}}); err != nil {
			p.add("template", fmt.Errorf("%s%w", sample.preface, err))
			return
		}
	}
}

type templateSample struct {
	preface string
	event   store.Event
}

func templateSamples(w store.Webhook) []templateSample {
	at := time.Date(2026, 3, 2, 8, 15, 0, 0, time.UTC)
	filled := func(kind store.EventType, s string) store.Event {
		link, list := "https://example.org/?q="+s, []string{s, s}
		e := store.Event{Number: 1, Type: kind, CreatedAt: at, FeedID: 1, Feed: store.Source{Name: s, Title: s, SiteURL: link, Tags: list}}
		if !isEntryEvent(kind) {
			e.Alert = store.Alert{Reason: s, Since: at, WebhookName: s}
			return e
		}
		e.Entry = store.Entry{
			GUID: s, URL: link, Title: s, Author: s, Summary: s, ContentHTML: s, ImageURL: link, PublishedAt: at,
			Categories: list, Media: []store.Media{{URL: link, Type: s, Length: 1}, {URL: link}},
		}
		return e
	}
	var samples []templateSample
	for _, kind := range []store.EventType{store.ItemCreated, store.ItemUpdated, store.FeedFailing, store.FeedRecovered, store.WebhookFailing} {
		if !w.Wants(kind) {
			continue
		}
		preface := ""
		if kind != store.ItemCreated {
			preface = "for " + string(kind) + ": "
		}
		samples = append(samples, templateSample{preface, filled(kind, "Sample")},
			templateSample{preface + "for text with quotes and line breaks: ", filled(kind, "\"},\\ <b>'&\n\x00 é 😀")})
		if isEntryEvent(kind) {
			samples = append(samples, templateSample{
				preface + "for an entry with nothing but a title (put {{with}} around what may be missing): ",
				store.Event{Number: 1, Type: kind, CreatedAt: at, Entry: store.Entry{Title: "Sample"}},
			})
		}
	}
	return append(samples, templateSample{"for a test ping: ", store.Event{Number: 1, Type: store.Ping, CreatedAt: at}})
}
