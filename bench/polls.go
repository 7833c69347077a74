package main

import (
	"context"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// fewHosts fit the daemon's pool of idle connections, so that a poll costs as
	// little as it can, and what feedlatch adds to it shows most.
	fewHosts = 250

	hookConcurrency = 8
)

var oneWebhook = []wire.WebhookInput{{Webhook: model.Webhook{Concurrency: hookConcurrency}}}

// A pollKind is what the polls of a round find.
type pollKind int

const (
	notModified pollKind = iota
	sameBody
	newEntry
)

// A reader polls every feed of a farm once. known is what it has seen of them.
// With newEntry it returns when webhook zero has been told.
type reader func(kind pollKind, known []get) (effort, error)

// round returns the CPU time that read spends on each feed, having checked that
// it got the replies, and made the announcements, that kind implies.
func (f *farm) round(kind pollKind, read reader) (seconds, error) {
	f.set(farmOptions{ignoreETags: kind == sameBody})
	known, before := f.conditional(), f.tally()
	if kind == newEntry {
		f.expect(0, f.publish(f.all(), 1))
	}
	spent, err := read(kind, known)
	if err != nil {
		return 0, err
	}
	replies := f.tally().since(before)
	got, other := replies.documents, replies.notModified
	if kind == notModified {
		got, other = other, got
	}
	// Once a day, feedlatch fetches each feed without its ETag.
	if got+other < f.feeds() || other > 2+f.feeds()/100 {
		return 0, fmt.Errorf("%d feeds gave %d replies of the expected kind, and %d others", f.feeds(), got, other)
	}
	return per(spent.CPU, f.feeds()), f.check()
}

func (r *rig) reader(ctx context.Context) reader {
	return func(kind pollKind, _ []get) (effort, error) {
		return measure(r.cpu, func() error {
			if err := r.pollAll(ctx); err != nil || kind != newEntry {
				return err
			}
			return r.delivered(ctx, 0)
		})
	}
}

func (f *floor) reader(hook string) reader {
	return func(kind pollKind, known []get) (effort, error) {
		e := errand{Gets: known}
		switch kind {
		case sameBody:
			for i := range known {
				known[i].ETag = ""
			}
		case newEntry:
			e.Hook, e.Concurrency = hook, hookConcurrency
		}
		return f.run(e)
	}
}

// polls compares the CPU time of each kind of poll with the floor's and Miniflux's.
func (b *bench) polls(ctx context.Context) ([]row, error) {
	feeds := b.size(10_000)
	r, err := b.newRig(ctx, setup{feeds, fewHosts, oneWebhook})
	if err != nil {
		return nil, err
	}
	defer r.close()
	floorFarm, err := newFarm(feeds, fewHosts)
	if err != nil {
		return nil, err
	}
	defer floorFarm.close()
	fl, err := startFloor(ctx)
	if err != nil {
		return nil, err
	}
	defer fl.stop()

	var ours, floors [newEntry + 1]seconds
	var commits []count
	for _, kind := range []pollKind{notModified, newEntry, sameBody} {
		daemonRound := func(int) (cost seconds, _ error) {
			grown, err := r.growth(ctx, func() (err error) {
				cost, err = r.round(kind, r.reader(ctx))
				return err
			}, commitCount)
			if err == nil && kind == sameBody {
				commits = append(commits, count(grown[0]))
			}
			return cost, err
		}
		floorRound := func(int) (seconds, error) { return floorFarm.round(kind, fl.reader(floorFarm.hookURL(0))) }
		mine, theirs, err := inTurns(1+b.rounds, daemonRound, floorRound)
		if err != nil {
			return nil, err
		}
		ours[kind], floors[kind] = median(mine[1:]), median(theirs[1:]) // The first round opens the connections.
	}
	rows := []row{
		compare("Poll answered 304, CPU", ours[notModified], floors[notModified], "floor").atMost(3),
		compare("Poll of an unchanged body, CPU", ours[sameBody], floors[sameBody], "floor").atMost(2),
		atMost("Commits for "+comma(feeds)+" unchanged bodies", median(commits), 0),
		compare("New entry, from fetch to log, CPU", ours[newEntry], floors[newEntry], "floor").atMost(1.5),
	}
	if b.miniflux == "" {
		return rows, nil
	}
	r.stop()
	theirs, err := b.minifluxRows(ctx, ours[notModified], ours[newEntry])
	return append(rows, theirs...), err
}
