package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"
)

// wholeTurn watches nodes for one interval of the schedule, in which each feed is due once.
func (b *bench) wholeTurn(ctx context.Context, c *cluster, nodes []*daemon) error {
	interval := max(b.shorten(usualSchedule), 2*time.Second).Round(time.Second)
	for _, node := range c.nodes {
		node.stop()
		node.schedule = interval
	}
	if err := inParallel(len(nodes), len(nodes), func(i int) error { return nodes[i].restart(ctx) }); err != nil {
		return err
	}
	err := nodes[0].await(ctx, func() error {
		shared, err := c.isShared(ctx, len(nodes))
		if err == nil && !shared {
			return errors.New("the nodes have not shared the sites")
		}
		return err
	})
	if err != nil {
		return err
	}
	// By then the nodes have read their feeds, and no first poll counts as that of a coming turn.
	if err := sleep(ctx, interval/15); err != nil {
		return err
	}

	before, err := readMeters(ctx, nodes)
	if err != nil {
		return err
	}
	c.farm.forget()
	c.farm.set(farmOptions{newsEvery: newsEvery})
	const reports = 15
	for i, began := 1, time.Now(); i <= reports; i++ {
		if err := sleep(ctx, time.Until(began.Add(interval*time.Duration(i)/reports))); err != nil {
			return err
		}
		log.Printf("%s polls of %s due; %v", comma(c.farm.tally().polls()), comma(c.farm.feeds*i/reports), cmp.Or(c.farm.check(), errors.New("no post is owed")))
	}
	c.farm.set(farmOptions{})
	served, unpolled := c.farm.tally(), c.farm.unpolled()
	after, err := readMeters(ctx, nodes)
	if err != nil {
		return err
	}
	size, sizeErr := nodes[0].databaseSize(ctx)
	name := fmt.Sprintf("%s feeds, a turn of %s on %d of 3 nodes: ", comma(c.farm.feeds), interval, len(nodes))
	polls, lagged := seconds(served.polls()), after.lagCount-before.lagCount
	b.report(
		textRow(name+"polls", "%s of %s due; %s got a 304, and %s feeds had none", comma(served.polls()), comma(c.farm.feeds), comma(served.notModified), comma(unpolled)),
		textRow(name+"lag", "%s on average; %.2f%% over a second", seconds((after.lagSum-before.lagSum)/lagged), max(100-100*(after.lagShort-before.lagShort)/lagged, 0)),
		newRow(name+"nodes' CPU for a poll", (after.nodes-before.nodes)/polls),
		newRow(name+"PostgreSQL's CPU for a poll", (after.server-before.server)/polls),
		newRow(name+"the farm's CPU for a poll", (after.farm-before.farm)/polls),
		rowOfEach(name+"peak memory", nodes, (*daemon).peakMemory),
		textRow(name+"disk", "%s, and %s with PostgreSQL's log", size, nodes[0].diskUsed()),
	)

	err = nodes[0].awaitDelivered(ctx)
	arrived, strays, owed := c.farm.counts()
	b.report(textRow(name+"posts", "%s arrived, %d lost, %d repeated or not owed", comma(arrived), owed, strays))
	return cmp.Or(err, sizeErr)
}

// meters are totals so far, of all nodes.
type meters struct {
	nodes, server, farm        seconds // of CPU
	lagSum, lagCount, lagShort float64
}

func readMeters(ctx context.Context, nodes []*daemon) (m meters, _ error) {
	var failures []error
	cpu := func(spent time.Duration, err error) seconds {
		failures = append(failures, err)
		return seconds(spent.Seconds())
	}
	m.server, m.farm = cpu(familyCPU(nodes[0].db.PID())), cpu(cpuTime(os.Getpid()))
	for _, node := range nodes {
		m.nodes += cpu(cpuTime(node.cmd.Process.Pid))
		for series, total := range map[string]*float64{"sum": &m.lagSum, "count": &m.lagCount, `bucket{le="1"}`: &m.lagShort} {
			value, err := node.metric(ctx, "feedlatch_schedule_lag_seconds_"+series)
			*total += value
			failures = append(failures, err)
		}
	}
	return m, errors.Join(failures...)
}
