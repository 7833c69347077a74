package article

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const (
	maxListDepth = 6   // the items of a deeper list join the one that holds it
	maxLabel     = 300 // characters of a link's text, which is never cut later
	maxCellWidth = 20  // columns
	spanCost     = 8   // bytes that a span counts for beside its text, so that tiny ones have a bound too
)

var (
	blockElements = setOf(`address article aside blockquote caption center dd details div dl dt fieldset figcaption figure
		footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main nav ol p pre section summary table ul`)
	boldElements   = setOf("b dt h1 h2 h3 h4 h5 h6 strong summary th")
	italicElements = setOf("cite dfn em figcaption i var")
	struckElements = setOf("del s strike")
	codeElements   = setOf("code kbd samp tt")
)

// A place is what the open elements make of the text inside them.
type place struct {
	Emphasis
	link         string
	quoted, code bool
	inCell       bool
	list         *list
}

type list struct {
	outer  []int // the [Block.Items] that hold it
	number int   // of the next item, or zero for bullets
	items  []int // the [Block.Items] of its present item; nil before the first
	opened bool  // the present item has had a block
}

// A row is the table's row that is being read. A bar stands for each column that
// is passed, so that a cell keeps its place after an empty one.
type row struct {
	width   int // of the present cell, in columns; zero before the first
	bars    int // which count only if more follows in the row
	hasText bool
}

type reader struct {
	Source
	article Article
	places  []place
	room    int // bytes

	spans   []Span          // of the block that is being read, but for the last
	last    Span            // without its text
	pending strings.Builder // that text
	gap     string          // a space or line breaks, which count only if more follows in the block
	row     row
}

// Read returns about limit bytes of an article at most, and whether that is all of it.
func Read(src Source, limit int) (a Article, whole bool) {
	r := reader{Source: src, places: []place{{}}, room: limit}
	for t := range src.tokens() {
		switch t.Type {
		case html.TextToken:
			r.text(t.Data)
		case html.StartTagToken:
			r.start(t)
		default:
			r.end(t.Data)
		}
		if r.room < 0 {
			break
		}
	}
	r.endBlock()
	return r.article, r.room >= 0
}

func (r *reader) here() place { return r.places[len(r.places)-1] }

func (r *reader) start(t html.Token) {
	name, p := t.Data, r.here()
	r.edge(name, p)
	label, recording := r.recording(t)
	p.Bold = p.Bold || boldElements[name]
	p.Italic = p.Italic || italicElements[name]
	p.Struck = p.Struck || struckElements[name]
	p.Code = p.Code || codeElements[name]
	switch {
	case p.code:
		if name == "br" {
			r.text("\n")
		}
	case name == "pre":
		p.code = true
	case recording != "":
		r.writeApart(Span{Text: label, Link: recording})
	case name == "a":
		p.link = r.link(t, "href")
	case name == "blockquote":
		p.quoted = p.quoted || p.list == nil // no service's markup has a quote within a list
	case name == "ul", name == "ol":
		p.list = p.list.inner(t)
	case name == "li" && p.list != nil:
		p.list.nextItem()
	case name == "br":
		r.breakLine()
	case name == "tr":
		r.gap, r.row = "\n", row{}
	case name == "td", name == "th":
		p.inCell = true
		width, _ := strconv.Atoi(attribute(t, "colspan"))
		r.row.bars += r.row.width
		r.row.width = min(max(width, 1), maxCellWidth)
	case name == "sup":
		r.text("^")
	case name == "img" && !isTrackingPixel(t):
		r.image(t)
	}
	if !voidElements[name] {
		r.places = append(r.places, p)
	}
}

func (r *reader) end(name string) {
	r.edge(name, r.places[len(r.places)-2])
	r.places = r.places[:len(r.places)-1]
}

// edge parts the text at an element's start or end. A paragraph that fills a cell does not end its row.
func (r *reader) edge(name string, outer place) {
	switch {
	case !blockElements[name] || outer.code:
	case outer.inCell && (name == "p" || name == "div"):
		r.breakLine()
	default:
		r.endBlock()
	}
}

// inner returns the list that a tag starts within l, which may be nil.
func (l *list) inner(t html.Token) *list {
	inner := new(list)
	switch {
	case l == nil:
	case l.opened && len(l.items) < maxListDepth:
		inner.outer = l.items
	default:
		inner.outer = l.outer
	}
	if t.Data == "ol" {
		start, _ := strconv.ParseUint(attribute(t, "start"), 10, 16)
		inner.number = max(int(start), 1)
	}
	return inner
}

func (l *list) nextItem() {
	l.items, l.opened = append(slices.Clip(l.outer), l.number), false
	if l.number > 0 {
		l.number++
	}
}

// image writes a link to an image, and below it the text that a mouse would show.
func (r *reader) image(t html.Token) {
	label, hover := attribute(t, "alt"), attribute(t, "title")
	if label != "" && !strings.ContainsFunc(label, isAlphanumeric) {
		r.text(label) // an emoji
		return
	}
	if label == hover {
		label = ""
	}
	if link := cmp.Or(r.here().link, r.link(t, "src")); link != "" {
		r.writeApart(Span{Text: cmp.Or(label, "Image"), Link: link})
	}
	if hover != "" {
		r.gap = "\n"
		r.write(Span{Text: hover, Emphasis: Emphasis{Italic: true}})
		r.gap = "\n"
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (r *reader) breakLine() {
	if r.row.bars > 0 {
		return // The cell has no text yet.
	}
	if strings.Contains(r.gap, "\n") {
		r.endBlock()
	}
	r.gap = "\n"
}

var bareLink = regexp.MustCompile(`^(https?://[^\s<>|\[\]()]*[\w/#=-])([.,;:!?]*)$`)

func (r *reader) text(s string) {
	p := r.here()
	if p.code {
		r.write(Span{Text: strings.Map(codeCharacter, s)})
		return
	}
	if strings.TrimLeftFunc(s, unicode.IsSpace) != s {
		r.space()
	}
	first := true
	for word := range strings.FieldsSeq(s) {
		if !first {
			r.space()
		}
		first = false
		span := Span{Text: text.Line(word), Link: p.link, Emphasis: p.Emphasis}
		if parts := bareLink.FindStringSubmatch(span.Text); parts != nil && p.link == "" && !p.Code {
			r.write(Span{Text: parts[1], Link: r.Resolve(parts[1]), Emphasis: p.Emphasis})
			span.Text = parts[2]
		}
		r.write(span)
	}
	if strings.TrimRightFunc(s, unicode.IsSpace) != s {
		r.space()
	}
}

// codeCharacter drops what [text.Line] would, but keeps the layout.
func codeCharacter(c rune) rune {
	if c != '\n' && c != '\t' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
		return -1
	}
	return c
}

func (r *reader) space() { r.gap = cmp.Or(r.gap, " ") }

func (r *reader) writeApart(s Span) {
	r.space()
	r.write(s)
	r.space()
}

// write adds to the block. Only plain spans start or end with a space, which would undo a marker.
func (r *reader) write(s Span) {
	if s.Text == "" || r.room < 0 {
		return
	}
	r.writeBars()
	words := s.Text
	s.Text = ""
	if s.Link != "" {
		s.Code = false // a link's text takes no markup, and so is one span
		if s.Link == r.last.Link {
			s = r.last
		}
	}
	switch {
	case r.pending.Len() == 0:
	case r.gap == "\n":
		r.endSpan()
		r.spans = append(r.spans, lineBreak)
	case r.gap == " " && s == r.last:
		r.add(s, " ")
	case r.gap == " ":
		r.add(Span{}, " ")
	}
	r.gap = ""
	r.add(s, words)
}

func (r *reader) writeBars() {
	before := r.row
	r.row.bars, r.row.hasText = 0, true
	if before.bars == 0 {
		return
	}
	if before.hasText {
		r.gap = " "
	}
	r.write(Span{Text: strings.Repeat("| ", before.bars-1) + "|"})
	r.gap = " "
}

func (r *reader) add(like Span, words string) {
	if like != r.last {
		r.endSpan()
		r.last = like
	}
	r.pending.WriteString(strings.ToValidUTF8(words[:min(len(words), max(r.room, 0))], ""))
	r.room -= len(words)
}

func (r *reader) endSpan() {
	s := r.last
	s.Text = r.pending.String()
	r.last = Span{}
	r.pending.Reset()
	if s.Link != "" {
		s.Text = text.Cut(s.Text, maxLabel)
	}
	if s.Text != "" {
		r.spans = append(r.spans, s)
		r.room -= spanCost + len(s.Link)
	}
}

func (r *reader) endBlock() {
	r.endSpan()
	p := r.here()
	b := Block{Spans: r.spans, Code: p.code, Quoted: p.quoted}
	r.spans, r.gap, r.row.bars = nil, "", 0
	if len(b.Spans) == 0 || b.Code && strings.TrimSpace(b.Spans[0].Text) == "" {
		return
	}
	if b.Code {
		b.Spans[0].Text = strings.TrimLeft(strings.TrimRightFunc(b.Spans[0].Text, unicode.IsSpace), "\n")
	}
	if l := p.list; l != nil {
		if l.items == nil {
			l.nextItem()
		}
		b.Items, b.OpensItem = l.items, !l.opened
		l.opened = true
	}
	r.article = append(r.article, b)
}
