package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A figure is a measurement with its unit.
type figure interface {
	fmt.Stringer
	~float64
}

type (
	seconds   float64
	megabytes float64
	perSecond float64
)

func (s seconds) String() string {
	if s >= 1 {
		return digits(float64(s)) + " s"
	}
	return digits(float64(s)*1000) + " ms"
}

func (m megabytes) String() string {
	if m < 1 {
		return digits(float64(m)*1000) + " KB"
	}
	return digits(float64(m)) + " MB"
}

func (p perSecond) String() string { return digits(float64(p)) + "/s" }

// digits rounds x to three significant digits.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

func comma(n int) string { return humanize.Comma(int64(n)) }

func rate(n int, took seconds) perSecond { return perSecond(n) / perSecond(took) }

func since(t time.Time) seconds { return seconds(time.Since(t).Seconds()) }

func median[F figure](samples []F) F {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func medianOf[F figure](rounds int, round func() (F, error)) (_ F, err error) {
	samples := make([]F, rounds)
	for i := range samples {
		if samples[i], err = round(); err != nil {
			return 0, err
		}
	}
	return median(samples), nil
}

// A row is one line of the table.
type row struct{ name, figure, floor, ratio string }

func newRow[F figure](name string, f F) row { return row{name: name, figure: f.String()} }

// textRow is for what one figure cannot say.
func textRow(name, format string, args ...any) row {
	return row{name: name, figure: fmt.Sprintf(format, args...)}
}

// compare measures the daemon and the floor alternately, so that a change in the
// machine's speed meets both, and returns a row of their medians. An extra
// round comes first, to open connections and fill caches, and does not count.
func compare[F figure](name string, rounds int, daemon, floor func() (F, error)) (row, error) {
	var ofDaemon, ofFloor []F
	for range 1 + rounds {
		d, err := daemon()
		if err != nil {
			return row{}, fmt.Errorf("%s: %w", name, err)
		}
		f, err := floor()
		if err != nil {
			return row{}, fmt.Errorf("%s, the floor: %w", name, err)
		}
		ofDaemon, ofFloor = append(ofDaemon, d), append(ofFloor, f)
	}
	d, f := median(ofDaemon[1:]), median(ofFloor[1:])
	return row{name, d.String(), f.String(), fmt.Sprintf("%.2f", float64(d/f))}, nil
}

func table(title string, rows []row) string {
	var b strings.Builder
	fmt.Fprintf(&b, "| %s | feedlatch | Floor | Ratio |\n|---|---|---|---|\n", title)
	for _, r := range rows {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", r.name, r.figure, r.floor, r.ratio)
	}
	return b.String()
}
