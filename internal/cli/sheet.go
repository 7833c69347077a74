package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A sheet is labelled values, one under another.
type sheet []sheetRow

type sheetRow struct {
	label  string
	values []span
}

// add appends a row of values, unless the first is empty.
func (s *sheet) add(label string, values ...any) {
	row := sheetRow{label: text.Line(label)}
	for _, v := range values {
		row.values = append(row.values, spanOf(v))
	}
	if row.values[0].text != "" {
		row.values = slices.DeleteFunc(row.values, func(v span) bool { return v.text == "" })
		*s = append(*s, row)
	}
}

// addTime appends a time, both exact and relative, unless it is unknown.
func (s *sheet) addTime(label string, t wire.Time) { s.add(label, exact(t), faint(relative(t))) }

// gap appends an empty row.
func (s *sheet) gap() { *s = append(*s, sheetRow{}) }

// addEach appends a row for each value, under one label.
func (s *sheet) addEach(label string, values []string) {
	for _, v := range values {
		s.add(label, v)
		label = ""
	}
}

func (p *printer) sheet(s sheet) {
	width := 0
	for _, row := range s {
		width = max(width, uniseg.StringWidth(row.label))
	}
	var b strings.Builder
	for _, row := range s {
		if len(row.values) > 0 {
			b.WriteString("  " + p.paint(faint(row.label)) + strings.Repeat(" ", width-uniseg.StringWidth(row.label)) + columnGap)
			b.WriteString(p.wrap(row.values, 2+width+len(columnGap)))
		}
		b.WriteByte('\n')
	}
	fmt.Fprint(p, b.String())
}

// wrap lays out values that start at a margin, going back to it where the
// terminal ends. It never breaks a word, so that a URL or secret can be copied.
func (p *printer) wrap(values []span, margin int) string {
	var b strings.Builder
	column, gap := margin, ""
	for _, v := range values {
		for word := range strings.SplitSeq(v.text, " ") {
			width := uniseg.StringWidth(word)
			column += len(gap) + width
			if gap != "" && p.width > 0 && column > p.width {
				column, gap = margin+width, "\n"+strings.Repeat(" ", margin)
			}
			b.WriteString(gap + p.paint(span{text: word, sgr: v.sgr}))
			gap = " "
		}
		gap = columnGap
	}
	return b.String()
}
