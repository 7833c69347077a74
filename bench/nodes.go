package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// A cluster is three daemons, which need not all run, with one database and one farm.
type cluster struct {
	nodes []*daemon
	farm  *farm
	sql   *pgx.Conn
}

// nodes measures how nodes start with many feeds, and with -turn watches them poll each once.
func (b *bench) nodes(ctx context.Context) ([]row, error) {
	c, err := b.seedCluster(ctx, b.size(4000))
	if err != nil {
		return nil, err
	}
	for _, step := range []struct {
		name    string
		stopped []*daemon
		started []*daemon
	}{
		{"one node alone", nil, c.nodes[:1]},
		{"three started together", c.nodes[:1], c.nodes},
		{"one restarted beside two", c.nodes[2:], c.nodes[2:]},
	} {
		starts, err := c.restart(ctx, step.stopped, step.started)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step.name, err)
		}
		name := comma(c.farm.feeds) + " feeds, " + step.name
		b.report(
			rowOfEach(name+": start", starts, func(s nodeStart) seconds { return s.took }),
			rowOfEach(name+": CPU to start", starts, func(s nodeStart) seconds { return s.cpu }),
			rowOfEach(name+": peak memory", step.started, (*daemon).peakMemory),
			rowOfEach(name+": memory after it", starts, func(s nodeStart) megabytes { return s.memory }),
		)
	}
	if b.turn == 0 {
		return nil, nil
	}
	return nil, b.wholeTurn(ctx, c, c.nodes[:b.turn])
}

func rowOfEach[T any, F figure](name string, all []T, figureOf func(T) F) row {
	var figures []string
	for _, one := range all {
		figures = append(figures, figureOf(one).String())
	}
	return row{name: name, figure: strings.Join(figures, ", ")}
}

// seedCluster returns a cluster of which no node runs, with 50 feeds on each host.
func (b *bench) seedCluster(ctx context.Context, hosts int) (*cluster, error) {
	const perHost = 50
	first, err := b.newDaemon(setup{serve: farmSetup{feeds: perHost * hosts, hosts: hosts, document: copied(hosts)}})
	if err != nil {
		return nil, err
	}
	log.Println("polling", comma(hosts), "feeds")
	if err := first.startWithWebhook(ctx); err != nil {
		return nil, err
	}
	if err := first.importFeeds(ctx, hosts); err != nil {
		return nil, err
	}
	first.stop()

	c := &cluster{nodes: []*daemon{first}, farm: first.farm}
	for len(c.nodes) < 3 {
		node := *first
		if node.dir, err = os.MkdirTemp(b.dir, ""); err != nil {
			return nil, err
		}
		node.api = newAPI(filepath.Join(node.dir, "feedlatch.sock"))
		b.onCleanUp(func() { node.stop() })
		c.nodes = append(c.nodes, &node)
	}
	if c.sql, err = b.connect(ctx, first); err != nil {
		return nil, err
	}
	log.Println("copying them to", comma(c.farm.feeds))
	return c, copyFeeds(ctx, c.sql, c.farm)
}

func (b *bench) connect(ctx context.Context, d *daemon) (*pgx.Conn, error) {
	conn, err := pgx.Connect(ctx, d.databaseURL()+"&search_path=feedlatch")
	if err == nil {
		b.onCleanUp(func() { conn.Close(ctx) })
	}
	return conn, err
}

// A nodeStart is what a node took until it had its share of the feeds.
type nodeStart struct {
	took, cpu seconds
	memory    megabytes
}

// restart stops some nodes, lets any others take over their work, and starts some at once.
func (c *cluster) restart(ctx context.Context, stopped, started []*daemon) ([]nodeStart, error) {
	for _, node := range stopped {
		node.stop()
	}
	if _, err := c.settle(ctx); err != nil {
		return nil, err
	}
	if err := inParallel(len(started), len(started), func(i int) error { return started[i].restart(ctx) }); err != nil {
		return nil, err
	}
	works, err := c.settle(ctx)
	var starts []nodeStart
	for _, node := range started {
		memory, memoryErr := anonymousMemory(node.cmd.Process.Pid)
		err = cmp.Or(err, memoryErr)
		w := works[node]
		starts = append(starts, nodeStart{seconds(w.lastBusy.Sub(node.began).Seconds()), seconds(w.cpu.Seconds()), memory})
	}
	return starts, err
}

// A work is when a node was last busy, and its CPU time by then.
type work struct {
	lastBusy time.Time
	cpu      time.Duration
}

// settle returns when the sites are evenly shared among the nodes that run, and all of
// them are idle. No API says when a node has read its feeds, but it is busy until then.
// A node counts as busy, too, until it has its share.
func (c *cluster) settle(ctx context.Context) (map[*daemon]work, error) {
	const (
		step  = 50 * time.Millisecond
		busy  = step / 10
		quiet = 1200 * time.Millisecond // longer than between two looks at the leases
	)
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	running := c.running()
	works, before := map[*daemon]work{}, map[*daemon]time.Duration{}
	for lastBusy := time.Now(); len(running) > 0 && time.Since(lastBusy) < quiet; {
		shared, err := c.isShared(ctx, len(running))
		if err != nil {
			return nil, err
		}
		for _, node := range running {
			cpu, err := cpuTime(node.cmd.Process.Pid)
			if err != nil {
				return nil, node.await(ctx, func() error { return err }) // which shows the log of a node that has ended
			}
			if !shared || cpu-before[node] > busy {
				lastBusy = time.Now()
				works[node] = work{lastBusy, cpu}
			}
			before[node] = cpu
		}
		if err := sleep(ctx, step); err != nil {
			return nil, fmt.Errorf("the nodes did not become idle: %w", err)
		}
	}
	return works, nil
}

func (c *cluster) running() (running []*daemon) {
	for _, node := range c.nodes {
		select {
		case <-node.ended:
		default:
			running = append(running, node)
		}
	}
	return running
}

func (c *cluster) isShared(ctx context.Context, nodes int) (shared bool, _ error) {
	err := c.sql.QueryRow(ctx, `SELECT count(*) = $1 AND count(node) = $1 AND max(slots) - min(slots) <= 2
		FROM (SELECT node, count(*) AS slots FROM leases WHERE kind = 'sites' GROUP BY node) AS shares`, nodes).Scan(&shared)
	return shared, err
}
