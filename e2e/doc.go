// Package e2e tests the built binary, as a user runs it.
//
// The scripts in testdata/manage run twice, with a daemon and without, and those
// in testdata/script run once. script_test.go lists their commands. A test that
// needs more than a script offers is written in Go, on the same home, process,
// publisher and receiver.
//
// A plain run takes a few scripts and the quick tests. With -tags long it takes all.
package e2e
