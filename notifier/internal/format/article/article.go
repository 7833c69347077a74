// Package article carries an entry's content into a message. [Read] makes blocks of
// its HTML, [Article.Cut] shortens them, and a [Style] writes them in a service's
// markup. The markup is written last, so no cut can leave it open.
//
// Time and memory are in proportion to the HTML, however it is nested.
package article

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// An Article is an entry's content, without what a chat cannot show.
type Article []Block

// A Block is a paragraph, or a block of code.
type Block struct {
	Spans  []Span // of code, only one
	Code   bool
	Quoted bool

	// Items are the numbers of the list items that hold the block, from the outermost.
	// A bullet has zero. A block is at most one level deeper than the one before it.
	Items     []int
	OpensItem bool // it is the first block of its innermost item
}

// A Span is text that is written alike, and is not yet escaped. A line break is a span
// of its own, except in a block of code.
type Span struct {
	Text, Link string
	Emphasis
}

// Emphasis is how a span stands out.
type Emphasis struct{ Bold, Italic, Struck, Code bool }

var lineBreak = Span{Text: "\n"}

// Of returns an article of one line of plain text.
func Of(line string) Article {
	if line == "" {
		return nil
	}
	return Article{{Spans: []Span{{Text: line}}}}
}

// Size returns the bytes of the article's text.
func (a Article) Size() (size int) {
	for _, b := range a {
		size += b.size()
	}
	return size
}

func (b Block) size() (size int) {
	for _, s := range b.Spans {
		size += len(s.Text)
	}
	return size
}

// Lines returns the spans of each of a block's lines.
func (b Block) Lines() (lines [][]Span) {
	if b.Code {
		for line := range strings.SplitSeq(b.Spans[0].Text, "\n") {
			lines = append(lines, []Span{{Text: line, Emphasis: Emphasis{Code: true}}})
		}
		return lines
	}
	for rest := b.Spans; len(rest) > 0; {
		end := slices.Index(rest, lineBreak)
		if end < 0 {
			return append(lines, rest)
		}
		lines, rest = append(lines, rest[:end]), rest[end+1:]
	}
	return lines
}

// Cut returns at most size bytes of the article's text, then an ellipsis, and then
// a link to the rest unless that is empty.
func (a Article) Cut(size int, rest string) Article {
	var kept Article
	for _, b := range a {
		if head, _ := b.split(size); len(head.Spans) > 0 {
			kept = append(kept, head)
		}
		size -= b.size()
		if size <= 0 {
			break
		}
	}
	if last := len(kept) - 1; last >= 0 && !kept[last].Code {
		kept[last].Spans = append(slices.Clip(kept[last].Spans), Span{Text: " …"}) // apart, or it would join a link
	} else {
		kept = append(kept, Of("…")...)
	}
	if rest != "" {
		kept = append(kept, Block{Spans: []Span{readMore(rest)}})
	}
	return kept
}

func readMore(link string) Span { return Span{Text: "Read more", Link: link} }

// WithoutRest returns the article without the link to the rest that [Article.Cut] has added, if that is this link.
func (a Article) WithoutRest(link string) Article {
	if last := len(a) - 1; last >= 0 && slices.Equal(a[last].Spans, []Span{readMore(link)}) {
		return a[:last]
	}
	return a
}

// split divides a block after at most size bytes of its text, and never within a link.
func (b Block) split(size int) (head, tail Block) {
	head, tail = b, b
	tail.Spans, tail.OpensItem = nil, false
	for i, s := range b.Spans {
		if len(s.Text) <= size {
			size -= len(s.Text)
			continue
		}
		at := 0
		if s.Link == "" {
			at = breakBefore(s.Text, size)
		}
		before, after := s, s
		before.Text, after.Text = strings.TrimRight(s.Text[:at], " \n"), s.Text[at:]
		head.Spans = slices.Clip(b.Spans[:i])
		if before.Text != "" {
			head.Spans = append(head.Spans, before)
		}
		head.Spans = trimEnd(head.Spans)
		tail.Spans = append([]Span{after}, b.Spans[i+1:]...)
		break
	}
	return head, tail
}

func trimEnd(spans []Span) []Span {
	if last := len(spans) - 1; last >= 0 && strings.TrimSpace(spans[last].Text) == "" {
		return spans[:last]
	}
	return spans
}

// longestWord is how many bytes a cut gives up to fall between words or lines.
const longestWord = 80

// breakBefore returns where to divide s so that its first part has at most size bytes.
func breakBefore(s string, size int) int {
	from := max(size-longestWord, 0)
	for _, separator := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(s[from:size], separator); i >= 0 {
			return from + i + 1
		}
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return size
}
