package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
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
	if len(feed.Items) > source.MaxEntries {
		return nil, source.ErrTooMany
	}

	o := &outline{Outline: source.Outline{Format: "json", Title: feed.Title, SiteURL: source.Absolute(base, feed.HomePageURL)}}
	o.Hints.Self = source.Resolve(base, feed.FeedURL)
	for _, hub := range feed.Hubs {
		if strings.EqualFold(hub.Type, "WebSub") || strings.EqualFold(hub.Type, "PubSubHubbub") {
			o.Hints.Hub = cmp.Or(o.Hints.Hub, source.Resolve(base, hub.URL))
		}
	}
	seed := xxhash.Sum64String(base.String())
	for _, item := range feed.Items {
		o.Items = append(o.Items, item)
		o.Raws = append(o.Raws, packed.Shorten(xxhash.Sum64(item)^seed))
	}
	authors := feed.names()
	o.Read = func(i int) *source.Post { return jsonPost(o.Items[i], base, authors) }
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
		return source.Malformed(err)
	}
	return nil
}

func jsonPost(data []byte, base *url.URL, feedAuthors []string) *source.Post {
	var item jsonItemFields
	_ = json.Unmarshal(data, &item) // the syntax was checked, and a value of the wrong type stays empty
	p := &source.Post{
		Title:      item.Title,
		Summary:    source.TextToHTML(item.Summary),
		Content:    cmp.Or(item.ContentHTML, source.TextToHTML(item.ContentText)),
		Published:  date.Read(item.DatePublished),
		Updated:    date.Read(item.DateModified),
		Authors:    item.names(),
		Categories: item.Tags,
		Image:      source.Absolute(base, cmp.Or(item.Image, item.BannerImage)),
		Link:       source.Resolve(base, cmp.Or(item.URL, item.ExternalURL)),
	}
	if p.Authors == nil {
		p.Authors = feedAuthors
	}
	if json.Unmarshal(item.ID, &p.GUID) != nil {
		p.GUID = string(item.ID)
	}
	p.GUID = strings.TrimSpace(p.GUID)
	if p.Link == "" && source.IsWebURL(p.GUID) {
		p.Link = source.Resolve(base, p.GUID)
	}
	p.Base = base
	if item.URL != "" || item.ExternalURL == "" {
		p.Base = source.Rebase(base, p.Link)
	}
	for _, a := range item.Attachments {
		p.Attach(source.Absolute(base, a.URL), a.MimeType, parseLength(strings.Trim(string(a.Size), `"`)))
	}
	return p
}
