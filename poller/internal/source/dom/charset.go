package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// decode returns a page as UTF-8. It goes by a byte order mark, then by Content-Type,
// then by the page's own label. A page with no known label is UTF-8.
func decode(data []byte, contentType string) ([]byte, error) {
	// Given the page itself, the library would read 1,024 bytes and then guess.
	_, label, _ := charset.DetermineEncoding([]byte(charsetTag(data)+"<meta charset=utf-8>"), contentType)
	data, err := source.Decode(data, label)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

// charsetTag returns the first meta tag that names a charset, or "".
func charsetTag(data []byte) string {
	z := html.NewTokenizer(bytes.NewReader(data))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind == html.TextToken {
			continue // Token would copy it.
		}
		t := z.Token()
		isPragma := strings.EqualFold(source.Attr(t, "http-equiv"), "content-type") && strings.Contains(source.Attr(t, "content"), "=")
		if t.DataAtom == atom.Meta && (isPragma || source.Attr(t, "charset") != "") {
			return t.String()
		}
	}
	return ""
}
