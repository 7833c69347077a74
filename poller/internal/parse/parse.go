// Package parse turns the bytes of an RSS, Atom or JSON feed into entries.
//
// It uses no network. It may import identity, packed, store's types and internal/lib.
package parse

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// The limits on a document.
const (
	maxDepth      = 256
	maxEntries    = 50_000
	maxNodes      = 1_000_000 // elements and attributes, or JSON values
	maxAttributes = 256       // of one element
	maxNamespaces = 512       // in force at one element
)

const askPublisher = "; if it lasts, tell the publisher"

var (
	errEmpty        = errors.New("the document is empty" + askPublisher)
	errNotText      = errors.New("the document is not text as it is labelled: it may be compressed without Content-Encoding, or UTF-16 without a byte order mark" + askPublisher)
	errNotFeed      = errors.New("the document is not an RSS, Atom or JSON feed; check the URL")
	errNotJSONFeed  = errors.New("the document is JSON but not a JSON Feed, so probably an error message; check the URL and any credentials")
	errPage         = errors.New("the document is an HTML page, not a feed")
	errTooDeep      = fmt.Errorf("the document is nested deeper than the limit of %d levels%s", maxDepth, askPublisher)
	errTooMany      = errors.New("the document has more than the limit of 50,000 entries; ask the publisher for a shorter feed")
	errTooIntricate = errors.New("the document is too intricate to parse (the limit is 1,000,000 elements and attributes); ask the publisher for a shorter feed")
)

// ErrCutOff is the error for a document that ends too early.
var ErrCutOff = errors.New("the document is cut off before its end" + askPublisher)

func malformed(cause error) error {
	return fmt.Errorf("the document is malformed (%s)%s", text.Clip(cause.Error(), 200), askPublisher)
}

// Feed reads a feed that came from the given URL. An entry that m has seen byte
// for byte is not read again; a nil m has seen none.
//
// The document points into data, which Feed never changes, and which the caller
// must not change while the document is in use.
func Feed(data []byte, contentType string, from *url.URL, m *identity.Memory) (doc *Document, err error) {
	defer recoverAsMalformed(&doc, &err)
	base := weburl.WithoutSecrets(from)
	data = skipWarnings(data)
	labels := findCharsets(data, contentType)

	o, err := outlineOf(data, labels.choose(), base)
	if err != nil {
		return nil, err
	}
	format1 := sync.OnceValue(func() formerReading { return readAsFormat1(o, data, labels, base) })
	var former formerReading
	if m.HasFormat1() {
		former = format1()
	}
	doc = newDocument(o, m, former)
	doc.format1 = format1
	return doc, nil
}

// recoverAsMalformed, when deferred, makes a panic the fault of one document.
func recoverAsMalformed(doc **Document, err *error) {
	if r := recover(); r != nil {
		*doc, *err = nil, malformed(fmt.Errorf("the parser gave up: %v", r))
	}
}

// An outline is a feed whose entries are found, but not yet read.
type outline struct {
	format, title, siteURL string
	hints                  Hints

	items [][]byte      // each entry as it is written
	raws  []packed.Hash // of each entry's bytes, and of what around it changes its meaning
	read  func(i int) *post

	keptBytes   int  // of the entries that its documents keep
	hasEntities bool // of its own DTD
}

func outlineOf(data []byte, charsetLabel string, base *url.URL) (*outline, error) {
	data, err := decode(data, charsetLabel)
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
	if isJSON(data) {
		return outlineJSON(data, base)
	}
	o, err := outlineXML(data, base)
	switch {
	case !errors.Is(err, errPage):
		return o, err
	case isPage(data):
		return nil, &PageError{Feeds: linkedFeeds(data, base)}
	}
	return nil, errNotFeed
}

func isJSON(data []byte) bool {
	data = skipSpace(data)
	return len(data) > 0 && (data[0] == '{' || data[0] == '[')
}

// skipWarnings drops the messages that PHP prints ahead of a feed.
func skipWarnings(data []byte) []byte {
	if !bytes.HasPrefix(skipSpace(data), []byte("<br />\n<b>")) {
		return data
	}
	return data[max(bytes.Index(data, []byte("<?xml")), 0):]
}
