package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A daemon that passes one of these is killed, to spare the machine.
const (
	memoryCap megabytes = 2500
	diskCap   megabytes = 5000
)

// users sets each load beside another user's posts, with a new daemon for each.
func (b *bench) users(ctx context.Context) ([]row, error) {
	var failures []error
	for _, l := range b.loads {
		chosen, watch := []load{l}, b.window*3/2
		if l.endless {
			watch = b.window * 2 / 3
		}
		if l.name == together {
			chosen = loads[:len(loads)-1]
		}
		if err := b.measureLoads(ctx, l.name, chosen, b.shorten(watch)); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", l.name, err))
		}
		b.cleanUp()
		if ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

// A scene is a daemon with loads that are ready to run, and the users who wait beside them.
type scene struct {
	*daemon
	loads   []load
	tenants []*tenant // of each load
	probers []*prober
}

// measureLoads reports its rows even if it fails, once the loads have begun.
func (b *bench) measureLoads(ctx context.Context, name string, chosen []load, watch time.Duration) error {
	s, err := b.setScene(ctx, chosen)
	if err != nil {
		return err
	}
	for _, p := range s.probers {
		if err := p.repeat(ctx, &p.alone, func() bool { return len(p.alone) < b.rounds }); err != nil {
			return err
		}
	}

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s.forgetPeak() // What the set-up took and has given back does not count.
	go s.enforceCaps(ctx, end)
	began := time.Now()
	err = s.run(ctx, watch)
	took := since(began)

	for _, p := range s.probers {
		err = cmp.Or(err, p.check(ctx))
		b.report(p.rows(name)...)
	}
	for i, l := range s.loads {
		done, doneErr := s.describe(ctx, i)
		err = cmp.Or(err, doneErr)
		title := name
		if l.name != name {
			title += ", " + l.name
		}
		b.report(textRow(title+": requests", "%s", s.tenants[i].replies()), textRow(title+": work done", "%s", done))
	}
	memory := textRow(name+": peak memory", "%s in %s", s.peakMemory(), took)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
		memory.figure += "; " + err.Error()
	}
	b.report(memory)
	return err
}

func (b *bench) setScene(ctx context.Context, chosen []load) (*scene, error) {
	d, err := b.newDaemon(setup{listen: true})
	if err != nil {
		return nil, err
	}
	d.schedule = usualSchedule
	if err := d.restart(ctx); err != nil {
		return nil, err
	}
	s := &scene{daemon: d, loads: chosen}
	firstHost := slowSite
	newHosts := func() int {
		firstHost += fewHosts
		return firstHost
	}
	defer b.onCleanUp(d.kill) // before the farms close
	for _, l := range chosen {
		t, err := b.addTenant(ctx, d, l.name)
		if err != nil {
			return nil, err
		}
		if err := l.prepare(ctx, t, newHosts()); err != nil {
			return nil, fmt.Errorf("preparing %s: %w", l.name, err)
		}
		s.tenants = append(s.tenants, t)
		if slices.ContainsFunc(s.probers, func(p *prober) bool { return p.probe == l.other }) {
			continue
		}
		p, err := b.startProber(ctx, d, l.other, newHosts())
		if err != nil {
			return nil, err
		}
		s.probers = append(s.probers, p)
	}
	return s, nil
}

// run probes until every load is over, or has been watched for so long and has done something.
func (s *scene) run(ctx context.Context, watch time.Duration) error {
	all, ctx := errgroup.WithContext(ctx)
	loading, stopLoads := context.WithCancel(ctx)
	defer stopLoads()
	var running atomic.Int64
	running.Store(int64(len(s.loads)))
	for i, l := range s.loads {
		s.tenants[i].farm.forget()
		all.Go(func() error {
			err := l.run(loading, s.tenants[i])
			if running.Add(-1) == 0 {
				stopLoads()
			}
			return err
		})
	}
	for _, p := range s.probers {
		all.Go(func() error { return p.repeat(ctx, &p.beside, func() bool { return loading.Err() == nil }) })
	}

	const patience = time.Minute
	_ = sleep(loading, watch)
	for i, began := 0, time.Now(); i < len(s.loads) && loading.Err() == nil && time.Since(began) < patience; {
		if _, err := s.describe(loading, i); err == nil {
			i++
		} else {
			time.Sleep(100 * time.Millisecond)
		}
	}
	stopLoads()
	return all.Wait()
}

// describe says what a load has done, and fails if that is nothing.
func (s *scene) describe(ctx context.Context, i int) (string, error) {
	count, what, err := s.loads[i].done(ctx, s.tenants[i])
	if err != nil {
		return "unknown", err
	}
	done := comma(count) + " " + what
	if count == 0 {
		return done, fmt.Errorf("the load %s did not happen: %s", s.loads[i].name, done)
	}
	return done, nil
}

// enforceCaps kills the daemon if it takes too much before ctx ends, and gives end the reason.
func (d *daemon) enforceCaps(ctx context.Context, end context.CancelCauseFunc) {
	const diskEvery = 50 // samples
	for sample := 0; sleep(ctx, sampleEvery) == nil; sample++ {
		switch {
		case d.peakMemory() > memoryCap:
			end(fmt.Errorf("the daemon was killed for passing %s of memory", memoryCap))
		case sample%diskEvery == 0 && d.diskUsed() > diskCap:
			end(fmt.Errorf("the daemon was killed for passing %s of disk", diskCap))
		default:
			continue
		}
		d.kill()
	}
}

// diskUsed includes PostgreSQL's write-ahead log.
func (d *daemon) diskUsed() megabytes {
	if d.db != nil {
		return sizeOf(d.db.Dir)
	}
	return sizeOf(d.dir)
}
