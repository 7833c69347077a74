package bolt

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Inside a transaction, trouble travels as a panic. bbolt reports a damaged page
// that way, so the helpers of txn do the same, and catchPanic sorts it out.

// The panics that this package raises.
type (
	damagePanic  struct{ err error } // what is stored cannot be right
	failurePanic struct{ err error } // an operation failed, and the file is not at fault
)

// must ends the operation with err, unless that is nil.
func must(err error) {
	if err != nil {
		panic(failurePanic{err})
	}
}

// intact returns v, which was read from the file. An error means that the file is damaged.
func intact[T any](v T, err error) T {
	if err != nil {
		panic(damagePanic{err})
	}
	return v
}

// foundDamage ends the operation, because the file is damaged.
func foundDamage(what string) { panic(damagePanic{errors.New(what)}) }

// catchPanic runs f, and returns a panic as an error. Only what proves that the
// file at path is damaged is reported as that: a record that cannot be read, a
// panic inside bbolt, or a fault in the file's mapped memory.
func catchPanic(path string, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failurePanic:
			err = cause.err
		case damagePanic:
			err = damaged(path, cause.err)
		case interface{ Addr() uintptr }: // not a nil pointer, which has no address
			err = damaged(path, fmt.Errorf("%v", cause))
		default:
			origin := panicOrigin()
			if strings.HasPrefix(origin.Function, "go.etcd.io/bbolt") {
				err = damaged(path, fmt.Errorf("%v", cause))
				return
			}
			err = fmt.Errorf("internal error in %s, line %d: %v; the database is unharmed, so keep it and report this as a bug",
				origin.Function, origin.Line, cause)
		}
	}()
	return f()
}

// panicOrigin returns the innermost call outside the standard library that led
// to the panic. A deferred function calls it, while that call is still on the stack.
func panicOrigin() runtime.Frame {
	const skip = 3 // runtime.Callers, this function and the deferred one
	calls := make([]uintptr, 64)
	frames := runtime.CallersFrames(calls[:runtime.Callers(skip, calls)])
	for {
		frame, more := frames.Next()
		host, _, hasPath := strings.Cut(frame.Function, "/")
		isModule := hasPath && strings.Contains(host, ".")
		if isModule || strings.HasPrefix(frame.Function, "main.") || !more {
			return frame
		}
	}
}

type damageError struct {
	path  string
	cause error
}

func damaged(path string, cause error) error { return &damageError{path, cause} }

func (e *damageError) Error() string {
	return fmt.Sprintf("%s is damaged (%v); put a backup in its place with `feedlatch restore FILE`, "+
		"or move it away to start afresh", e.path, e.cause)
}
