package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// counter times the row that numbers events, which every commit with an event locks.
// Each writer is a store with its own connections, as a node has, and does nothing else.
func (b *bench) counter(ctx context.Context) (rows []row, _ error) {
	d, err := b.newDaemon(setup{})
	if err != nil {
		return nil, err
	}
	var commits atomic.Int64
	writers := make([]writer, 3)
	for i := range writers {
		if writers[i], err = b.openWriter(d.databaseURL(), fmt.Sprint("writer-", i), &commits); err != nil {
			return nil, err
		}
	}
	sql, err := b.connect(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, c := range []struct{ writers, polls int }{{1, 1}, {3, 1}, {1, pollsAtOnce}, {3, pollsAtOnce}} {
		all, writing := errgroup.WithContext(ctx)
		writing, stop := context.WithCancel(writing)
		var events atomic.Int64
		commits.Store(0)
		began := time.Now()
		for _, w := range writers[:c.writers] {
			for _, feed := range w.feeds[:c.polls] {
				all.Go(func() error { return w.announce(writing, feed, &events) })
			}
		}
		held, err := shareHeld(writing, sql, b.window/6)
		stop()
		if err := cmp.Or(all.Wait(), err); err != nil {
			return nil, err
		}
		took, n := since(began), int(commits.Load())
		rows = append(rows, textRow(fmt.Sprintf("Event counter, %d of 3 writers, polls %d at a time", c.writers, c.polls),
			"%s commits, %s events; held %s a commit, %.0f%% of the time",
			rate(n, took), rate(int(events.Load()), took), took*seconds(held)/seconds(n), 100*held))
	}
	return rows, nil
}

// A writer has a user of its own, with as many feeds as a node polls at once.
type writer struct {
	store *store.Store
	feeds []model.Feed
}

func (b *bench) openWriter(url, name string, commits *atomic.Int64) (w writer, err error) {
	if w.store, err = store.Open(store.Options{URL: url, OnCommit: func(time.Duration) { commits.Add(1) }}); err != nil {
		return w, err
	}
	b.onCleanUp(func() { w.store.Close() })
	w.store.TakeOverPruning()
	user, err := w.store.AddUser(name)
	w.feeds = make([]model.Feed, pollsAtOnce)
	for i := 0; i < len(w.feeds) && err == nil; i++ {
		w.feeds[i], err = w.store.AddFeed(model.Feed{UserID: user.ID, Name: feedName(i), URL: fmt.Sprint("http://127.0.0.1/", i)}, 0)
	}
	return w, err
}

// announce records one poll after another, each with a new entry and its verdict.
func (w writer) announce(ctx context.Context, feed model.Feed, events *atomic.Int64) error {
	for ctx.Err() == nil {
		p := post{int(feed.ID), int(events.Add(1))}
		entry := model.Entry{GUID: fmt.Sprint(p), Title: p.pick(headlines, 0), Summary: p.pick(passages, 0), ContentHTML: p.pick(passages, 1) + p.pick(passages, 2)}
		err := w.store.RecordPoll(model.Poll{
			FeedID:   feed.ID,
			Events:   []model.Event{{Type: model.ItemCreated, CreatedAt: time.Now(), EntryID: uint64(p.number), Entry: entry}},
			Verdicts: []model.Verdict{{Kind: model.VerdictNew, Title: entry.Title}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// shareHeld looks at the row at random times, without locking it, and returns how often a transaction had it.
func shareHeld(ctx context.Context, sql *pgx.Conn, watch time.Duration) (float64, error) {
	const isHeld = `SELECT pg_xact_status(xmax::text::xid8) IS NOT DISTINCT FROM 'in progress' FROM counters WHERE name = 'event'`
	var samples, held float64
	for began := time.Now(); time.Since(began) < watch; samples++ {
		time.Sleep(rand.N(4 * time.Millisecond))
		var yes bool
		if err := sql.QueryRow(ctx, isHeld).Scan(&yes); err != nil {
			return 0, err
		}
		if yes {
			held++
		}
	}
	return held / samples, nil
}
