package feed

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// needsMending reports whether gofeed would refuse or misread an element's text, or take
// long over it: if it has markup, more than one CDATA section, or an "&" that starts no
// legal reference. gofeed knows the entities of HTML only in the elements of its models.
func needsMending(inner []byte, modelled bool) bool {
	const longestReference = len("#x10FFFF;")
	inner = bytes.TrimSpace(inner)
	if section := withoutCDATA(inner); len(section) < len(inner) {
		return bytes.Contains(section, []byte(cdataEnd))
	}
	if _, references, found := bytes.Cut(inner, []byte("&")); found {
		for rest := range bytes.SplitSeq(references, []byte("&")) {
			if !modelled || !bytes.Contains(rest[:min(len(rest), longestReference)], []byte(";")) {
				return true
			}
		}
	}
	return bytes.Contains(inner, []byte("<")) || bytes.Contains(inner, []byte(cdataEnd)) || len(dropIllegal(inner)) < len(inner)
}

// characters returns what an element's text stands for. Tags in it stay, since RSS often
// has HTML that nobody escaped.
func (m *mender) characters(inner []byte) string {
	out := make([]byte, 0, len(inner))
	for len(inner) > 0 {
		kind, size := textOrSection(inner)
		switch kind {
		case endOfData:
			size = len(inner)
		case cdataToken:
			out = append(out, withoutCDATA(inner[:size])...)
		case textToken, strayLess:
			out = text.AppendUnescaped(out, m.expander.expand(inner[:size]))
		}
		inner = inner[size:]
	}
	return string(out)
}

// xhtml returns XHTML as HTML, which has no prefixes, no CDATA sections and no div
// around it. gofeed would lose all that follows a <script/>.
func (m *mender) xhtml(inner []byte, wrapped bool) string {
	s := &scanner{data: inner}
	if wrapped {
		kind := s.next()
		for kind != startTag { // the div is the one child
			kind = s.next()
		}
		inner, _ = s.skipElement()
		s = &scanner{data: inner}
	}
	var out bytes.Buffer
	for kind := s.next(); kind != endOfData; kind = s.next() {
		switch {
		case kind == textToken:
			out.Write(m.expander.expand(s.token()))
		case kind == strayLess:
			out.WriteString("&lt;")
		case kind == cdataToken:
			out.WriteString(html.EscapeString(string(withoutCDATA(s.token()))))
		case kind == startTag:
			out.WriteByte('<')
			out.Write(m.expander.expand(s.tag.raw[1+len(s.tag.prefix()):]))
		case kind == endTag && len(s.token()) > 0:
			out.WriteString("</" + string(s.tag.localName()) + ">")
		}
	}
	return out.String()
}

// isWrapped reports whether an element holds just the div that Atom wraps XHTML in.
func (e element) isWrapped() bool {
	inner := bytes.TrimSpace(e.inner)
	return e.children == 1 && inner[0] == '<' && bytes.HasSuffix(inner, []byte("div>"))
}

// writeText writes a CDATA section, which gofeed reads fastest.
func (m *mender) writeText(s string) {
	if s == "" {
		return
	}
	// A "]]>" needs a second section, and gofeed joins those of an extension in quadratic time.
	const maxSections = 16
	split := "]]" + cdataEnd + cdataStart + ">"
	if strings.Count(s, cdataEnd) >= maxSections {
		split = "]]&gt;"
	}
	m.out.WriteString(cdataStart)
	m.out.WriteString(strings.ReplaceAll(withoutNoncharacters(s), cdataEnd, split))
	m.out.WriteString(cdataEnd)
}

// withoutNoncharacters replaces the two that an entity can give, and gofeed would refuse.
func withoutNoncharacters(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD")
}

func withoutCDATA[T string | []byte](s T) T {
	start, end := len(cdataStart), len(s)-len(cdataEnd)
	if end >= start && string(s[:start]) == cdataStart && string(s[end:]) == cdataEnd {
		return s[start:end]
	}
	return s
}

// tidy returns the first of an entry's values that it has, even if that is blank. It
// unwraps a CDATA section that was escaped along with its text.
func tidy(values ...string) string {
	return strings.TrimSpace(withoutCDATA(strings.TrimSpace(cmp.Or(values...))))
}

// A textKind is how a title, summary or content is written.
type textKind int

const (
	htmlText    textKind = iota // escaped or not; all that RSS has
	plainText                   // says so
	untypedText                 // Atom's with no type, which is plain by RFC 4287
	xhtmlText
	base64Text // HTML, in Atom 0.3
	embeddedFile
)

func kindOf(e element, atom bool) textKind {
	mediaType := strings.ToLower(e.attrs["type"])
	switch {
	case mediaType == "text", mediaType == "text/plain":
		return plainText
	case e.children > 0 && strings.Contains(mediaType, "xhtml"), atom && mediaType == "" && e.isWrapped():
		return xhtmlText
	case atom && mediaType == "" && e.children == 0 && e.attrs["mode"] == "" && e.own && e.name != "description":
		return untypedText
	case atom && strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "text/") && !strings.Contains(mediaType, "xml"):
		return embeddedFile
	case e.attrs["mode"] == "base64":
		return base64Text
	}
	return htmlText
}

// title returns a title of this kind as plain text.
func (k textKind) title(value string) string {
	switch k {
	case plainText:
		return value
	case untypedText:
		return text.Unescape(value) // generators often escape it twice
	case xhtmlText:
		return text.Visible(value)
	}
	return source.PlainTitle(value)
}

// pastedHTML finds what no sentence about HTML has, but only HTML itself.
var pastedHTML = regexp.MustCompile(`(?i)^<(p|div|img|h\d|[uo]l|table|blockquote|figure)\b[^<>]*>(?s:.*)>$|</p>\s*(<|$)|<br ?/>|<(a|img)\s[^<>]*(href|src)=`)

// html returns a text of this kind as HTML that is not yet sanitised.
func (k textKind) html(value string) string {
	switch k {
	case embeddedFile:
		return ""
	case plainText:
		return source.TextToHTML(value)
	case untypedText:
		// Many publishers forget the type of their HTML.
		if !strings.Contains(value, "<") || !pastedHTML.MatchString(value) {
			return source.TextToHTML(text.Unescape(value))
		}
	case base64Text:
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			return strings.ToValidUTF8(string(decoded), "")
		}
	}
	return value
}
