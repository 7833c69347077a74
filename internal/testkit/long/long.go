// Package long keeps the slow tests out of a plain `go test`. The flag
// `-tags long` runs them.
package long

import "testing"

// Only skips a test unless the long runs are asked for.
func Only(t testing.TB) {
	t.Helper()
	if !Enabled {
		t.Skip("a long run; give -tags long")
	}
}

// Or returns short, or full if the long runs are asked for.
func Or[T any](short, full T) T {
	if Enabled {
		return full
	}
	return short
}
