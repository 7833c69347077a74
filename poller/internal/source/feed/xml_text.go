package feed

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// A textKind is how a title, summary or content is written.
type textKind int

const (
	htmlText    textKind = iota // escaped or not; all that RSS has
	plainText                   // says so
	untypedText                 // Atom's with no type, which is plain by RFC 4287
	xhtmlText
	embeddedFile
)

func (f *xmlFeed) kindOf(e *element) textKind {
	mediaType := strings.ToLower(e.attr("type"))
	hasTags := len(e.children) > 0
	switch {
	case mediaType == "text", mediaType == "text/plain":
		return plainText
	case hasTags && strings.Contains(mediaType, "xhtml"), wrappingDiv(e) != nil && mediaType == "" && f.atom:
		return xhtmlText
	case !f.atom:
		return htmlText
	case mediaType == "" && !hasTags && e.attr("mode") == "" && !strings.Contains(e.name, ":") && e.name != "description":
		return untypedText
	case strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "text/") && !strings.Contains(mediaType, "xml"):
		return embeddedFile
	}
	return htmlText
}

// wrappingDiv returns the div that Atom wraps XHTML in, or nil.
func wrappingDiv(e *element) *element {
	inner := bytes.TrimSpace(e.inner)
	if len(e.children) != 1 || inner[0] != '<' || !bytes.HasSuffix(inner, []byte("div>")) {
		return nil
	}
	return e.children[0]
}

// title returns an element as plain text.
func (f *xmlFeed) title(e *element) string {
	if e == nil {
		return ""
	}
	switch f.kindOf(e) {
	case plainText:
		return e.text()
	case untypedText:
		return text.Unescape(e.text()) // generators often escape it twice
	case xhtmlText:
		return text.Visible(e.xhtml())
	}
	return source.PlainTitle(e.text())
}

// pastedHTML finds what no sentence about HTML has, but only HTML itself.
var pastedHTML = regexp.MustCompile(`(?i)^<(p|div|img|h\d|[uo]l|table|blockquote|figure)\b[^<>]*>(?s:.*)>$|</p>\s*(<|$)|<br ?/>|<(a|img)\s[^<>]*(href|src)=`)

// html returns an element as HTML that is not yet sanitised.
func (f *xmlFeed) html(e *element) string {
	if e == nil {
		return ""
	}
	switch f.kindOf(e) {
	case embeddedFile:
		return ""
	case xhtmlText:
		return cmp.Or(wrappingDiv(e), e).xhtml()
	case plainText:
		return source.TextToHTML(e.text())
	case untypedText:
		// Many publishers forget the type of their HTML.
		written := e.text()
		if strings.Contains(written, "<") && pastedHTML.MatchString(written) {
			return written
		}
		return source.TextToHTML(text.Unescape(written))
	}
	if e.attr("mode") == "base64" { // Atom 0.3
		if decoded, err := base64.StdEncoding.DecodeString(e.text()); err == nil {
			return strings.ToValidUTF8(string(decoded), "")
		}
	}
	return e.text()
}
