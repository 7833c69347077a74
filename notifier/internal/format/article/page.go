package article

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// A Page is an article as HTML for a mail, with its images, tables and headings.
type Page struct {
	HTML     string
	Whole    bool
	HasImage bool
}

var (
	pageElements = setOf(`abbr b bdi blockquote br caption cite code dd del dfn div dl dt em figcaption figure h1 h2 h3 h4 h5 h6
		hr i ins kbd li mark ol p pre q rp rt ruby s samp small strike strong sub sup table tbody td tfoot th thead tr tt u ul var`)
	pageNumbers = []string{"colspan", "rowspan", "start", "width"}

	// Mail programs drop style sheets.
	pageStyles = map[string]string{
		"blockquote": "margin:1em 0;padding-left:1em;border-left:3px solid #d1d9e0",
		"figure":     "margin:1em 0",
		"img":        "max-width:100%;height:auto",
		"pre":        "padding:8px;background:#f6f8fa;white-space:pre-wrap",
		"table":      "border-spacing:12px 2px",
		"h1":         "font-size:20px",
		"h2":         "font-size:18px",
	}
)

const hoverStart = `<i style="display:block;font-size:14px;color:#59636e">`

type pageWriter struct {
	Source
	strings.Builder
	ends     []string // for each open element, its end tag or ""
	hasImage bool
}

// ReadPage returns about limit bytes of an article at most. Each tag is written anew
// from the lists above, so nothing else of the feed's markup gets through, and no
// end tag can close an element around the article.
func ReadPage(src Source, limit int) Page {
	w := pageWriter{Source: src}
	whole := true
	for t := range src.tokens() {
		room := limit - w.Len()
		switch {
		case t.Type == html.EndTagToken:
			w.closeTo(len(w.ends) - 1)
		case room <= 0:
			whole = false
		case t.Type == html.StartTagToken:
			w.start(t)
		case len(t.Data) > room:
			w.text(t.Data[:breakBefore(t.Data, room)])
			whole = false
		default:
			w.text(t.Data)
		}
		if !whole {
			w.WriteString("…")
			break
		}
	}
	w.closeTo(0)
	return Page{HTML: w.String(), Whole: whole, HasImage: w.hasImage}
}

func (w *pageWriter) text(s string) { w.WriteString(html.EscapeString(strings.Map(codeCharacter, s))) }

func (w *pageWriter) closeTo(depth int) {
	for len(w.ends) > depth {
		w.WriteString(w.ends[len(w.ends)-1])
		w.ends = w.ends[:len(w.ends)-1]
	}
}

func (w *pageWriter) start(t html.Token) {
	end := ""
	label, recording := w.recording(t)
	switch name := t.Data; {
	case name == "img":
		w.image(t)
	case recording != "":
		w.WriteString(`<a href="` + html.EscapeString(recording) + `">` + label + "</a> ")
	case name == "a" && w.link(t, "href") != "":
		end = w.tag(name, t, html.Attribute{Key: "href", Val: w.link(t, "href")})
	case pageElements[name]:
		end = w.tag(name, t)
	case blockElements[name]:
		end = w.tag("div", t)
	}
	if !voidElements[t.Data] {
		w.ends = append(w.ends, end)
	}
}

// image writes an image, and below it the text that a mouse would show.
func (w *pageWriter) image(t html.Token) {
	if isTrackingPixel(t) {
		return
	}
	hover := attribute(t, "title")
	if link := w.link(t, "src"); link != "" {
		w.hasImage = true
		w.tag("img", t, html.Attribute{Key: "src", Val: link}, html.Attribute{Key: "alt", Val: attribute(t, "alt")}, html.Attribute{Key: "title", Val: hover})
	}
	if hover != "" {
		w.WriteString(hoverStart + html.EscapeString(hover) + "</i>")
	}
}

// tag writes a start tag with what is harmless of t's attributes, and returns its end tag.
func (w *pageWriter) tag(name string, t html.Token, attributes ...html.Attribute) (end string) {
	for _, key := range pageNumbers {
		if _, err := strconv.ParseUint(attribute(t, key), 10, 16); err == nil {
			attributes = append(attributes, html.Attribute{Key: key, Val: attribute(t, key)})
		}
	}
	if direction := attribute(t, "dir"); direction == "rtl" || direction == "ltr" {
		attributes = append(attributes, html.Attribute{Key: "dir", Val: direction})
	}
	if style := pageStyles[name]; style != "" {
		attributes = append(attributes, html.Attribute{Key: "style", Val: style})
	}
	w.WriteString(html.Token{Type: html.StartTagToken, Data: name, Attr: attributes}.String())
	return "</" + name + ">"
}
