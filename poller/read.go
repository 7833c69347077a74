package poller

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"

	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/store"
)

// The limits on a document.
const (
	maxDepth      = 256
	maxEntries    = 50_000
	maxNodes      = 1_000_000 // elements and attributes, or JSON values
	maxAttributes = 256       // of one element
	maxCopying    = 1 << 33   // about a second's worth
)

const askPublisher = "; if it lasts, tell the publisher"

var (
	errEmpty        = errors.New("the document is empty" + askPublisher)
	errNotText      = errors.New("the document is not text as it is labelled: it may be compressed without Content-Encoding, or UTF-16 without a byte order mark" + askPublisher)
	errCutOff       = errors.New("the document is cut off before its end" + askPublisher)
	errNotFeed      = errors.New("the document is not an RSS, Atom or JSON feed; check the URL")
	errNotJSONFeed  = errors.New("the document is JSON but not a JSON Feed, so probably an error message; check the URL and any credentials")
	errPage         = errors.New("the document is an HTML page, not a feed")
	errTooDeep      = fmt.Errorf("the document is nested deeper than the limit of %d levels%s", maxDepth, askPublisher)
	errTooMany      = errors.New("the document has more than the limit of 50,000 entries; ask the publisher for a shorter feed")
	errTooIntricate = errors.New("the document is too intricate to parse (the limit is 1,000,000 elements and attributes); ask the publisher for a shorter feed")
)

func malformed(cause error) error {
	return fmt.Errorf("the document is malformed (%s)%s", clip(cause.Error(), 200), askPublisher)
}

// clip makes untrusted text fit for one line of at most limit characters.
func clip(s string, limit int) string {
	return text.Cut(text.Line(text.Cut(s, 4*limit)), limit)
}

// A Document is what a feed lists at one moment.
type Document struct {
	Format  string // "rss", "atom" or "json"
	Title   string
	SiteURL string
	Entries []store.Entry // the distinct ones, newest first
}

// Read returns what a poll would read from data. Relative URLs are resolved
// against baseURL, and dropped if it is empty. For an HTML page the error is
// a *[PageError].
func Read(data []byte, baseURL string) (Document, error) {
	base, err := url.Parse(baseURL)
	if err != nil {
		return Document{}, errors.New("the base URL is not valid; write one like https://example.org/feed.xml")
	}
	doc, err := parse(data, "", base, nil)
	if err != nil {
		return Document{}, err
	}
	return doc.export(false), nil
}

// A document is a parsed feed, with its entries in the publisher's order.
type document struct {
	format, title, siteURL string
	entries                []entry
}

// An entry is one post of a document.
type entry struct {
	version
	post *post // nil if the entry was recognised by its raw hash, and so not parsed
}

func (d *document) add(p *post, raw hash) {
	if k := p.keys(); k != (keys{date: k.date}) {
		d.entries = append(d.entries, entry{version{k, raw}, p})
	}
}

func (d *document) export(byGUID bool) Document {
	out := Document{Format: d.format, Title: d.title, SiteURL: d.siteURL}
	for _, v := range slices.Backward(classify(&memory{}, d.entries, policy{byGUID: byGUID}, 1).verdicts) {
		if v.kind != store.VerdictDuplicate {
			out.Entries = append(out.Entries, v.post.entry())
		}
	}
	return out
}

// parse reads a feed, and keeps no reference to data. Entries that m has seen
// byte for byte are not parsed again. A nil m has seen none.
func parse(data []byte, contentType string, from *url.URL, m *memory) (doc *document, err error) {
	defer func() {
		if r := recover(); r != nil {
			doc, err = nil, malformed(fmt.Errorf("the parser gave up: %v", r))
		}
	}()
	// The feed's own credentials must not end up in the links that it is a base for.
	base := &url.URL{Scheme: from.Scheme, Host: from.Host, Path: from.Path, RawPath: from.RawPath}

	buffer := borrow(len(data))
	defer buffer.release()
	if data, err = decode(buffer.bytes, skipWarnings(data), contentType); err != nil {
		return nil, err
	}
	if bytes.IndexByte(data[:min(len(data), 8)], 0) >= 0 {
		return nil, errNotText
	}
	data = bytes.TrimLeft(dropIllegal(data), " \t\r\n\uFEFF")
	switch {
	case len(data) == 0:
		return nil, errEmpty
	case data[0] == '{', data[0] == '[':
		return parseJSON(data, base, m)
	}
	doc, err = parseXML(data, base, m)
	if errors.Is(err, errPage) {
		if !isPage(data) {
			return nil, errNotFeed
		}
		return nil, &PageError{Feeds: linkedFeeds(data, base)}
	}
	return doc, err
}

var pageStart = regexp.MustCompile(`(?i)<(!doctype html|html|head|body)[\s>]`)

// isPage tells a page from text or JSON that merely has some HTML in it.
func isPage(data []byte) bool {
	return data[0] == '<' || pageStart.Match(data[:min(len(data), 1024)])
}

// skipWarnings drops the messages that PHP prints ahead of a feed.
func skipWarnings(data []byte) []byte {
	if start := bytes.TrimLeft(data, " \t\r\n"); bytes.HasPrefix(start, []byte("<br />\n<b>")) {
		if i := bytes.Index(data, []byte("<?xml")); i >= 0 {
			return data[i:]
		}
	}
	return data
}
