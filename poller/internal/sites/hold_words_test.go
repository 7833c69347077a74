package sites

import (
	"testing"
	"time"
)

func TestAHoldWritesItsEndForAPerson(t *testing.T) {
	held := &HeldError{Hold{Site: "example.org", Until: time.Date(2027, 1, 2, 12, 17, 28, 0, time.UTC)}}
	if got, want := held.Error(), "example.org asked for a pause; try again after 2027-01-02 12:17:28 UTC"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
