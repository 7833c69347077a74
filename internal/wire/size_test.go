package wire

import "testing"

func TestSizes(t *testing.T) {
	for written, want := range map[string]Size{
		"200MB": 200_000_000, "200 mb": 200_000_000, "1.5GB": 1_500_000_000, "2GiB": 2 << 30, "4096": 4096,
		"1,5GB": 0, "1,500MB": 0, "0": 0, "-1GB": 0, "much": 0,
	} {
		if got, err := ParseSize(written); got != want || (err == nil) != (want != 0) {
			t.Errorf("%s: got %d and %v, want %d", written, got, err, want)
		}
	}
}
