// Package dom parses web pages and matches CSS selectors in them, both at a bounded cost.
package dom

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// The limits on a web page.
const (
	MaxTags = 200_000
	MaxWork = 5 * time.Second
)

var errTooManyTags = errors.New("the page has more than the limit of 200,000 tags; follow a shorter page")

// An HTML parser reopens each unclosed formatting element in every later block,
// so a small page can grow to gigabytes. With tagSuffix added to their names they
// are ordinary elements, and the tree is no larger than its tags.
var formattingTag = regexp.MustCompile(`</?(?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>]`)

const tagSuffix = "\uFDD0" // a code point that is set aside for a program's own use

// A Tree is a parsed web page.
type Tree struct {
	Root *html.Node
	Base *url.URL // of its links
}

// Memory returns about how many bytes it takes to parse a page, and to copy its parts out of the tree.
func Memory(page []byte) int64 {
	const perTag = 300
	return int64(3*len(page) + perTag*min(bytes.Count(page, []byte("<")), MaxTags))
}

// Parse reads a page that came from the given URL. It gives up with ctx's cause.
func Parse(ctx context.Context, data []byte, contentType string, from *url.URL) (Tree, error) {
	if bytes.Count(data, []byte("<")) > MaxTags {
		return Tree{}, errTooManyTags
	}
	data, err := decode(data, contentType)
	if err != nil {
		return Tree{}, err
	}
	root, err := html.Parse(interruptible{ctx, withSuffixes(data)})
	if ctx.Err() != nil {
		return Tree{}, context.Cause(ctx)
	}
	if err != nil {
		return Tree{}, source.Malformed(err)
	}
	for n := range root.Descendants() {
		removeSuffix(n)
	}

	base := weburl.WithoutSecrets(from)
	return Tree{root, source.Rebase(base, Attr(First(root, IsElement(atom.Base)), "href"))}, nil
}

// withSuffixes reads a page with tagSuffix after the names of its formatting tags. It copies nothing.
func withSuffixes(page []byte) io.Reader {
	var parts net.Buffers
	suffix, from := []byte(tagSuffix), 0
	for _, tag := range formattingTag.FindAllIndex(page, -1) {
		endOfName := tag[1] - 1
		parts = append(parts, page[from:endOfName], suffix)
		from = endOfName
	}
	parts = append(parts, page[from:])
	return &parts
}

// removeSuffix also restores text and attributes that had such a tag in them.
func removeSuffix(n *html.Node) {
	n.Data = strings.ReplaceAll(n.Data, tagSuffix, "")
	if n.Type == html.ElementNode {
		n.DataAtom = atom.Lookup([]byte(n.Data))
	}
	for i, a := range n.Attr {
		n.Attr[i].Val = strings.ReplaceAll(a.Val, tagSuffix, "")
	}
}

// An interruptible reader lets its context stop a parser that takes none.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	return r.from.Read(p[:min(len(p), 4096)])
}

// Outermost yields the nodes that match, from n down, but none inside another.
func Outermost(n *html.Node, matches func(*html.Node) bool) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) { walk(n, matches, yield) }
}

func walk(n *html.Node, matches, yield func(*html.Node) bool) (more bool) {
	if matches(n) {
		return yield(n)
	}
	for child := range n.ChildNodes() {
		if !walk(child, matches, yield) {
			return false
		}
	}
	return true
}

// First returns n or its first descendant that matches, or nil. n may be nil.
func First(n *html.Node, matches func(*html.Node) bool) *html.Node {
	if n == nil {
		return nil
	}
	for found := range Outermost(n, matches) {
		return found
	}
	return nil
}

// IsElement returns a test for one kind of element.
func IsElement(a atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.DataAtom == a }
}

// Attr returns an attribute, or "" for a nil node.
func Attr(n *html.Node, key string) string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(source.Attr(html.Token{Attr: n.Attr}, key))
}

// Markup returns an element as HTML, or "" for nil.
func Markup(n *html.Node) string {
	var out strings.Builder
	if n != nil {
		_ = html.Render(&out, n) // what it wrote before an error will do
	}
	return out.String()
}
