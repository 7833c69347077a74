package poller

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
)

// How an HTML element bears on the text around and inside it.
type flow int

const (
	notHTML flow = iota
	inline
	block  // parts words
	hidden // holds nothing for a reader
)

var flows = func() map[string]flow {
	m := map[string]flow{}
	for f, names := range map[flow]string{
		inline: `a abbr acronym b bdi bdo big cite code data del dfn em font g i ins kbd label mark math mi mn mo mrow msub msup
			nobr path q rp rt ruby s samp small span strike strong sub sup time tt u use var wbr`,
		block: `address area article aside audio base blockquote body br button caption center col colgroup dd details div dl dt
			embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html img input legend li link
			main map marquee meta nav object ol option p param picture pre section select source summary svg table tbody td
			textarea tfoot th thead tr track ul video`,
		hidden: `iframe noembed noframes noscript script style title`,
	} {
		for name := range strings.FieldsSeq(names) {
			m[name] = f
		}
	}
	return m
}()

func isHTMLElement(name []byte) bool { return flows[string(name)] != notHTML }

// isProse tells the <T> of Vec<T> from markup, such as Word's <o:p>.
func isProse(name, raw []byte) bool {
	return !isHTMLElement(name) && !bytes.ContainsAny(raw, "=:-")
}

var (
	entity      = regexp.MustCompile(`&#?\w{1,32};`)
	titleMarkup = regexp.MustCompile(`(?i)</(\w+)>|<(br)\s*/>|\S<(br)>|<(img)\s[^<>]*src=`)
)

// unescape decodes whole entities only, so that "&copy=2" stays as it is.
func unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	return entity.ReplaceAllStringFunc(s, func(e string) string {
		if decoded := html.UnescapeString(e); decoded == ";" || !strings.HasSuffix(decoded, ";") {
			return decoded
		}
		return e
	})
}

// plainTitle reads a title that may be text or HTML. A lone tag, as in
// "The <dialog> element", is taken for text.
func plainTitle(s string) string {
	if strings.Contains(s, "<") {
		for _, m := range titleMarkup.FindAllStringSubmatch(s, 16) {
			if isHTMLElement([]byte(strings.ToLower(strings.Join(m[1:], "")))) {
				return plainText(s)
			}
		}
	}
	return unescape(s)
}

// plainText returns the words of an HTML fragment, with single spaces.
func plainText(fragment string) string {
	if !strings.Contains(fragment, "<") {
		return singleSpaced([]byte(unescape(fragment)))
	}
	words := make([]byte, 0, len(fragment))
	var raw []byte
	z := html.NewTokenizer(strings.NewReader(fragment))
	for skip := false; ; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			if !bytes.Contains(z.Raw(), []byte("=")) { // "x<y", rather than a tag that was cut off
				words = append(words, z.Raw()...)
			}
			return singleSpaced(words)
		case html.TextToken:
			if !skip {
				words = append(words, unescape(string(z.Raw()))...)
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			raw = append(raw[:0], z.Raw()...) // TagName lowers the case in place
			name, _ := z.TagName()
			f := flows[string(name)]
			if skip = f == hidden && kind == html.StartTagToken; kind == html.SelfClosingTagToken {
				z.NextIsNotRawText()
			}
			if isProse(name, raw) {
				words = append(words, raw...)
			} else if f >= block {
				words = append(words, ' ')
			}
		}
	}
}

func singleSpaced(words []byte) string {
	out := words[:0]
	for word := range bytes.FieldsSeq(words) {
		if len(out) > 0 {
			out = append(out, ' ')
		}
		out = append(out, word...)
	}
	return string(out)
}

var textEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r\n", "<br>", "\n", "<br>")

func textToHTML(s string) string { return textEscaper.Replace(strings.TrimSpace(s)) }

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.UGCPolicy()
	p.AllowAttrs("src", "controls", "type").OnElements("audio", "video", "source")
	p.AllowRelativeURLs(false)
	p.RequireNoFollowOnLinks(false)
	return p
})

// sanitise returns a fragment as safe HTML with absolute URLs, and its first
// image. It returns no HTML if that would be too large.
func sanitise(fragment string, base *url.URL) (safe, image string, fits bool) {
	if fragment = strings.TrimSpace(fragment); len(fragment) > maxContent {
		return "", "", false
	}
	if !strings.ContainsAny(fragment, "<>&") {
		return fragment, "", true
	}
	var out bytes.Buffer
	var raw []byte
	z := html.NewTokenizer(strings.NewReader(fragment))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if out.Len() > 8*len(fragment)+maxURL { // a long base must not multiply a document
			return "", image, false
		}
		if kind != html.StartTagToken && kind != html.EndTagToken && kind != html.SelfClosingTagToken {
			out.Write(z.Raw())
			continue
		}
		raw = append(raw[:0], z.Raw()...)
		t := z.Token()
		if isProse([]byte(t.Data), raw) {
			out.WriteString(html.EscapeString(string(raw)))
			continue
		}
		for i, a := range t.Attr {
			if a.Key == "href" || a.Key == "src" || a.Key == "cite" {
				t.Attr[i].Val = absolute(base, a.Val)
			}
		}
		if t.Data == "img" && image == "" && attr(t, "width") != "1" { // not a tracking pixel
			image = attr(t, "src")
		}
		out.WriteString(t.String())
	}
	if safe = sanitiser().SanitizeReader(&out).String(); len(safe) > maxContent {
		return "", image, false
	}
	return strings.TrimSpace(safe), image, true
}

func attr(t html.Token, key string) string {
	if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return t.Attr[i].Val
	}
	return ""
}

// A PageError is the error for an HTML page that came in place of a feed.
type PageError struct {
	Feeds []Link // those that the page advertises
}

// A Link is a feed that a page advertises.
type Link struct{ URL, Title string }

func (e *PageError) Error() string {
	if len(e.Feeds) == 0 {
		return fmt.Sprintf("%v; check the URL, or wait if the site is down for maintenance", errPage)
	}
	return fmt.Sprintf("%v; use a feed that it links to (feedlatch feeds preview lists them)", errPage)
}

func linkedFeeds(page []byte, base *url.URL) (feeds []Link) {
	feedTypes := []string{"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"}
	z := html.NewTokenizer(bytes.NewReader(page[:min(len(page), 4<<20)]))
	for kind := z.Next(); kind != html.ErrorToken && len(feeds) < 20; kind = z.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch t := z.Token(); t.Data {
		case "base":
			base = rebase(base, attr(t, "href"))
		case "link":
			mediaType, _, _ := strings.Cut(strings.ToLower(attr(t, "type")), ";")
			link := Link{URL: absolute(base, attr(t, "href")), Title: clip(attr(t, "title"), maxName)}
			if slices.Contains(feedTypes, strings.TrimSpace(mediaType)) && isWebURL(link.URL) &&
				!slices.ContainsFunc(feeds, func(l Link) bool { return l.URL == link.URL }) {
				feeds = append(feeds, link)
			}
		}
	}
	return feeds
}
