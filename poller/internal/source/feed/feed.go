// Package feed is the source for RSS, Atom and JSON Feed.
//
// gofeed is the parser. This package first does what gofeed cannot: it decodes the
// document, enforces the limits, and finds and hashes the entries (outline.go). An
// entry whose hash is not known is mended (mend.go) and parsed by itself, and
// gofeed's model of it becomes a post (xml.go, json.go).
package feed

import (
	"bytes"
	"errors"
	"net/url"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// The limits on XML, besides those on any document.
const (
	maxAttributes = 256 // of one element
	maxNamespaces = 512 // in force at one element
)

var (
	errEmpty       = errors.New("the document is empty" + source.AskPublisher)
	errNotText     = errors.New("the document is not text as it is labelled: it may be compressed without Content-Encoding, or UTF-16 without a byte order mark" + source.AskPublisher)
	errNotFeed     = errors.New("the document is not an RSS, Atom or JSON feed; check the URL")
	errNotJSONFeed = errors.New("the document is JSON but not a JSON Feed; check the URL and any credentials, or say with select where its entries are")
	errPage        = errors.New("the document is an HTML page, not a feed")
)

// Source reads feeds.
type Source struct{}

// Matches is always true: a reply of no other kind is taken for a feed.
func (Source) Matches(source.Reply) bool { return true }

// CheckSelector finds no fault, since a feed is read without selectors.
func (Source) CheckSelector(_, _ string) error { return nil }

// Slow is false, since the work is in proportion to the document's size.
func (Source) Slow() bool { return false }

// Memory implements [source.Source].
func (Source) Memory(body []byte) int64 { return source.MarkupMemory(body) }

// Outline finds a feed's entries. For an HTML page the error is a *feedguess.PageError.
func (Source) Outline(r source.Reply) (*source.Outline, error) {
	base := weburl.WithoutSecrets(r.URL)
	data := skipWarnings(r.Body)
	labels := source.FindCharsets(data, r.ContentType)
	o, err := outlineOf(data, labels.Choose(), base)
	if page, ok := errors.AsType[*decodedPage](err); ok {
		return nil, errForPage(page.data, r.Link, base)
	}
	if err != nil {
		return nil, err
	}
	former := sync.OnceValue(func() format1Reading { return readAsFormat1(o, data, labels, base) })
	o.Format1 = func(item int) identity.Format1 { return former().of(o, item) }
	return &o.Outline, nil
}

// An outline is what [Source.Outline] returns, with what only format 1 needs.
type outline struct {
	source.Outline
	Items       [][]byte // each entry as it is written
	hasEntities bool     // of its own DTD
}

// A decodedPage is the error for an HTML page, whose links are still to be read.
type decodedPage struct {
	error
	data []byte
}

func outlineOf(data []byte, charsetLabel string, base *url.URL) (*outline, error) {
	data, err := source.Decode(data, charsetLabel)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data[:min(len(data), 8)], 0) >= 0 {
		return nil, errNotText
	}
	data = bytes.TrimLeft(dropIllegal(data), " \t\r\n\uFEFF")
	if len(data) == 0 {
		return nil, errEmpty
	}
	if source.IsJSON(data) {
		return outlineJSON(data, base)
	}
	o, err := outlineXML(data, base)
	switch {
	case !errors.Is(err, errPage):
		return o, err
	case isPage(data):
		return nil, &decodedPage{errPage, data}
	}
	return nil, errNotFeed
}

// skipWarnings drops the messages that PHP prints ahead of a feed.
func skipWarnings(data []byte) []byte {
	if !bytes.HasPrefix(skipSpace(data), []byte("<br />\n<b>")) {
		return data
	}
	return data[max(bytes.Index(data, []byte("<?xml")), 0):]
}
