package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"
)

// onPostgres measures daemons that keep their data in PostgreSQL. Each has a
// database on one server, all of whose CPU time counts as that daemon's.
func (b *bench) onPostgres(ctx context.Context) (rows []row, err error) {
	b = new(*b) // Other groups keep to bbolt.
	if b.db, err = b.startPostgres("shared_preload_libraries=pg_stat_statements"); err != nil {
		return nil, err
	}
	defer b.db.Close()
	if err := b.db.execute("CREATE EXTENSION pg_stat_statements"); err != nil {
		return nil, err
	}
	tenth := *b
	tenth.scale /= 10
	for _, part := range []struct {
		name    string
		measure func(context.Context) ([]row, error)
	}{
		{"feeds", b.feedsOnPostgres},
		{"queue", tenth.queue},
		{"nodes", b.nodes},
		{"new entry", b.entryOnPostgres}, // late, since Miniflux's tables stay
		{"steady load", b.steadyLoad},    // last, since it changes a setting
	} {
		log.Println("on PostgreSQL:", part.name)
		measured, failure := part.measure(ctx)
		for _, r := range measured {
			r.name = "PostgreSQL, " + r.name
			rows = append(rows, r)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", part.name, failure))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return rows, err
}

// entryOnPostgres gives Miniflux the same server, and as many feeds.
func (b *bench) entryOnPostgres(ctx context.Context) ([]row, error) {
	const name = "new entry, from fetch to log, CPU"
	r, err := b.newRig(ctx, setup{b.size(200), fewHosts, oneWebhook})
	if err != nil {
		return nil, err
	}
	defer r.close()
	ours, err := medianOf(b.rounds, func() (seconds, error) { return r.round(newEntry, r.reader(ctx)) })
	if err != nil {
		return nil, err
	}
	if b.miniflux == "" {
		return []row{plain(name, ours)}, nil
	}
	r.close()
	m, err := b.newMiniflux(ctx, b.db, r.feeds(), keepConnections)
	if err != nil {
		return nil, err
	}
	defer m.close()
	theirs, err := medianOf(b.fewRounds(), func() (seconds, error) { return m.round(newEntry, m.reader(ctx)) })
	if err != nil {
		return nil, err
	}
	return []row{compare(name, ours, theirs, "Miniflux, pooled").atMost(1.0 / 10)}, nil
}

// feedsOnPostgres compares a large installation with one a tenth of its size.
func (b *bench) feedsOnPostgres(ctx context.Context) ([]row, error) {
	large, small, err := b.largeAndSmall(ctx)
	if err != nil {
		return nil, err
	}
	defer large.close()
	defer small.close()
	for _, r := range []*rig{large, small} { // or autovacuum would, in the other's turn
		if err := b.db.Exec(r.database, "VACUUM ANALYZE"); err != nil {
			return nil, err
		}
	}
	if err := b.db.execute("CHECKPOINT"); err != nil {
		return nil, err
	}
	rows, err := compareSizes(b.fewRounds(), large, small, []cost{
		{"new entry", func(r *rig) (seconds, error) { return r.newsCost(ctx, r.sample(b.changing(1000))) }},
		{"page of feeds", func(r *rig) (seconds, error) { return r.pageCost(ctx, "/v1/feeds", b.size(200)) }},
	})
	if err != nil {
		return rows, err
	}

	small.stop()
	var statements []count
	scheduled, err := compareSizes(b.fewRounds(), large, small, []cost{
		{"scheduled poll answered 304", func(r *rig) (seconds, error) {
			cpu, made, err := r.scheduledCosts(ctx, small.feeds())
			statements = append(statements, 1000*made)
			return cpu, err
		}},
	})
	if err != nil {
		return rows, err
	}
	return slices.Concat(rows, scheduled, []row{atMost("statements for 1,000 such polls", slices.Max(statements), 20)}), nil
}

// scheduledCosts runs the daemon for so many polls that are answered 304, and
// returns the CPU time and the SQL statements for each. That includes its stop,
// when it saves the times of the polls.
func (r *rig) scheduledCosts(ctx context.Context, polls int) (cpu seconds, statements count, err error) {
	const pollsPerSecond = 2500
	r.stop()
	before := r.tally()
	polled := func() int { return r.tally().notModified - before.notModified }
	every := time.Duration(max(r.feeds()/pollsPerSecond, 1)) * time.Second
	if err := r.restart(ctx, every); err != nil {
		return 0, 0, err
	}
	if err := r.awaitReplies(ctx, 1, polled); err != nil { // By then it has loaded its feeds.
		return 0, 0, err
	}
	if err := r.db.execute("SELECT pg_stat_statements_reset()"); err != nil {
		return 0, 0, err
	}
	spent, err := measure(r.cpu, func() error {
		before = r.tally()
		defer r.stop()
		return r.awaitReplies(ctx, polls, polled)
	})
	if err != nil {
		return 0, 0, err
	}
	made, err := r.db.Number("postgres", "SELECT sum(calls)::bigint FROM pg_stat_statements")
	return per(spent.CPU, polled()), count(made) / count(polled()), err
}

// steadyLoad watches the size of the tables while posts come and are pruned.
// Without vacuum, the second half would end at nearly twice the first.
func (b *bench) steadyLoad(ctx context.Context) ([]row, error) {
	const (
		feeds      = 20   // so few that their memories and rings of verdicts are soon full
		remembered = 5000 // of a feed's entries that have left
		roundEvery = 50 * time.Millisecond
	)
	// Retention is seconds in place of days, so autovacuum must look more often too.
	for _, sql := range []string{"ALTER SYSTEM SET autovacuum_naptime = '1s'", "SELECT pg_reload_conf()"} {
		if err := b.db.execute(sql); err != nil {
			return nil, err
		}
	}
	r, err := b.newRig(ctx, setup{b.size(feeds), fewHosts, oneWebhook})
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.settings += "delivery: {retention: 3s}\n"
	if err := r.restart(ctx, onDemand); err != nil {
		return nil, err
	}

	// The state is steady only once the feeds' memories are full: until then each post adds to them.
	filled := 0 // posts of each feed
	for filled < b.size(remembered) {
		if err := r.deliverRound(ctx, listed-1); err != nil {
			return nil, err
		}
		filled += listed - 1
	}
	rounds := int(b.window / 8 / roundEvery) // in each half
	pace := time.NewTicker(roundEvery)
	defer pace.Stop()
	var peaks [2]megabytes
	for round := range 2 * rounds {
		<-pace.C
		if err := r.deliverRound(ctx, 1); err != nil {
			return nil, err
		}
		if (round+1)%rounds%20 != 0 {
			continue
		}
		size, err := r.metrics(ctx, sizeSeries)
		if err != nil {
			return nil, err
		}
		half := round / rounds
		peaks[half] = max(peaks[half], megabytes(size[0]/1e6))
	}
	delivered := (filled + 2*rounds) * r.feeds()
	// The size alone would hide a log that is not pruned, since most of it came before the halves.
	kept, err := r.db.Number(r.database, "SELECT count(*) FROM feedlatch.events")
	return []row{
		compare("tables under steady load, after "+comma(2*rounds*r.feeds())+" posts", peaks[1], peaks[0], "after half").atMost(1.2),
		compare("posts still kept then", count(kept), count(delivered), "delivered").atMost(0.1),
	}, errors.Join(err, r.check())
}
