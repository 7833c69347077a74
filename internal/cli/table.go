package cli

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	columnGap    = "  "
	narrowestCut = 12 // columns; less than this tells a reader nothing
)

// A table is rows under headings. Numbers are aligned to the right, and an
// empty cell shows a dash.
type table struct {
	rows    [][]span
	numeric map[int]bool
	indent  string
}

func newTable(headings ...string) *table {
	t := &table{numeric: map[int]bool{}}
	if len(headings) > 0 {
		t.rows = [][]span{nil}
	}
	for _, heading := range headings {
		t.rows[0] = append(t.rows[0], faint(heading))
	}
	return t
}

// cuttable marks a cell that may be cut to fit the terminal. Names and ids never
// are, since they get copied into the next command.
func cuttable(v any) span {
	s := spanOf(v)
	s.cuttable = true
	return s
}

func (t *table) add(cells ...any) {
	row := make([]span, len(cells))
	for i, cell := range cells {
		t.numeric[i] = t.numeric[i] || reflect.ValueOf(cell).CanInt()
		row[i] = spanOf(cell)
		if row[i].text == "" {
			row[i] = faint("-")
		}
	}
	t.rows = append(t.rows, row)
}

// widths returns the columns' widths, having taken from the widest cuttable ones
// until the whole fits within limit, if that is not zero.
func (t *table) widths(limit int) []int {
	widths, floors := make([]int, len(t.rows[0])), make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			width := uniseg.StringWidth(cell.text)
			widths[i] = max(widths[i], width)
			if cell.cuttable {
				width = min(width, narrowestCut)
			}
			floors[i] = max(floors[i], width)
		}
	}
	total := len(t.indent) + len(columnGap)*(len(widths)-1)
	for _, width := range widths {
		total += width
	}
	for ; limit > 0 && total > limit; total-- {
		widest := -1
		for i, width := range widths {
			if width > floors[i] && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func (p *printer) table(t *table) {
	if len(t.rows) == 0 {
		return
	}
	widths := t.widths(p.width)
	var b strings.Builder
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell.text = fit(cell.text, widths[i])
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.text))
			cells[i] = p.paint(cell) + padding
			if t.numeric[i] {
				cells[i] = padding + p.paint(cell)
			}
		}
		b.WriteString(t.indent + strings.TrimRight(strings.Join(cells, columnGap), " ") + "\n")
	}
	fmt.Fprint(p, b.String())
}

// columns prints one row of a stream, whose widths cannot be measured ahead.
// Each cell is padded to its width, and those past the last width are not.
func (p *printer) columns(widths []int, cells ...any) {
	var line strings.Builder
	for i, cell := range cells {
		s := spanOf(cell)
		line.WriteString(p.paint(s) + columnGap)
		if i < len(widths) {
			line.WriteString(strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(s.text))))
		}
	}
	fmt.Fprintln(p, strings.TrimRight(line.String(), " "))
}

// fit cuts s, between characters, to at most width columns.
func fit(s string, width int) string {
	if uniseg.StringWidth(s) <= width {
		return s
	}
	used, end := 0, 0
	for g := uniseg.NewGraphemes(s); g.Next() && used+g.Width() < width; used += g.Width() {
		_, end = g.Positions()
	}
	return strings.TrimRight(s[:end], " ") + "…"
}
