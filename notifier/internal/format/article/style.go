package article

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Style is how one service's markup spells the parts of an article.
type Style struct {
	Escape     func(line string) string       // makes text literal
	EscapeCode func(code string) string       // does so between the marks of code
	Anchor     func(link, line string) string // line is not yet escaped

	// What stands before and after a span, a block of code and a quote.
	Bold, Italic, Struck, Code, Fence, Quote [2]string

	// Pad, which takes no room, parts a mark from the letters beside it, in a
	// markup whose marks count only at the edge of a word.
	Pad string

	QuoteLine string // starts each line of a quote
	Bullet    string
	Indent    string // for each level of a list; if empty, as many spaces as its marker is wide
	Break     string // ends a line within a paragraph; if empty, "\n" does
	Nests     bool   // a block of code can be within a quote or a list
}

// Both returns a mark that is the same before and after.
func Both(mark string) [2]string { return [2]string{mark, mark} }

// Tag returns the start and end tags of an HTML element.
func Tag(name string) [2]string { return [2]string{"<" + name + ">", "</" + name + ">"} }

// Write returns an article in the style's markup.
func (s *Style) Write(a Article) string {
	var lines []string
	for i, b := range a {
		if i > 0 && !b.Adjoins(a[i-1]) {
			gap := ""
			if b.Quoted && a[i-1].Quoted {
				gap = s.QuoteLine
			}
			lines = append(lines, gap)
		}
		marked := s.block(b)
		if b.Quoted && (i == 0 || !a[i-1].Quoted) {
			marked = s.Quote[0] + marked
		}
		if b.Quoted && (i == len(a)-1 || !a[i+1].Quoted) {
			marked += s.Quote[1]
		}
		lines = append(lines, marked)
	}
	return strings.Join(lines, "\n")
}

// Sections writes an article in parts of at most limit bytes, in each of which all
// markup is closed. Only a link that is longer makes a longer part.
func (s *Style) Sections(a Article, limit int) []string {
	marked := s.Write(a)
	if len(marked) <= limit {
		return []string{marked}
	}
	head, tail := a[:len(a)/2], a[len(a)/2:]
	if len(a) == 1 {
		first, second := a[0].split(a[0].size() / 2)
		if len(first.Spans) == 0 {
			first, second = a[0].split(len(a[0].Spans[0].Text))
		}
		if len(second.Spans) == 0 {
			return []string{marked}
		}
		head, tail = Article{first}, Article{second}
	}
	return slices.Concat(s.Sections(head, limit), s.Sections(tail, limit))
}

// Adjoins reports whether b follows another block without a blank line, as the items of a list do.
func (b Block) Adjoins(before Block) bool {
	return b.OpensItem && len(before.Items) > 0 && b.Quoted == before.Quoted
}

// Margins returns what starts the first line of a block, and what starts the others.
func (s *Style) Margins(b Block) (first, others string) {
	if b.Quoted {
		others = s.QuoteLine
	}
	for _, number := range b.Items {
		marker := s.Bullet
		if number > 0 {
			marker = strconv.Itoa(number) + ". "
		}
		first = others + marker
		others += cmp.Or(s.Indent, strings.Repeat(" ", utf8.RuneCountInString(marker)))
	}
	if !b.OpensItem {
		return others, others
	}
	return first, others
}

func (s *Style) block(b Block) string {
	first, others := s.Margins(b)
	marked := s.content(b)
	switch {
	case !b.Code || s.Nests:
		return first + strings.ReplaceAll(marked, "\n", "\n"+others)
	case b.OpensItem:
		return first + "\n" + marked
	}
	return marked
}

// content writes a block without its margins.
func (s *Style) content(b Block) string {
	if b.Code {
		return s.code(b.Spans[0].Text, s.Fence)
	}
	var marked strings.Builder
	for i, span := range b.Spans {
		var before, after string
		if i > 0 && touches(b.Spans[i-1], utf8.DecodeLastRuneInString, "(") {
			before = s.Pad
		}
		if i+1 < len(b.Spans) && touches(b.Spans[i+1], utf8.DecodeRuneInString, ".,:;!?)") {
			after = s.Pad
		}
		marked.WriteString(s.span(span, before, after))
	}
	return marked.String()
}

// code has no escape for the backticks that would end it, so it shows others that look alike.
func (s *Style) code(code string, marks [2]string) string {
	if end := strings.TrimSpace(marks[1]); strings.HasPrefix(end, "`") {
		code = strings.ReplaceAll(code, end, strings.Repeat("ˋ", len(end)))
	}
	return marks[0] + s.EscapeCode(code) + marks[1]
}

// touches reports whether the near end of a neighbour could keep a mark from counting.
func touches(neighbour Span, nearEnd func(string) (rune, int), harmless string) bool {
	c, _ := nearEnd(neighbour.Text)
	return neighbour != Span{Text: neighbour.Text} || !unicode.IsSpace(c) && !strings.ContainsRune(harmless, c)
}

// span puts before and after on both sides of the marks that open and close it.
func (s *Style) span(span Span, before, after string) string {
	var marked string
	switch {
	case span == lineBreak:
		return cmp.Or(s.Break, "\n")
	case span.Link != "":
		marked = s.Anchor(span.Link, span.Text)
	case span.Code:
		marked = s.code(span.Text, s.Code)
	default:
		marked = s.Escape(span.Text)
	}
	mark := func(wanted bool, marks [2]string) {
		if wanted {
			marked = marks[0] + before + marked + after + marks[1]
		}
	}
	mark(span.Struck, s.Struck)
	mark(span.Italic, s.Italic)
	mark(span.Bold, s.Bold)
	if span.Emphasis != (Emphasis{}) {
		return before + marked + after
	}
	return marked
}

// WriteHTML is Write for a style of tags, with the elements that HTML has for paragraphs and lists.
func (s *Style) WriteHTML(a Article) string {
	var out strings.Builder
	var lists []string // the open ones, each with an open item
	closeTo := func(depth int) {
		for _, name := range slices.Backward(lists[depth:]) {
			out.WriteString("</li></" + name + ">")
		}
		lists = lists[:depth]
	}
	for i, b := range a {
		if b.Quoted && (i == 0 || !a[i-1].Quoted) {
			out.WriteString(s.Quote[0])
		}
		depth := len(b.Items)
		closeTo(min(depth, len(lists)))
		if b.OpensItem {
			name, start := listTag(b.Items[depth-1])
			if len(lists) == depth && lists[depth-1] == name && b.Items[depth-1] != 1 {
				out.WriteString("</li>")
			} else {
				closeTo(min(depth-1, len(lists)))
				out.WriteString(start)
				lists = append(lists, name)
			}
			out.WriteString("<li>")
		}
		if b.OpensItem || b.Code {
			out.WriteString(s.content(b))
		} else {
			out.WriteString("<p>" + s.content(b) + "</p>")
		}
		if i == len(a)-1 || b.Quoted != a[i+1].Quoted {
			closeTo(0)
			if b.Quoted {
				out.WriteString(s.Quote[1])
			}
		}
	}
	return out.String()
}

// listTag returns the name and the start tag of a list whose first item has this number.
func listTag(number int) (name, start string) {
	switch number {
	case 0:
		return "ul", "<ul>"
	case 1:
		return "ol", "<ol>"
	}
	return "ol", `<ol start="` + strconv.Itoa(number) + `">`
}
