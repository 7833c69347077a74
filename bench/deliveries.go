package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	pendingSeries   = "feedlatch_pending_deliveries"
	sizeSeries      = "feedlatch_database_size_bytes"
	unchangedSeries = `feedlatch_polls_total{outcome="unchanged"}`
	succeededSeries = `feedlatch_attempts_total{outcome="succeeded"}`
)

// fill replaces all posts of every feed so many times, and returns when each of
// the paused webhooks has the new ones in its queue.
func (r *rig) fill(ctx context.Context, times, webhooks int) (posts []post, err error) {
	for range times {
		posts = append(posts, r.publish(r.all(), listed)...)
		if err := r.pollAll(ctx); err != nil {
			return nil, err
		}
	}
	return posts, r.awaitMetric(ctx, pendingSeries, len(posts)*webhooks)
}

// empty resumes a webhook that is owed posts, and measures their delivery.
func (r *rig) empty(ctx context.Context, hook int, posts []post) (effort, error) {
	r.expect(hook, posts)
	return measure(r.cpu, func() error {
		if err := r.resume(ctx, hook); err != nil {
			return err
		}
		return r.delivered(ctx, hook)
	})
}

// drain compares the rate at which a backlog leaves with that of a loop which
// posts one of the same requests over and over.
func (b *bench) drain(ctx context.Context) (rows []row, err error) {
	concurrencies := []int{1, hookConcurrency}
	var webhooks []wire.WebhookInput
	for _, c := range concurrencies {
		webhooks = append(webhooks, slices.Repeat([]wire.WebhookInput{{Webhook: model.Webhook{Concurrency: c, Standing: model.Standing{Paused: true}}}}, b.rounds)...)
	}
	r, err := b.newRig(ctx, setup{b.size(1000), fewHosts, webhooks})
	if err != nil {
		return nil, err
	}
	defer r.close()
	posts, err := r.fill(ctx, 1, len(webhooks))
	if err != nil {
		return nil, err
	}
	fl, err := startFloor(ctx)
	if err != nil {
		return nil, err
	}
	defer fl.stop()

	rate := func(e effort) perSecond { return perSecond(float64(len(posts)) / e.Wall.Seconds()) }
	for i, c := range concurrencies {
		mine := func(round int) (perSecond, error) {
			spent, err := r.empty(ctx, i*b.rounds+round, posts)
			return rate(spent), err
		}
		theirs := func(int) (perSecond, error) {
			before, _, sample := r.latest()
			spent, err := fl.run(errand{Message: sample, Repeat: len(posts), Hook: r.hookURL(sink), Concurrency: c})
			if err != nil {
				return 0, err
			}
			if after, _, _ := r.latest(); after-before != len(posts) {
				return 0, fmt.Errorf("the floor made %d of %d requests", after-before, len(posts))
			}
			return rate(spent), nil
		}
		ours, floors, err := inTurns(b.rounds, mine, theirs)
		if err != nil {
			return rows, err
		}
		name := fmt.Sprintf("Backlog to one webhook, %d at a time", c)
		rows = append(rows, compare(name, median(ours), median(floors), "floor").atLeast(0.25))
	}
	return rows, nil
}

// latency follows single posts through an idle daemon.
func (b *bench) latency(ctx context.Context) ([]row, error) {
	r, err := b.newRig(ctx, setup{b.size(100), fewHosts, []wire.WebhookInput{{}}})
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.trace()
	var waits, twoCommits []seconds
	var commits []count
	for _, feed := range r.all() {
		began := time.Now()
		grown, err := r.growth(ctx, func() error {
			r.expect(0, r.publish([]int{feed}, 1))
			if err := r.pollEach(ctx, feed); err != nil {
				return err
			}
			return r.delivered(ctx, 0)
		}, commitCount, commitTime)
		if err != nil {
			return nil, err
		}
		replied, err := r.firstReply(feed, began)
		if err != nil {
			return nil, err
		}
		_, arrived, _ := r.latest()
		waits = append(waits, per(arrived.Sub(replied), 1))
		commits, twoCommits = append(commits, count(grown[0])), append(twoCommits, seconds(2*grown[1]/grown[0]))
	}
	wait, syncing := median(waits), median(twoCommits)
	return []row{
		compare("From a feed's reply to the webhook's request", wait, syncing, "two commits").want(wait-syncing < 0.010, "< 10 ms more"),
		atMost("Commits on that way, and to log the attempt", median(commits), 3),
	}, nil
}

// fanOut sends one large post to many webhooks, and sees what that takes on disk.
func (b *bench) fanOut(ctx context.Context) ([]row, error) {
	const postSize = 100_000
	webhooks := b.size(1000)
	r, err := b.newRig(ctx, setup{1, 1, make([]wire.WebhookInput, webhooks)})
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.set(farmOptions{extra: strings.Join(passages, " ")[:postSize]})
	grown, err := r.growth(ctx, func() error {
		posts := r.publish(r.all(), 1)
		for hook := range webhooks {
			r.expect(hook, posts)
		}
		if err := r.pollAll(ctx); err != nil {
			return err
		}
		if err := r.delivered(ctx, 0); err != nil {
			return err
		}
		return r.awaitMetric(ctx, pendingSeries, 0)
	}, sizeSeries)
	if err != nil {
		return nil, err
	}
	// A slow reader keeps bbolt from reusing pages, so the growth varies, and is mostly free space.
	r.stop()
	_, kept, err := store.Compact(r.dir)
	if err != nil {
		return nil, err
	}
	name := "One post to " + comma(webhooks) + " webhooks: "
	copies := megabytes(webhooks) * postSize / 1e6
	return []row{
		compare(name+"whole database, compacted", megabytes(kept)/1e6, copies, "a copy each").atMost(1.0 / 20),
		plain(name+"growth, with free pages", megabytes(grown[0]/1e6)),
	}, r.check()
}

// queueCosts are those of a daemon with so many deliveries pending.
type queueCosts struct {
	pending        int
	delivery, page seconds
	memory         megabytes
}

// queue compares a long queue with one a tenth as long.
func (b *bench) queue(ctx context.Context) ([]row, error) {
	short, err := b.queueCosts(ctx, 1)
	if err != nil {
		return nil, err
	}
	long, err := b.queueCosts(ctx, 10)
	if err != nil {
		return nil, err
	}
	name, other := comma(long.pending)+" pending: ", "at "+comma(short.pending)
	return []row{
		compare(name+"delivery, CPU", long.delivery, short.delivery, other).atMost(maxGrowth),
		compare(name+"page of deliveries, CPU", long.page, short.page, other).atMost(maxGrowth),
		// The collector alone moves a peak by a few megabytes.
		compare(name+"peak anonymous memory", long.memory, short.memory, other).want(long.memory-short.memory < 5, "< 5 MB more"),
	}, nil
}

// queueCosts fills the queues of ten webhooks, restarts the daemon and empties one of them.
func (b *bench) queueCosts(ctx context.Context, fills int) (c queueCosts, err error) {
	webhooks := slices.Repeat([]wire.WebhookInput{{Webhook: model.Webhook{Concurrency: hookConcurrency, Standing: model.Standing{Paused: true}}}}, 10)
	r, err := b.newRig(ctx, setup{b.size(500), fewHosts, webhooks})
	if err != nil {
		return c, err
	}
	defer r.close()
	posts, err := r.fill(ctx, fills, len(webhooks))
	if err != nil {
		return c, err
	}
	if err := r.restart(ctx, onDemand); err != nil {
		return c, err
	}
	peak := r.watchMemory()
	defer func() { c.memory = peak() }()
	if c.page, err = r.pageCost(ctx, "/v1/deliveries", b.size(pagesInRound)); err != nil {
		return c, err
	}
	spent, err := r.empty(ctx, 0, posts)
	c.pending, c.delivery = len(posts)*len(webhooks), per(spent.CPU, len(posts))
	return c, err
}
