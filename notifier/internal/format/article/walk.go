package article

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A Source is an entry's content.
type Source struct {
	HTML string
	// Resolve returns the link for a URL in the HTML, or "" if there is to be none.
	Resolve func(reference string) string
}

// maxDepth is how deep elements may nest. Of a deeper one, only the text is kept.
const maxDepth = 100

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

var (
	voidElements   = setOf("area base br col embed hr img input link meta param source track wbr")
	hiddenElements = setOf("button iframe noembed noframes noscript object script select style svg template textarea title")
	siblingEnds    = setOf("a dd dt li p td th tr") // the start of one ends another
)

// tokens yields the text and tags that are for a reader. Each start tag has its end
// tag, in order, unless it is void. An HTML parser would mend more, but can be made
// to copy its open elements into each paragraph.
func (src Source) tokens() iter.Seq[html.Token] {
	return func(yield func(html.Token) bool) {
		w := walker{yield: yield}
		z := html.NewTokenizer(strings.NewReader(src.HTML))
		for !w.stopped && z.Next() != html.ErrorToken {
			switch t := z.Token(); t.Type {
			case html.TextToken:
				w.emit(t)
			case html.StartTagToken:
				w.start(t)
			case html.SelfClosingTagToken:
				z.NextIsNotRawText()
				w.start(t)
				w.end(t.Data)
			case html.EndTagToken:
				w.end(t.Data)
			}
		}
		w.closeFrom(0)
	}
}

type walker struct {
	yield   func(html.Token) bool
	stopped bool
	open    []string
	hiding  int // how many of the open elements are hidden
}

func (w *walker) emit(t html.Token) {
	if !w.stopped && w.hiding == 0 {
		w.stopped = !w.yield(t)
	}
}

func (w *walker) start(t html.Token) {
	t.Type = html.StartTagToken
	if last := len(w.open) - 1; last >= 0 && w.open[last] == t.Data && siblingEnds[t.Data] {
		w.closeFrom(last)
	}
	switch {
	case voidElements[t.Data]:
		w.emit(t)
	case hiddenElements[t.Data] && (w.hiding == 0 || len(w.open) < maxDepth):
		w.open = append(w.open, t.Data)
		w.hiding++
	case len(w.open) >= maxDepth:
		w.emit(html.Token{Type: html.TextToken, Data: " "})
	default:
		w.open = append(w.open, t.Data)
		w.emit(t)
	}
}

func (w *walker) end(name string) {
	for i, open := range slices.Backward(w.open) {
		if open == name {
			w.closeFrom(i)
			return
		}
	}
}

func (w *walker) closeFrom(depth int) {
	for _, name := range slices.Backward(w.open[depth:]) {
		w.emit(html.Token{Type: html.EndTagToken, Data: name})
		if hiddenElements[name] {
			w.hiding--
		}
	}
	w.open = w.open[:depth]
}

// attribute returns the value of a tag's attribute, on one line, or "".
func attribute(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return text.Line(a.Val)
		}
	}
	return ""
}

// link returns the link in a tag's attribute, or "".
func (src Source) link(t html.Token, name string) string {
	if reference := attribute(t, name); reference != "" {
		return src.Resolve(reference)
	}
	return ""
}

// isTrackingPixel reports whether an image is too small to be seen.
func isTrackingPixel(t html.Token) bool {
	tiny := []string{"0", "1"}
	return slices.Contains(tiny, attribute(t, "width")) || slices.Contains(tiny, attribute(t, "height"))
}

// recordings are the labels of the links that stand in for players.
var recordings = map[string]string{"audio": "Audio", "video": "Video", "source": "Recording"}

// recording returns the link that stands in for a player, or none if the tag is no player.
// Of an iframe, the poller leaves a link that has the attribute data-embed and no text.
func (src Source) recording(t html.Token) (label, link string) {
	switch {
	case t.Data == "a" && attribute(t, "data-embed") != "":
		return "Embedded content", src.link(t, "href")
	case recordings[t.Data] != "":
		return recordings[t.Data], src.link(t, "src")
	}
	return "", ""
}
