package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// How much of each list the overview shows.
const (
	overviewWebhooks   = 8
	overviewTroubles   = 5
	overviewDeliveries = 3
)

type overviewPage struct {
	wire.Status
	Chart chart
	Hooks []wire.Webhook
}

func (r *request) overview() error {
	status, statusErr := r.admin.Status(r.caller)
	webhooks, webhooksErr := r.admin.BusyWebhooks(r.caller, overviewWebhooks)
	if err := cmp.Or(statusErr, webhooksErr); err != nil {
		return err
	}
	status.FailingWebhooks = first(status.FailingWebhooks, overviewTroubles)
	status.DelayedWebhooks = first(status.DelayedWebhooks, overviewTroubles)
	status.FailingFeeds = first(status.FailingFeeds, overviewTroubles)
	status.GapFeeds = first(status.GapFeeds, overviewTroubles)
	status.WarnedWebhooks = first(status.WarnedWebhooks, overviewTroubles)
	status.FailedDeliveries = first(status.FailedDeliveries, overviewDeliveries)
	return r.show("overview", overviewPage{status, drawChart(status.Activity), webhooks})
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func feedPath(id int64) string { return fmt.Sprint("feeds/", id) }

func webhookPath(id int64) string { return fmt.Sprint("webhooks/", id) }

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
	X     int
	Parts []barPart
}

type barPart struct {
	Tone      tone
	Y, Height float64
}

// drawChart stacks each hour's attempts by their outcome.
func drawChart(hours []wire.Hour) chart {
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
		b := bar{Hour: h, X: i*barPitch + 1}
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
