package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

type percent float64

func (p percent) String() string { return digits(float64(p)) + "%" }

// httpsRows compares polls that each need a lookup and a handshake with the
// floor's and Miniflux's. It must run isolated.
func (b *bench) httpsRows(ctx context.Context) (rows []row, _ error) {
	rootFile := filepath.Join(b.dir, "root.pem")
	b.env = []string{"SSL_CERT_FILE=" + rootFile}
	// Multiples of five, so that each farm has the same share of hosts that resume.
	feeds, minifluxFeeds := 5*b.size(200), 5*b.size(20)
	w, farms, err := newWeb(rootFile, feeds, feeds, minifluxFeeds)
	if err != nil {
		return nil, err
	}
	defer w.close()
	r, err := b.rigFor(ctx, farms[0], oneWebhook)
	if err != nil {
		return nil, err
	}
	defer r.close()
	fl, err := startFloor(ctx, b.env...)
	if err != nil {
		return nil, err
	}
	defer fl.stop()
	floorCPU := func() (time.Duration, error) { return cpuTime(fl.cmd.Process.Pid) }

	var resumed percent // in the daemon's latest round
	costs := func(kind pollKind, refusing int64) (ours, floors seconds, _ error) {
		w.refusing.Store(refusing)
		mine, theirs, err := inTurns(1+b.fewRounds(),
			func(int) (seconds, error) {
				cost, err := r.round(kind, w.overNewConnections(ctx, r.cpu, r.reader(ctx)))
				resumed = 100 * percent(w.resumed.Load()) / percent(w.handshakes.Load())
				return cost, err
			},
			func(int) (seconds, error) {
				return farms[1].round(kind, w.overNewConnections(ctx, floorCPU, fl.reader(farms[1].hookURL(0))))
			})
		if err != nil {
			return 0, 0, err
		}
		return median(mine[1:]), median(theirs[1:]), nil // The first round warms up.
	}

	ours, floors, err := costs(notModified, 0)
	if err != nil {
		return rows, err
	}
	rows = append(rows, compare("HTTPS: 304 from a server that resumes, CPU", ours, floors, "floor").atMost(0.5))
	oursNew, floors, err := costs(newEntry, 1)
	if err != nil {
		return rows, err
	}
	const newName = "HTTPS: new entry, from fetch to log, CPU"
	rows = append(rows,
		plain("HTTPS: handshakes resumed, where 80% of servers would", resumed),
		compare(newName, oursNew, floors, "floor").atMost(0.6))
	ours, floors, err = costs(notModified, 5)
	if err != nil {
		return rows, err
	}
	rows = append(rows, compare("HTTPS: 304 from a server that does not resume, CPU", ours, floors, "floor").row)
	if b.miniflux == "" {
		return rows, nil
	}
	w.refusing.Store(1)
	theirs, err := b.minifluxNewEntry(ctx, farms[2])
	if err != nil {
		return rows, err
	}
	return append(rows, compare(newName, oursNew, theirs, "Miniflux, pooled").atMost(1.0/20)), nil
}

// overNewConnections makes each of read's polls open a connection, and counts
// the closing of it too.
func (w *web) overNewConnections(ctx context.Context, cpu func() (time.Duration, error), read reader) reader {
	return func(kind pollKind, known []get) (effort, error) {
		if err := w.hangUp(ctx); err != nil {
			return effort{}, err
		}
		w.handshakes.Store(0)
		w.resumed.Store(0)
		return measure(cpu, func() error {
			if _, err := read(kind, known); err != nil {
				return err
			}
			if made := int(w.handshakes.Load()); made < len(known) {
				return fmt.Errorf("%d polls made only %d handshakes", len(known), made)
			}
			return w.hangUp(ctx)
		})
	}
}

// minifluxNewEntry returns pooled Miniflux's cost. It keeps no connection to a feed's server.
func (b *bench) minifluxNewEntry(ctx context.Context, f *farm) (_ seconds, err error) {
	m := &miniflux{binary: b.miniflux, farm: f}
	if m.db, err = b.startPostgres(); err != nil {
		return 0, err
	}
	defer m.db.Close()
	defer func() { m.stop() }()
	if err := m.restart(ctx, append([]string{keepConnections}, b.env...)...); err != nil {
		return 0, err
	}
	if err := m.subscribe(ctx); err != nil {
		return 0, err
	}
	return medianOf(b.fewRounds(), func() (seconds, error) { return m.round(newEntry, m.reader(ctx)) })
}
