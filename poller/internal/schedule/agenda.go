package schedule

import (
	"container/heap"
	"time"
)

// An Agenda orders entries by when they are due, and then by how long they have
// waited. The zero value is empty. It is not safe for concurrent use.
type Agenda[T any] struct{ entries entries[T] }

// An Entry can be listed in one agenda. It must not be copied while it is.
type Entry[T any] struct {
	Value T

	due      int64 // Unix nanoseconds
	since    int64 // Unix microseconds
	position int   // in the heap, counted from one; zero if it is not listed
}

// Listed reports whether e is in an agenda.
func (e *Entry[T]) Listed() bool { return e.position > 0 }

// Due returns the time for which e was last listed.
func (e *Entry[T]) Due() time.Time { return time.Unix(0, e.due) }

// Set lists e, or moves it.
func (a *Agenda[T]) Set(e *Entry[T], due, waitingSince time.Time) {
	e.due, e.since = due.UnixNano(), waitingSince.UnixMicro()
	if e.Listed() {
		heap.Fix(&a.entries, e.position-1)
	} else {
		heap.Push(&a.entries, e)
	}
}

// Remove takes e out, if it is listed.
func (a *Agenda[T]) Remove(e *Entry[T]) {
	if e.Listed() {
		heap.Remove(&a.entries, e.position-1)
	}
}

// First returns the entry that is due first, or nil.
func (a *Agenda[T]) First() *Entry[T] {
	if len(a.entries) == 0 {
		return nil
	}
	return a.entries[0]
}

// entries implements [heap.Interface].
type entries[T any] []*Entry[T]

func (h entries[T]) Len() int { return len(h) }

func (h entries[T]) Less(i, j int) bool {
	if h[i].due != h[j].due {
		return h[i].due < h[j].due
	}
	return h[i].since < h[j].since
}

func (h entries[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i+1, j+1
}

func (h *entries[T]) Push(x any) {
	e := x.(*Entry[T])
	*h = append(*h, e)
	e.position = len(*h)
}

func (h *entries[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	e.position = 0
	return e
}
