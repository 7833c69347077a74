package parse

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A jsonFeed is a JSON Feed whose items are not yet read.
type jsonFeed struct {
	Version     string                       `json:"version"`
	Title       string                       `json:"title"`
	HomePageURL string                       `json:"home_page_url"`
	FeedURL     string                       `json:"feed_url"`
	Hubs        []struct{ Type, URL string } `json:"hubs"`
	Items       []json.RawMessage            `json:"items"`
	jsonAuthors
}

type jsonItemFields struct {
	ID            json.RawMessage `json:"id"` // a number must keep all its digits
	URL           string          `json:"url"`
	ExternalURL   string          `json:"external_url"`
	Title         string          `json:"title"`
	Summary       string          `json:"summary"`
	ContentHTML   string          `json:"content_html"`
	ContentText   string          `json:"content_text"`
	Image         string          `json:"image"`
	BannerImage   string          `json:"banner_image"`
	DatePublished string          `json:"date_published"`
	DateModified  string          `json:"date_modified"`
	Tags          []string        `json:"tags"`
	Attachments   []struct {
		URL      string          `json:"url"`
		MimeType string          `json:"mime_type"`
		Size     json.RawMessage `json:"size_in_bytes"` // some write "1024" or 1024.0
	} `json:"attachments"`
	jsonAuthors
}

// jsonAuthors has the list of JSON Feed 1.1, and the single author of 1.0.
type jsonAuthors struct {
	Authors []struct{ Name string } `json:"authors"`
	Author  struct{ Name string }   `json:"author"`
}

func (a jsonAuthors) names() (names []string) {
	for _, author := range a.Authors {
		if author.Name != "" {
			names = append(names, author.Name)
		}
	}
	if names == nil && a.Author.Name != "" {
		return []string{a.Author.Name}
	}
	return names
}

func outlineJSON(data []byte, base *url.URL) (*outline, error) {
	if err := checkJSON(data); err != nil {
		return nil, err
	}
	var feed jsonFeed
	if err := unmarshalLoosely(data, &feed); err != nil {
		return nil, err
	}
	if feed.Version == "" || feed.Items == nil && !strings.Contains(feed.Version, "jsonfeed") {
		return nil, errNotJSONFeed
	}
	if len(feed.Items) > maxEntries {
		return nil, errTooMany
	}

	o := &outline{format: "json", title: feed.Title, siteURL: absolute(base, feed.HomePageURL)}
	o.hints.Self = resolve(base, feed.FeedURL)
	for _, hub := range feed.Hubs {
		if strings.EqualFold(hub.Type, "WebSub") || strings.EqualFold(hub.Type, "PubSubHubbub") {
			o.hints.Hub = cmp.Or(o.hints.Hub, resolve(base, hub.URL))
		}
	}
	seed := xxhash.Sum64String(base.String())
	for _, item := range feed.Items {
		o.items = append(o.items, item)
		o.raws = append(o.raws, packed.Shorten(xxhash.Sum64(item)^seed))
	}
	authors := feed.names()
	o.read = func(i int) *post { return jsonPost(o.items[i], base, authors) }
	return o, nil
}

// checkJSON enforces the limits before anything is allocated.
func checkJSON(data []byte) error {
	depth, nodes, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ',':
			nodes++
		case c == '{' || c == '[':
			depth++
			if depth > maxDepth {
				return errTooDeep
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	switch {
	case depth > 0:
		return ErrCutOff
	case nodes > maxNodes:
		return errTooIntricate
	}
	return nil
}

// unmarshalLoosely leaves a field empty if its value has the wrong type.
func unmarshalLoosely(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return malformed(err)
	}
	return nil
}

func jsonPost(data []byte, base *url.URL, feedAuthors []string) *post {
	var item jsonItemFields
	_ = json.Unmarshal(data, &item) // the syntax was checked, and a value of the wrong type stays empty
	p := &post{
		title:      item.Title,
		summary:    textToHTML(item.Summary),
		content:    cmp.Or(item.ContentHTML, textToHTML(item.ContentText)),
		published:  readDate(item.DatePublished),
		updated:    readDate(item.DateModified),
		authors:    item.names(),
		categories: item.Tags,
		image:      absolute(base, cmp.Or(item.Image, item.BannerImage)),
		link:       resolve(base, cmp.Or(item.URL, item.ExternalURL)),
	}
	if p.authors == nil {
		p.authors = feedAuthors
	}
	if json.Unmarshal(item.ID, &p.guid) != nil {
		p.guid = string(item.ID)
	}
	p.guid = strings.TrimSpace(p.guid)
	if p.link == "" && isWebURL(p.guid) {
		p.link = resolve(base, p.guid)
	}
	p.base = base
	if item.URL != "" || item.ExternalURL == "" {
		p.base = rebase(base, p.link)
	}
	for _, a := range item.Attachments {
		p.attach(absolute(base, a.URL), a.MimeType, parseLength(strings.Trim(string(a.Size), `"`)))
	}
	return p
}
