package sitemap

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// maxRows is twice what the protocol allows, since a generator may overshoot that.
const maxRows = 100_000

var errTooMany = errors.New("the sitemap has more than the limit of 100,000 addresses; ask the publisher to split it")

// A row is one url of a sitemap, or one sitemap of an index, as it is written.
type row struct {
	loc, lastmod               string
	title, published, keywords string // of the news extension
	image                      string
}

// field returns where the text of an element goes, or nil. inside is the name of the row's child that holds it.
func (r *row) field(inside, name []byte) *string {
	switch string(inside) + " " + string(name) {
	case "loc loc":
		return &r.loc
	case "lastmod lastmod":
		return &r.lastmod
	case "news title":
		return &r.title
	case "news publication_date":
		return &r.published
	case "news keywords":
		return &r.keywords
	case "image loc":
		return &r.image
	}
	return nil
}

// The depths of a sitemap's elements.
const (
	rowDepth   = 2
	childDepth = 3
)

// scan returns the rows that have an address. HTML's tokenizer reads the XML, since
// it forgives a bare "&" and is several times as fast as encoding/xml.
func scan(data []byte) (rows []*row, err error) {
	z := html.NewTokenizer(bytes.NewReader(data))
	z.AllowCDATA(true)
	var (
		open         *row
		field        *string
		child, value []byte
		depth        int
	)
	for {
		kind := z.Next()
		raw := z.Raw()
		switch kind {
		case html.ErrorToken:
			return nil, source.ErrCutOff
		case html.TextToken:
			if field != nil {
				value = appendText(value, raw)
			}
		case html.SelfClosingTagToken:
			z.NextIsNotRawText()
			if depth == 0 {
				return nil, nil
			}
		case html.StartTagToken:
			z.NextIsNotRawText()
			depth++
			name := localName(raw)
			switch {
			case depth > source.MaxDepth:
				return nil, source.ErrTooDeep
			case depth == rowDepth:
				open = &row{}
			case depth == childDepth:
				child = append(child[:0], name...)
			}
			if depth >= childDepth {
				field, value = open.field(child, name), value[:0]
			}
		case html.EndTagToken:
			if field != nil && *field == "" {
				*field = strings.TrimSpace(string(value))
			}
			field = nil
			if depth == rowDepth && open.loc != "" {
				rows = append(rows, open)
			}
			depth--
			switch {
			case len(rows) > maxRows:
				return nil, errTooMany
			case depth <= 0:
				return rows, checkEnd(raw)
			}
		}
	}
}

// localName returns the name in a start tag, without its prefix.
func localName(tag []byte) []byte {
	name := tag[1:bytes.IndexAny(tag, " \t\r\n>")]
	return name[bytes.IndexByte(name, ':')+1:]
}

// checkEnd refuses a document in which a stray end tag has closed the root, and so hidden the rows after it.
func checkEnd(tag []byte) error {
	if bytes.Contains(tag, []byte("urlset")) || bytes.Contains(tag, []byte("sitemapindex")) {
		return nil
	}
	return source.Malformed(errors.New("an end tag has no start tag"))
}

func appendText(value, raw []byte) []byte {
	if section, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
		return append(value, bytes.TrimSuffix(section, []byte("]]>"))...)
	}
	return text.AppendUnescaped(value, raw)
}
