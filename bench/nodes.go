package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	nodeCount    = 3
	slowReceiver = 200 * time.Millisecond
)

// nodes sees how three nodes share the scheduled polls, and the deliveries to slow receivers.
func (b *bench) nodes(ctx context.Context) (rows []row, _ error) {
	const posts = 5
	webhooks := b.size(300)
	every := time.Duration(max(b.size(1000)/500, 1)) * time.Second
	first, err := b.newRig(ctx, setup{b.size(1000), manyHosts, make([]wire.WebhookInput, webhooks)})
	if err != nil {
		return nil, err
	}
	defer first.close()
	first.stop()
	var nodes []*rig
	for range nodeCount {
		node := *first
		defer func() { node.stop() }()
		if err := node.startIn(ctx, first.dir, every); err != nil {
			return nil, err
		}
		nodes = append(nodes, &node)
	}
	if err := nodes[0].awaitBalance(ctx); err != nil {
		return nil, err
	}

	first.delay.Store(int64(slowReceiver))
	before, err := workOf(ctx, nodes)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	first.trace()
	published := first.publish([]int{0}, posts)
	for hook := range webhooks {
		first.expect(hook, published)
	}
	if err := nodes[0].await(ctx, 100*time.Millisecond, func() error {
		for _, feed := range first.all() {
			if _, err := first.firstReply(feed, began); err != nil {
				return err
			}
		}
		return first.missing()
	}); err != nil {
		return nil, err
	}
	if err := nodes[0].awaitMetric(ctx, pendingSeries, 0); err != nil {
		return nil, err
	}
	after, err := workOf(ctx, nodes)
	if err != nil {
		return nil, err
	}

	for kind, name := range []string{"polls", "deliveries"} {
		var done []count
		var third count
		for i := range nodes {
			done = append(done, count(after[i][kind]-before[i][kind]))
			third += done[i] / nodeCount
		}
		name = fmt.Sprintf("%d nodes: %s of the ", nodeCount, name)
		rows = append(rows,
			compare(name+"busiest", slices.Max(done), third, "a third").atMost(1.2),
			compare(name+"idlest", slices.Min(done), third, "a third").atLeast(0.8))
	}
	return rows, first.check()
}

// workOf returns how many polls and deliveries each node has made.
func workOf(ctx context.Context, nodes []*rig) (work [][]float64, _ error) {
	for _, node := range nodes {
		done, err := node.metrics(ctx, unchangedSeries, succeededSeries)
		if err != nil {
			return nil, err
		}
		work = append(work, done)
	}
	return work, nil
}

// awaitBalance returns when every slot is taken, and no node has more than its share of a kind.
func (r *rig) awaitBalance(ctx context.Context) error {
	const query = `SELECT count(*) FROM (SELECT FROM feedlatch.leases GROUP BY kind, node HAVING node IS NULL OR count(*) > 86) AS uneven`
	return r.await(ctx, 200*time.Millisecond, func() error {
		uneven, err := r.db.Number(r.database, query)
		if err == nil && uneven > 0 {
			err = fmt.Errorf("the %d nodes have not divided the slots", nodeCount)
		}
		return err
	})
}
