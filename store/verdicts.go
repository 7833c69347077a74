package store

import (
	"slices"

	"github.com/klauspost/compress/snappy"
)

// Each feed has two rings of verdicts, so that a feed which changes its guids
// at every poll cannot push out the verdicts of what was announced.
const (
	ringSilent int64 = iota
	ringAnnounced

	ringSize = 200
)

// Verdicts returns a feed's recent verdicts, newest first: at least the last
// 200 that caused an event, and the last 200 that did not.
func (s *Store) Verdicts(feedID int64) ([]Verdict, error) {
	return view(s, func(t *txn) (all []Verdict, _ error) {
		for _, v := range t.scan(verdicts, key(feedID), nil) {
			data, err := snappy.Decode(nil, v)
			must(err)
			all = append(all, decode[[]Verdict](data)...)
		}
		slices.Reverse(all)
		slices.SortStableFunc(all, func(a, b Verdict) int { return b.At.Compare(a.At) })
		return all, nil
	})
}

func (t *txn) addVerdicts(feedID int64, all []Verdict, firstEvent int64) {
	var rings [2][]Verdict
	for _, v := range all {
		ring := ringSilent
		if v.Event > 0 {
			ring, v.Event = ringAnnounced, firstEvent+v.Event-1
		}
		rings[ring] = append(rings[ring], v)
	}
	for ring, batch := range rings {
		if len(batch) > 0 {
			t.addToRing(feedID, int64(ring), batch[max(0, len(batch)-ringSize):])
		}
	}
}

func (t *txn) addToRing(feedID, ring int64, batch []Verdict) {
	older, total := t.keys(verdicts, key(feedID, ring)), int64(len(batch))
	if len(older) > 0 {
		total += part(older[len(older)-1], 2)
	}
	for _, k := range older {
		if part(k, 2) > total-ringSize {
			break
		}
		t.delete(verdicts, k)
	}
	t.put(verdicts, key(feedID, ring, total), snappy.Encode(nil, encode(batch)))
}
