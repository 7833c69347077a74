package feedout

import (
	"encoding/xml"
	"time"
)

// AtomType is the media type of [Feed.Atom].
const AtomType = "application/atom+xml; charset=utf-8"

// The parts of RFC 4287 that are written.
type (
	atomFeed struct {
		XMLName   xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
		ID        string      `xml:"id"`
		Title     atomText    `xml:"title"`
		Updated   string      `xml:"updated"`
		Generator string      `xml:"generator"`
		Links     []atomLink  `xml:"link"`
		Entries   []atomEntry `xml:"entry"`
	}
	atomEntry struct {
		ID         string         `xml:"id"`
		Title      atomText       `xml:"title"`
		Links      []atomLink     `xml:"link"`
		Published  string         `xml:"published,omitempty"`
		Updated    string         `xml:"updated"`
		Author     string         `xml:"author>name"`
		Categories []atomCategory `xml:"category"`
		Summary    *atomText      `xml:"summary"`
		Content    *atomText      `xml:"content"`
		Source     atomSource     `xml:"source"`
	}
	atomSource struct {
		Title atomText   `xml:"title"`
		Links []atomLink `xml:"link"`
	}
	atomText struct {
		Type string `xml:"type,attr"`
		Body string `xml:",chardata"`
	}
	atomLink struct {
		Rel    string `xml:"rel,attr"`
		Href   string `xml:"href,attr"`
		Type   string `xml:"type,attr,omitempty"`
		Length int64  `xml:"length,attr,omitempty"`
	}
	atomCategory struct {
		Term string `xml:"term,attr"`
	}
)

func plain(s string) atomText { return atomText{"text", s} }

// Atom returns the feed as an Atom document.
func (f Feed) Atom() ([]byte, error) {
	doc := atomFeed{ID: f.ID, Title: plain(f.Title), Updated: stamp(time.Unix(0, 0)), Generator: "feedlatch"}
	doc.Links = appendLink(doc.Links, atomLink{Rel: "self", Href: f.Self})
	doc.Links = appendLink(doc.Links, atomLink{Rel: "next", Href: f.Next})
	for _, e := range f.Entries {
		doc.Updated = max(doc.Updated, stamp(e.Updated))
		doc.Entries = append(doc.Entries, e.atom())
	}
	body, err := xml.MarshalIndent(doc, "", "  ")
	return append(append([]byte(xml.Header), body...), '\n'), err
}

func (e Entry) atom() atomEntry {
	entry := atomEntry{
		ID: e.ID, Title: plain(e.Title), Published: stamp(e.PublishedAt), Updated: stamp(e.Updated), Author: e.author(),
		Links:  appendLink(nil, atomLink{Rel: "alternate", Href: e.URL}),
		Source: atomSource{plain(e.sourceTitle()), appendLink(nil, atomLink{Rel: "alternate", Href: e.Source.SiteURL})},
	}
	if e.Summary != "" {
		entry.Summary = new(plain(e.Summary))
	}
	switch {
	case e.ContentHTML != "":
		entry.Content = &atomText{"html", e.ContentHTML}
	case entry.Links == nil: // Atom asks for a link or content.
		entry.Content = new(plain(e.Summary))
	}
	for _, m := range e.Media {
		entry.Links = appendLink(entry.Links, atomLink{Rel: "enclosure", Href: m.URL, Type: m.Type, Length: m.Length})
	}
	for _, category := range e.Categories {
		entry.Categories = append(entry.Categories, atomCategory{category})
	}
	return entry
}

func appendLink(links []atomLink, link atomLink) []atomLink {
	if link.Href = webLink(link.Href); link.Href == "" {
		return links
	}
	return append(links, link)
}
