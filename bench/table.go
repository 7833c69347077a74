package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// A figure is a measurement that can be printed and compared.
type figure interface {
	fmt.Stringer
	~float64
}

type (
	seconds   float64
	megabytes float64
	perSecond float64
	count     float64
)

func (s seconds) String() string {
	if s >= 1 {
		return digits(float64(s)) + " s"
	}
	return digits(float64(s)*1000) + " ms"
}

func (m megabytes) String() string {
	if m > 0 && m < 1 {
		return digits(float64(m)*1000) + " KB"
	}
	return digits(float64(m)) + " MB"
}

func (p perSecond) String() string { return digits(float64(p)) + "/s" }
func (c count) String() string     { return digits(float64(c)) }

// digits rounds to three significant ones.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

func comma(n int) string { return humanize.Comma(int64(n)) }

// per divides a time among n pieces of work.
func per(total time.Duration, n int) seconds { return seconds(total.Seconds() / float64(n)) }

func median[F figure](samples []F) F {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// A row is one line of the table. One without a target only informs.
type row struct {
	name, ours, other, ratio, target string
	holds                            bool
}

func (r row) missed() bool { return r.target != "" && !r.holds }

func (r row) want(holds bool, target string) row {
	r.holds, r.target = holds, target
	return r
}

func plain[F figure](name string, ours F) row { return row{name: name, ours: ours.String()} }

func atMost[F figure](name string, ours, limit F) row {
	return plain(name, ours).want(ours <= limit, "≤ "+limit.String())
}

// A comparison is a row with the ratio of our figure to another.
type comparison struct {
	row
	value float64
}

func compare[F figure](name string, ours, other F, otherName string) comparison {
	c := comparison{plain(name, ours), float64(ours / other)}
	c.other, c.ratio = other.String()+" "+otherName, ratio(c.value)
	return c
}

func ratio(x float64) string {
	if x < 0.1 {
		return "1/" + digits(1/x)
	}
	return strconv.FormatFloat(x, 'f', 2, 64)
}

func (c comparison) atMost(limit float64) row { return c.want(c.value <= limit, "≤ "+ratio(limit)) }
func (c comparison) atLeast(limit float64) row {
	return c.want(c.value >= limit, "≥ "+ratio(limit))
}

// table is Markdown that also lines up in a terminal.
func table(rows []row) string {
	lines := [][]string{{"Measure", "feedlatch", "Compared with", "Ratio", "Target", "Holds"}, slices.Repeat([]string{"---"}, 6)}
	for _, r := range rows {
		verdict := ""
		if r.missed() {
			verdict = "NO"
		} else if r.holds {
			verdict = "yes"
		}
		lines = append(lines, []string{r.name, r.ours, r.other, r.ratio, r.target, verdict})
	}
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	for _, line := range lines {
		for i, cell := range line {
			fmt.Fprintf(&b, "| %-*s ", widths[i], cell)
		}
		b.WriteString("|\n")
	}
	return b.String()
}
