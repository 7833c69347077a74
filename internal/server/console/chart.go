package console

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// The chart is drawn 10 units wide for each hour, and 100 high.
const (
	barPitch    = 10
	chartHeight = 100
	leastHeight = 2 // keeps one failure among thousands of successes in view
)

type chart struct {
	Bars        []bar
	Width       int
	Top, Middle int64 // the values of the upper two lines
	Total       wire.Hour
}

type bar struct {
	wire.Hour
	From  string
	X     int
	Parts []barPart
}

type barPart struct {
	Tone      tone
	Y, Height float64
}

// drawChart stacks each hour's attempts by their outcome. The hours are those of UTC, so in some zones they begin at half past.
func drawChart(hours []wire.Hour, zone *time.Location) chart {
	c := chart{Width: len(hours) * barPitch}
	var highest int64
	for _, h := range hours {
		c.Total.Succeeded += h.Succeeded
		c.Total.Retried += h.Retried
		c.Total.Failed += h.Failed
		highest = max(highest, h.Succeeded+h.Retried+h.Failed)
	}
	c.Top = roundUp(highest)
	c.Middle = c.Top / 2
	for i, h := range hours {
		b := bar{Hour: h, From: h.Start.In(zone).Format("Mon 15:04 MST"), X: i*barPitch + 1}
		y := float64(chartHeight)
		stack := func(t tone, n int64) {
			if n > 0 {
				height := max(float64(n)*chartHeight/float64(c.Top), leastHeight)
				y -= height
				b.Parts = append(b.Parts, barPart{t, y, height})
			}
		}
		stack(good, h.Succeeded)
		stack(warn, h.Retried)
		stack(bad, h.Failed)
		c.Bars = append(c.Bars, b)
	}
	return c
}

// roundUp returns a round number of at least n, whose half is round too.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, step := range []int64{4, 6, 8, 10, 12, 16, 20, 24, 30} {
			if step*scale >= n {
				return step * scale
			}
		}
	}
}
