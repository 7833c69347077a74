package source

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

var titleMarkup = regexp.MustCompile(`(?i)</(\w+)>|<(br)\s*/>|\S<(br)>|<(img)\s[^<>]*src=`)

// PlainTitle reads a title that may be text or HTML. A lone tag, as in
// "The <dialog> element", is taken for text.
func PlainTitle(s string) string {
	if IsMarkup(s) {
		return text.Visible(s)
	}
	return text.Unescape(s)
}

// IsMarkup reports whether something that may be text or HTML is the latter.
func IsMarkup(s string) bool {
	if !strings.Contains(s, "<") {
		return false
	}
	return slices.ContainsFunc(titleMarkup.FindAllStringSubmatch(s, 16), func(m []string) bool {
		return text.IsElement(strings.ToLower(strings.Join(m[1:], "")))
	})
}

var textEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r\n", "<br>", "\n", "<br>")

// TextToHTML escapes plain text, and keeps its line breaks.
func TextToHTML(s string) string { return textEscaper.Replace(strings.TrimSpace(s)) }

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.UGCPolicy()
	p.AllowAttrs("src", "controls", "type").OnElements("audio", "video", "source")
	p.AllowAttrs("alt", "title").OnElements("img") // with any characters, since a comic's hover text is part of it
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs(embedMark).OnElements("a")
	p.AllowRelativeURLs(false)
	p.RequireNoFollowOnLinks(false)
	return p
})

// voidElements have no end tag. HTML takes any other <name/> for a start tag.
var voidElements = strings.Fields("area base br col embed hr img input link meta param source track wbr")

// Sanitise returns a fragment as safe HTML with absolute URLs, or none if that
// would be too large.
func Sanitise(fragment string, base *url.URL) (safe string, fits bool) {
	fragment = strings.TrimSpace(fragment)
	if len(fragment) > MaxContent {
		return "", false
	}
	if !strings.ContainsAny(fragment, "<>&") {
		return fragment, true
	}
	var out bytes.Buffer
	var written []byte
	z := html.NewTokenizer(strings.NewReader(fragment))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if out.Len() > 8*len(fragment)+maxURL { // a long base must not multiply a document
			return "", false
		}
		if kind != html.StartTagToken && kind != html.EndTagToken && kind != html.SelfClosingTagToken {
			out.Write(z.Raw())
			continue
		}
		written = append(written[:0], z.Raw()...) // Token lowers the case in place
		t := z.Token()
		if text.IsProse(t.Data, written) {
			out.WriteString(html.EscapeString(string(written)))
			continue
		}
		if t.Data == "iframe" && kind != html.EndTagToken {
			out.WriteString(embedLink(t, base))
		}
		makeAbsolute(&t, base)
		if kind == html.SelfClosingTagToken && !slices.Contains(voidElements, t.Data) {
			z.NextIsNotRawText()
			t.Type = html.StartTagToken
			out.WriteString(t.String())
			t = html.Token{Type: html.EndTagToken, Data: t.Data}
		}
		out.WriteString(t.String())
	}
	if !bytes.Contains(z.Raw(), []byte("=")) { // "x<y", rather than a tag that was cut off
		out.WriteString(html.EscapeString(string(z.Raw())))
	}
	safe = sanitiser().SanitizeReader(&out).String()
	if len(safe) > MaxContent {
		return "", false
	}
	return strings.TrimSpace(safe), true
}

// embedMark is the attribute by which the notifier knows the link to an iframe's page.
const embedMark = "data-embed"

// youTubePlayer matches a page that plays its video only within a frame.
var youTubePlayer = regexp.MustCompile(`^https?://(?:www\.)?youtube(?:-nocookie)?\.com/embed/([\w-]{11})(?:[?#].*)?$`)

// embedLink returns the link that stands in for an iframe, or "" for one that is not meant to
// be seen. It has no text, so filters and an update's change see the entry's own words only.
func embedLink(iframe html.Token, base *url.URL) string {
	link := Absolute(base, imageSource(iframe))
	isTiny := func(key string) bool { return Attr(iframe, key) == "0" || Attr(iframe, key) == "1" }
	if !IsWebURL(link) || isTiny("width") || isTiny("height") {
		return ""
	}
	if !strings.Contains(link, "/videoseries") { // a playlist, whose name is as long as a video's id
		link = youTubePlayer.ReplaceAllString(link, "https://www.youtube.com/watch?v=$1")
	}
	return `<a href="` + html.EscapeString(link) + `" ` + embedMark + `="iframe"></a>`
}

// makeAbsolute resolves a tag's URLs, and gives a lazy image its real source.
func makeAbsolute(t *html.Token, base *url.URL) {
	if t.Data == "img" {
		setAttr(t, "src", imageSource(*t))
	}
	for i, a := range t.Attr {
		if a.Key == "href" || a.Key == "src" || a.Key == "cite" {
			t.Attr[i].Val = Absolute(base, a.Val)
		}
	}
}

// Attr returns the value of a tag's attribute, or "".
func Attr(t html.Token, key string) string {
	for _, a := range t.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func setAttr(t *html.Token, key, value string) {
	for i, a := range t.Attr {
		if a.Key == key {
			t.Attr[i].Val = value
			return
		}
	}
	t.Attr = append(t.Attr, html.Attribute{Key: key, Val: value})
}
