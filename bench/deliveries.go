package main

import (
	"context"
	"fmt"
	"time"
)

// backlog measures how fast a paused webhook's queue empties once it is resumed.
// The floor posts one of the same requests as often.
func (b *bench) backlog(ctx context.Context) (rows []row, _ error) {
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: b.size(250)}})
	if err != nil {
		return nil, err
	}
	fl, err := b.startFloor(ctx, nil)
	if err != nil {
		return nil, err
	}
	posts := listed * d.farm.feeds
	for _, concurrency := range []int{1, hookConcurrency} {
		daemon := func() (perSecond, error) {
			if err := d.fillQueue(ctx); err != nil {
				return 0, err
			}
			began := time.Now()
			if err := d.editWebhook(ctx, fmt.Sprintf(`{"paused": false, "concurrency": %d}`, concurrency)); err != nil {
				return 0, err
			}
			err := d.awaitDelivered(ctx)
			return rate(posts, since(began)), err
		}
		floor := func() (perSecond, error) {
			began := time.Now()
			_, err := fl.run(job{Message: d.farm.latest(), Repeat: posts, Hook: d.farm.sinkURL(), Concurrency: concurrency})
			return rate(posts, since(began)), err
		}
		r, err := compare(fmt.Sprintf("Backlog to one webhook, %d at a time", concurrency), b.rounds, daemon, floor)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// fillQueue pauses the webhook, and returns when it is owed a whole document of new posts from each feed.
func (d *daemon) fillQueue(ctx context.Context) error {
	if err := d.editWebhook(ctx, `{"paused": true}`); err != nil {
		return err
	}
	d.farm.publishEach(listed)
	if err := d.pollAll(ctx); err != nil {
		return err
	}
	return d.awaitMetric(ctx, "feedlatch_pending_deliveries", listed*d.farm.feeds)
}

// small follows single posts through an idle daemon with few feeds.
func (b *bench) small(ctx context.Context) ([]row, error) {
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: b.size(100)}})
	if err != nil {
		return nil, err
	}
	if err := d.restart(ctx); err != nil { // so that the first polls' memory does not count
		return nil, err
	}
	var waits []seconds
	for feed := range d.farm.feeds {
		d.farm.publish(feed)
		if err := d.poll(ctx, feed); err != nil {
			return nil, err
		}
		if err := d.awaitDelivered(ctx); err != nil {
			return nil, err
		}
		waits = append(waits, seconds(d.farm.latest().At.Sub(d.farm.tally().lastAt).Seconds()))
	}
	return []row{
		newRow("From a feed's reply to the webhook's request", median(waits)),
		newRow(comma(d.farm.feeds)+" feeds: peak memory", d.peakMemory()),
	}, nil
}

// disk delivers posts at an even rate for three retention periods, by when
// pruning keeps pace, and divides the whole database among the posts kept.
func (b *bench) disk(ctx context.Context) ([]row, error) {
	// A feed has so many posts in 30 days, at the schedule and rate of manyFeeds.
	const keptOfEach = 30 * 24 * time.Hour / usualSchedule / newsEvery

	retention := (b.window / 3).Round(time.Second)
	d, err := b.startDaemon(ctx, setup{
		serve:    farmSetup{feeds: b.size(20)},
		settings: fmt.Sprintf("delivery: {retention: %s}\n", retention),
		postgres: []string{"autovacuum_naptime=1s"}, // since retention is seconds, not days
	})
	if err != nil {
		return nil, err
	}
	pace := time.NewTicker(retention / keptOfEach)
	defer pace.Stop()
	var kept []time.Time // when each round within the retention began
	most := 0            // A database does not shrink, so its size is that of the busiest period.
	for began := time.Now(); time.Since(began) < 3*retention; {
		now := <-pace.C
		kept = append(kept, now)
		for now.Sub(kept[0]) >= retention {
			kept = kept[1:]
		}
		most = max(most, len(kept))
		d.farm.publishAll()
		if err := d.pollAll(ctx); err != nil {
			return nil, err
		}
		if err := d.await(ctx, d.farm.missing); err != nil {
			return nil, err
		}
	}
	size, err := d.databaseSize(ctx)
	if err != nil {
		return nil, err
	}
	return []row{newRow("Disk for each delivered post", size/megabytes(most*d.farm.feeds))}, d.farm.check()
}
