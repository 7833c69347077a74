package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"
	jsonfeed "github.com/mmcdole/gofeed/json"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// These are gofeed's models without their methods, which read every item, and give up
// at a value of the wrong type.
type (
	feedFields jsonfeed.Feed
	itemFields jsonfeed.Item
)

// A jsonFeed keeps its items as they are written, so that gofeed need not see those that are known.
type jsonFeed struct {
	feedFields
	Items []json.RawMessage            `json:"items"`
	Hubs  []struct{ Type, URL string } `json:"hubs"` // gofeed has none
}

func outlineJSON(data []byte, base *url.URL) (*outline, error) {
	if err := source.CheckJSON(data); err != nil {
		return nil, err
	}
	var feed jsonFeed // a value of the wrong type stays empty
	if err, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &feed)); broken {
		return nil, source.Malformed(err)
	}
	if feed.Version == "" || feed.Items == nil && !strings.Contains(feed.Version, "jsonfeed") {
		return nil, errNotJSONFeed
	}
	if len(feed.Items) > source.MaxEntries {
		return nil, source.ErrTooMany
	}

	o := &outline{Outline: source.Outline{Format: "json", Title: feed.Title, SiteURL: source.Absolute(base, feed.HomePageURL)}}
	o.Hints.Self = source.Resolve(base, feed.FeedURL)
	o.Hints.Next = source.Absolute(base, feed.NextURL)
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
	authors := jsonAuthors(feed.Authors, feed.Author)
	o.Read = func(i int) *source.Post { return jsonPost(o.Items[i], base, authors) }
	return o, nil
}

// parseItem has gofeed read an item. A value of the wrong type stays empty.
func parseItem(data []byte) (item jsonfeed.Item) {
	if item.UnmarshalJSON(data) == nil {
		return item
	}
	// gofeed has left out the id, and all that follows a faulty attachment.
	rest := struct {
		*itemFields
		ID          json.RawMessage `json:"id"`
		Attachments json.RawMessage `json:"attachments"`
	}{itemFields: (*itemFields)(&item)}
	_ = json.Unmarshal(data, &rest)
	_ = item.UnmarshalJSON([]byte(`{"id":` + string(rest.ID) + `}`)) // fails only if there is none
	return item
}

func jsonPost(data []byte, base *url.URL, feedAuthors []string) *source.Post {
	item := parseItem(data)
	p := &source.Post{
		GUID:       strings.TrimSpace(item.ID),
		Link:       source.Resolve(base, cmp.Or(item.URL, item.ExternalURL)),
		About:      source.Absolute(base, item.ExternalURL),
		Title:      item.Title,
		Summary:    source.TextToHTML(item.Summary),
		Content:    cmp.Or(item.ContentHTML, source.TextToHTML(item.ContentText)),
		Published:  date.Read(item.DatePublished),
		Updated:    date.Read(item.DateModified),
		Authors:    jsonAuthors(item.Authors, item.Author),
		Categories: item.Tags,
		Image:      source.Absolute(base, cmp.Or(item.Image, item.BannerImage)),
		Base:       base,
	}
	if p.Authors == nil {
		p.Authors = feedAuthors
	}
	if p.Link == "" && source.IsWebURL(p.GUID) {
		p.Link = source.Resolve(base, p.GUID)
	}
	if item.URL != "" || item.ExternalURL == "" {
		p.Base = source.Rebase(base, p.Link)
	}
	if item.Attachments != nil {
		for _, a := range *item.Attachments {
			p.Attach(source.Absolute(base, a.URL), a.MimeType, a.SizeInBytes)
		}
	}
	return p
}

// jsonAuthors prefers the list of JSON Feed 1.1 to the single author of 1.0.
func jsonAuthors(authors []*jsonfeed.Author, single *jsonfeed.Author) (names []string) {
	for _, author := range authors {
		if author != nil && author.Name != "" {
			names = append(names, author.Name)
		}
	}
	if names == nil && single != nil && single.Name != "" {
		return []string{single.Name}
	}
	return names
}
