package validate

import (
	"slices"
	"testing"
)

func TestTagsThatRoutingTakesForOneAreKeptOnce(t *testing.T) {
	got := new(Checker).Tags([]string{"Straße", " ", "STRASSE", "editor’s", "Editor's", "cafe\u0301", "caf\u00e9"})
	if want := []string{"Straße", "editor’s", "cafe\u0301"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
