// Package exported holds only a test, which pins the Go API of store,
// store/model, poller and notifier. After adding to that API, run:
//
//	go test ./internal/exported -update
//
// A line that changes or leaves testdata/api.txt breaks other people's programs.
package exported
