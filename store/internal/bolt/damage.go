package bolt

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

// A damageError says that what a file holds cannot be right. It does not wrap
// its cause, which must never pass for [model.ErrNotFound].
type damageError struct {
	path  string
	cause error
}

func (e *damageError) Error() string {
	return fmt.Sprintf("%s is damaged (%v); put a backup in its place with `feedlatch restore FILE`, "+
		"or move it away to start afresh", e.path, e.cause)
}

// damaged returns nil if cause is nil.
func damaged(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return &damageError{path, cause}
}

func isDamage(err error) bool {
	_, is := errors.AsType[*damageError](err)
	return is
}

// A guard turns the two ways in which bbolt meets a damaged page into errors:
// a panic of its own, and a fault in the file's mapped memory. It is for one goroutine.
type guard struct {
	path    string
	inBbolt bool
}

// run runs f, which makes its calls of bbolt through [guard.bbolt].
func (g *guard) run(f func() error) error {
	return backend.CatchBug(func() (err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			cause := recover()
			if cause == nil {
				return
			}
			_, isFault := cause.(interface{ Addr() uintptr }) // A nil pointer has no address.
			if !isFault && !g.inBbolt {
				panic(cause) // a bug, which says nothing about the file
			}
			g.inBbolt = false
			err = damaged(g.path, fmt.Errorf("%v", cause))
		}()
		return f()
	})
}

// bbolt runs call, in which only bbolt can panic.
func (g *guard) bbolt(call func()) {
	g.inBbolt = true
	call()
	g.inBbolt = false
}

// callBbolt is run for a function in which only bbolt can panic.
func callBbolt(path string, call func() error) error {
	g := guard{path: path, inBbolt: true}
	return g.run(call)
}
