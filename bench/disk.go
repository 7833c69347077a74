package main

import (
	"context"
	"fmt"
	"time"
)

// format1PerPost is what a delivered post took in a file of format 1.
const format1PerPost megabytes = 2.8e-3

// disk delivers posts at an even rate for three retention periods, by when
// pruning has long kept pace, and divides the whole file among the posts kept.
func (b *bench) disk(ctx context.Context) ([]row, error) {
	const (
		feeds = 50
		// A feed that is polled every 15 minutes, with a post at every tenth poll, has so many in 30 days.
		keptOfEach = 30 * 24 * 4 / newsEvery
	)
	retention := max(b.window/6, time.Second)
	r, err := b.newRig(ctx, setup{b.size(feeds), fewHosts, oneWebhook})
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.settings += fmt.Sprintf("delivery: {retention: %s}\n", retention)
	if err := r.restart(ctx, onDemand); err != nil {
		return nil, err
	}

	pace := time.NewTicker(retention / keptOfEach)
	defer pace.Stop()
	var rounds []time.Time
	for began := time.Now(); time.Since(began) < 3*retention; {
		rounds = append(rounds, <-pace.C)
		if err := r.deliverRound(ctx, 1); err != nil {
			return nil, err
		}
	}
	// The file never shrinks, so it holds the busiest period.
	kept := r.feeds() * mostWithin(rounds, retention)
	size, err := r.metrics(ctx, sizeSeries)
	if err != nil {
		return nil, err
	}
	each := megabytes(size[0] / 1e6 / float64(kept))
	name := "Disk for each of " + comma(kept) + " delivered posts, in the steady state"
	return []row{compare(name, each, format1PerPost, "in format 1").atMost(0.5)}, r.check()
}

// mostWithin returns the most of some ordered times that any period holds.
func mostWithin(times []time.Time, period time.Duration) (most int) {
	first := 0
	for last, at := range times {
		for at.Sub(times[first]) >= period {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
