package backend

import (
	"fmt"
	"runtime/debug"
)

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
