package poller

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	jsonfeed "github.com/mmcdole/gofeed/json"
)

// gofeed's types without their methods, so that single fields can be read differently.
type (
	jsonFeedFields jsonfeed.Feed
	jsonItemFields jsonfeed.Item
)

func parseJSON(data []byte, base *url.URL, m *memory) (*document, error) {
	if err := checkJSON(data); err != nil {
		return nil, err
	}
	var feed struct {
		jsonFeedFields
		Items []json.RawMessage `json:"items"`
	}
	if err := unmarshalLoosely(data, &feed); err != nil {
		return nil, err
	}
	if feed.Version == "" || feed.Items == nil && !strings.Contains(feed.Version, "jsonfeed") {
		return nil, errNotJSONFeed
	}
	if len(feed.Items) > maxEntries {
		return nil, errTooMany
	}

	seed := xxhash.Sum64String(base.String())
	raws := make([]hash, len(feed.Items))
	for i, item := range feed.Items {
		raws[i] = shorten(xxhash.Sum64(item) ^ seed)
	}
	known := m.recognise(raws)
	doc := &document{format: "json", title: clip(feed.Title, maxName), siteURL: absolute(base, feed.HomePageURL)}
	authors := jsonAuthors(feed.Authors, feed.Author)
	for i, item := range feed.Items {
		if v := known[raws[i]]; v != nil {
			doc.entries = append(doc.entries, entry{version: *v})
			continue
		}
		p, err := jsonPost(item, base)
		if err != nil {
			return nil, err
		}
		if p.authors == nil {
			p.authors = authors
		}
		doc.add(p, raws[i])
	}
	return doc, nil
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
			if depth++; depth > maxDepth {
				return errTooDeep
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	switch {
	case depth > 0:
		return errCutOff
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

func jsonPost(data []byte, base *url.URL) (*post, error) {
	var item struct {
		jsonItemFields
		ID json.RawMessage `json:"id"` // a number must keep all its digits
	}
	if err := unmarshalLoosely(data, &item); err != nil {
		return nil, err
	}
	p := &post{
		title:      item.Title,
		summary:    textToHTML(item.Summary),
		content:    cmp.Or(item.ContentHTML, textToHTML(item.ContentText)),
		date:       dateOf(parseDates(item.DatePublished, item.DateModified)),
		authors:    jsonAuthors(item.Authors, item.Author),
		categories: item.Tags,
		image:      absolute(base, cmp.Or(item.Image, item.BannerImage)),
		base:       base,
	}
	if json.Unmarshal(item.ID, &p.guid) != nil {
		p.guid = string(item.ID)
	}
	p.guid = strings.TrimSpace(p.guid)
	if p.link = resolve(base, cmp.Or(item.URL, item.ExternalURL)); p.link == "" && isWebURL(p.guid) {
		p.link = p.guid
	}
	if item.Attachments != nil {
		for _, a := range *item.Attachments {
			p.attach(base, a.URL, a.MimeType, a.SizeInBytes)
		}
	}
	return p, nil
}

// jsonAuthors prefers the list of JSON Feed 1.1 to the single author of 1.0.
func jsonAuthors(authors []*jsonfeed.Author, author *jsonfeed.Author) (names []string) {
	if authors = slices.DeleteFunc(authors, func(a *jsonfeed.Author) bool { return a == nil }); len(authors) == 0 && author != nil {
		return []string{author.Name}
	}
	for _, a := range authors {
		names = append(names, a.Name)
	}
	return names
}
