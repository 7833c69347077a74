package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	maxGroup   = 1024 // writes in one commit
	sweepChunk = 256  // records in one commit of a long job

	saveUnchangedEvery = time.Minute
	probeEvery         = 5 * time.Second
	probeSize          = 1 << 20
)

var errClosed = errors.New("the store is closed")

// A Condition says how writing is going.
type Condition struct {
	Err       error     // a commit failed, and there has not been room for a large one since
	BusySince time.Time // when the running commit began; zero if there is none
}

// The writer is the one goroutine that commits. It never waits for company:
// whatever arrives during one fsync makes the next group.
type writer struct {
	onCommit func(time.Duration)
	wake     chan struct{}
	done     chan struct{}

	mu        sync.Mutex
	waiting   []operation
	closed    bool
	condition Condition
}

type operation struct {
	write  func(*txn) error
	result chan error
}

// Health reports whether writes work, without making one.
func (s *Store) Health() Condition {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return s.writer.condition
}

func (s *Store) commit(write func(*txn) error) error { return <-s.submit(write) }

// submit queues write, and returns where its result will arrive.
func (s *Store) submit(write func(*txn) error) <-chan error {
	w, result := &s.writer, make(chan error, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		result <- errClosed
		return result
	}
	w.waiting = append(w.waiting, operation{write, result})
	signal(w.wake)
	return result
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Store) startWriter(onCommit func(time.Duration)) {
	s.writer.onCommit = onCommit
	s.writer.wake, s.writer.done = make(chan struct{}, 1), make(chan struct{})
	go s.runWriter()
}

// stopWriter reports whether this call was the one that stopped it.
func (s *Store) stopWriter() bool {
	w := &s.writer
	w.mu.Lock()
	first := !w.closed
	w.closed = true
	w.mu.Unlock()
	signal(w.wake)
	<-w.done
	return first
}

func (s *Store) runWriter() {
	w := &s.writer
	defer close(w.done)
	lazy := time.NewTicker(saveUnchangedEvery)
	defer lazy.Stop()
	var probe <-chan time.Time
	for closed := false; !closed; {
		select {
		case <-w.wake:
		case <-lazy.C:
			s.saveUnchanged()
		case <-probe:
			probe = nil
			s.probe()
		}
		w.mu.Lock()
		waiting := w.waiting
		w.waiting, closed = nil, w.closed
		w.mu.Unlock()
		for group := range slices.Chunk(waiting, maxGroup) {
			s.commitGroup(group)
		}
		if probe == nil && s.Health().Err != nil {
			probe = time.After(probeEvery)
		}
	}
	s.saveUnchanged()
}

// commitGroup commits the operations together. One that fails after it has
// written something is taken out, and the others run again without it.
func (s *Store) commitGroup(group []operation) {
	for len(group) > 0 {
		results, spoiler := make([]error, len(group)), -1
		var last *txn
		began := time.Now()
		s.setCondition(func(c *Condition) { c.BusySince = began })
		err := transact(s.db, func(t *txn) error {
			last = t
			for i, op := range group {
				before := t.writes
				results[i] = survive(s.db.Path(), func() error { return op.write(t) })
				if results[i] != nil && (t.writes > before || t.deferred != nil) {
					spoiler = i
					return results[i]
				}
			}
			return nil
		})
		s.setCondition(func(c *Condition) { c.BusySince = time.Time{} })
		if spoiler >= 0 {
			group[spoiler].result <- err
			group = slices.Delete(group, spoiler, spoiler+1)
			continue
		}
		if err != nil {
			err = fmt.Errorf("cannot write to the database in %s; check that its disk has room: %w", s.dir, err)
			s.setCondition(func(c *Condition) { c.Err = err })
		} else if last.writes > 0 {
			s.watchers.notify(last.changes)
			if s.writer.onCommit != nil {
				s.writer.onCommit(time.Since(began))
			}
		}
		for i, op := range group {
			if err != nil {
				results[i] = err
			}
			op.result <- results[i]
		}
		return
	}
}

// commitAlone is commit for the writer's own goroutine.
func (s *Store) commitAlone(write func(*txn) error) error {
	result := make(chan error, 1)
	s.commitGroup([]operation{{write, result}})
	return <-result
}

func (s *Store) setCondition(change func(*Condition)) {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	change(&s.writer.condition)
}

// probe ends a write fault once a large commit works. On a full disk small
// ones go on fitting into free pages, so their success proves nothing.
func (s *Store) probe() {
	name := []byte("probe")
	if s.commitAlone(func(t *txn) error { t.put(meta, name, make([]byte, probeSize)); return nil }) == nil &&
		s.commitAlone(func(t *txn) error { t.delete(meta, name); return nil }) == nil {
		s.setCondition(func(c *Condition) { c.Err = nil })
	}
}

// What a sweep's visitor says of a record.
type visit int

const (
	skipped visit = iota
	counted
	stop
)

// A span is the keys of a bucket that start with prefix, beginning at from if that is not nil.
type span struct {
	bucket       bucket
	prefix, from []byte
}

// sweep visits the keys of a span in small commits, so that a long job never
// holds up polling, and returns how many were counted. The visitor may write.
func (s *Store) sweep(ctx context.Context, over span, visitor func(t *txn, k []byte) visit) (int, error) {
	type progress struct {
		count int
		next  []byte
	}
	total := 0
	for ctx.Err() == nil {
		p, err := update(s, func(t *txn) (p progress, _ error) {
			var chunk [][]byte
			for k := range t.scan(over.bucket, over.prefix, over.from) {
				if len(chunk) == sweepChunk {
					p.next = bytes.Clone(k)
					break
				}
				chunk = append(chunk, k)
			}
			for _, k := range chunk {
				switch visitor(t, k) {
				case counted:
					p.count++
				case stop:
					return progress{count: p.count}, nil
				}
			}
			return p, nil
		})
		if total += p.count; p.next == nil {
			return total, err
		}
		over.from = p.next
	}
	return total, ctx.Err()
}
