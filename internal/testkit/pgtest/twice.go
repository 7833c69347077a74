package pgtest

import (
	"fmt"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// RunTwice runs a package's tests, and in a long run again with a server and onPostgres set. It returns the exit status.
func RunTwice(m *testing.M, onPostgres *bool) int {
	status := m.Run()
	if !long.Enabled {
		return status
	}
	switch err := Start(); {
	case MaySkip(err):
		fmt.Println("skipping the tests on PostgreSQL:", err)
		return status
	case err != nil:
		fmt.Println("FAIL:", err)
		return 1
	}
	defer Stop()
	*onPostgres = true
	return max(status, m.Run())
}
