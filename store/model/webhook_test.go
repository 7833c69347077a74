package model

import (
	"encoding/json"
	"testing"
	"time"
)

func TestATallyIsStoredAsPartOfHealth(t *testing.T) {
	h := Health{Pending: 1, Alerted: true}
	h.Tally = Tally{Times: []time.Time{time.Unix(0, 0).UTC()}, Events: [][2]int64{{4, 7}}}
	const want = `{"pending":1,"counted":["1970-01-01T00:00:00Z"],"countedEvents":[[4,7]],"alerted":true}`
	if got, err := json.Marshal(h); err != nil || string(got) != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
