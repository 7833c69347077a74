package wire_test

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAMomentIsReadAsPeopleWriteIt(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-12-30T14:00:00Z": {
			"2026-12-30T14:00:00Z", "2026-12-30t14:00:00.000z", "2026-12-30T14:00", " 2026-12-30  14:00 ", "2026-12-30\u00a014:00",
			"2026-12-30 14:00:00 UTC", "2026-12-30T15:00+01:00", "2026-12-30 15:00:00 +0100", "2026-12-30 9:00:00 -5",
			"2026-12-30 19:30 GMT+5:30", "2026-12-31T03:00:00+13",
		},
		"2026-03-02T00:00:00Z":   {"2026-03-02", "2026-3-2"},
		"2026-03-02T08:15:00.5Z": {"2026-03-02 08:15:00.50"},
		"1970-01-01T00:00:00Z":   {"1970-01-01", "0001-01-01T00:00:00Z"},
		"7d":                     {"7d", "7D", "1w", "168h", "7 d", "7d ago"},
		"36h":                    {"36H", "1d12h", "1.5d"},
		"":                       {"", " ", "0", "0s"},
	} {
		for _, spelling := range append(spellings, want) {
			if m, err := wire.ParseMoment(spelling); err != nil || m.String() != want {
				t.Errorf("%q is read as %q, %v; want %q", spelling, m, err, want)
			}
		}
	}
}

func TestAMomentThatIsUnclearIsRefused(t *testing.T) {
	for _, spelling := range []string{
		"yesterday", "ago", "7", "-7d", "20261230", "01/02/2026", "14:00", "2026-02-30", "2026-12-30 25:00", "2026-12-30 2:00 PM",
		"2026-12-30 14:00 CST", "2026-12-30 14:00 +99", "99999999w",
		"2026-12-30T14:00:00 01:00", // what a query makes of an unescaped +
	} {
		if m, err := wire.ParseMoment(spelling); err == nil {
			t.Errorf("%q is read as %q", spelling, m)
		}
	}
}
