package backend

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxGroup = 1024 // writes that are handed over together

	// ProbeEvery is how often a backend that cannot write tries again.
	ProbeEvery = 5 * time.Second
)

// A Write is an operation that waits for its commit. Whoever commits it sends one value to Result.
type Write[Op any] struct {
	Op     Op
	Result chan error
}

// NewWrite returns a write whose result nobody needs to be waiting for.
func NewWrite[Op any](op Op) Write[Op] { return Write[Op]{op, make(chan error, 1)} }

// Work is what a [Writer] does. The functions run on its goroutine, one at a time.
type Work[Op any] struct {
	Commit        func([]Write[Op]) // in the order of their arrival
	SaveUnchanged func()
	Probe         func() error // succeeds only if writing works again
}

// A Writer is the one goroutine of a process that commits. It has no timer: the
// writes that arrive during one commit share the next.
type Writer[Op any] struct {
	wake  chan struct{}
	done  chan struct{}
	large *turns.Pool // see [Writer.SubmitInTurn]

	mu        sync.Mutex
	waiting   []Write[Op]
	closed    bool
	condition model.Condition
}

// Start starts the goroutine.
func (w *Writer[Op]) Start(work Work[Op]) {
	w.wake = make(chan struct{}, 1)
	w.done = make(chan struct{})
	w.large = turns.New(groupWeight)
	go w.run(work)
}

// Submit queues op, and returns where its result will arrive.
func (w *Writer[Op]) Submit(op Op) <-chan error {
	write := NewWrite(op)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		write.Result <- ErrClosed
		return write.Result
	}
	w.waiting = append(w.waiting, write)
	w.signal()
	return write.Result
}

// Stop commits what is waiting, and reports whether this call was the one that stopped the writer.
func (w *Writer[Op]) Stop() bool {
	w.mu.Lock()
	first := !w.closed
	w.closed = true
	w.mu.Unlock()
	w.signal()
	<-w.done
	return first
}

// Condition says how writing is going.
func (w *Writer[Op]) Condition() model.Condition {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.condition
}

// SetBusy notes when the running commit began, or with zero that it has ended.
func (w *Writer[Op]) SetBusy(since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.condition.BusySince = since
}

// SetFault notes that a commit failed. The fault lasts until a probe succeeds.
func (w *Writer[Op]) SetFault(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.condition.Err = err
}

func (w *Writer[Op]) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer[Op]) run(work Work[Op]) {
	defer close(w.done)
	saveTicker := time.NewTicker(SaveUnchangedEvery)
	defer saveTicker.Stop()
	var probe <-chan time.Time
	for closed := false; !closed; {
		select {
		case <-w.wake:
		case <-saveTicker.C:
			work.SaveUnchanged()
		case <-probe:
			probe = nil
			if work.Probe() == nil {
				w.SetFault(nil)
			}
		}
		w.mu.Lock()
		waiting := w.waiting
		w.waiting = nil
		closed = w.closed
		w.mu.Unlock()
		for group := range slices.Chunk(waiting, maxGroup) {
			work.Commit(group)
		}
		if probe == nil && w.Condition().Err != nil {
			probe = time.After(ProbeEvery)
		}
	}
	work.SaveUnchanged()
}

// CatchBug runs f, and turns a panic into an error that carries the trace for a
// bug report. The edits of all callers run on the one writer's goroutine, and a
// bug in one of them must end only its own operation.
func CatchBug(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v; the database is unharmed, so keep it and report this as a bug\n%s", cause, debug.Stack())
		}
	}()
	return f()
}
