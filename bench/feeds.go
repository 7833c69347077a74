package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	usualSchedule = 15 * time.Minute

	// newsEvery is how many scheduled polls there are to one that finds a post.
	newsEvery = 10
)

// manyFeeds restarts a large installation, and watches it keep its schedule.
func (b *bench) manyFeeds(ctx context.Context) ([]row, error) {
	hosts := b.size(5000) // more than the daemon keeps connections to, as with real feeds
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: 10 * hosts, hosts: hosts, document: shortAtFirst}})
	if err != nil {
		return nil, err
	}
	disk, err := d.databaseSize(ctx)
	if err != nil {
		return nil, err
	}
	// With fewer feeds the schedule is faster, so that as many polls fall in the window.
	d.schedule = max(b.shorten(usualSchedule), time.Second)
	start, err := d.timeStart(ctx)
	if err != nil {
		return nil, err
	}
	before := d.farm.tally()
	cpu, err := measure(d.cpu, func() error {
		d.farm.set(farmOptions{newsEvery: newsEvery})
		if err := sleep(ctx, b.window); err != nil {
			return err
		}
		d.farm.set(farmOptions{})
		return d.awaitDelivered(ctx)
	})
	if err != nil {
		return nil, err
	}
	lagSum, sumErr := d.metric(ctx, "feedlatch_schedule_lag_seconds_sum")
	lagCount, countErr := d.metric(ctx, "feedlatch_schedule_lag_seconds_count")
	name := comma(d.farm.feeds) + " feeds: "
	return []row{
		newRow(name+"start", start),
		newRow(name+"scheduled poll, CPU", cpu/seconds(d.farm.tally().polls()-before.polls())),
		newRow(name+"mean lag of a poll", seconds(lagSum/lagCount)),
		newRow(name+"peak memory", d.peakMemory()),
		newRow(name+"disk", disk),
	}, errors.Join(sumErr, countErr)
}

// yaml measures the start of a daemon whose feeds are in its configuration file.
func (b *bench) yaml(ctx context.Context) ([]row, error) {
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: b.size(10_000), document: shortAtFirst}, inFile: true})
	if err != nil {
		return nil, err
	}
	start, err := medianOf(b.rounds, func() (seconds, error) { return d.timeStart(ctx) })
	return []row{newRow(comma(d.farm.feeds)+" feeds in YAML: start", start)}, err
}

// largeFeed measures a podcast of about 45 MB: its first poll, and those that find an episode.
func (b *bench) largeFeed(ctx context.Context) ([]row, error) {
	document := podcast(b.size(9000))
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: 1, document: document, gzip: true}})
	if err != nil {
		return nil, err
	}
	firstPeak := d.peakMemory()
	if err := d.restart(ctx); err != nil { // so that the first poll's memory does not count
		return nil, err
	}
	cpu, err := medianOf(b.rounds, func() (seconds, error) { return d.round(ctx, newEntry) })
	size := len(document(nil, d.farm.origin(0), post{0, listed}))
	name := fmt.Sprintf("Feed of %s: ", megabytes(size)/1e6)
	return []row{
		newRow(name+"first poll, peak memory", firstPeak),
		newRow(name+"new post, peak memory", d.peakMemory()),
		newRow(name+"new post, CPU", cpu),
	}, err
}
