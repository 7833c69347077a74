package cli

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestTailSeesEachChangeOnce(t *testing.T) {
	const pageSize = 3
	var log []wire.Delivery // newest first
	add := func(n int) {
		for range n {
			log = slices.Insert(log, 0, wire.Delivery{ID: fmt.Sprint("evt_1_", len(log)+1), Status: wire.StatusPending})
		}
	}
	requests := 0
	tl := tail{page: func(_ context.Context, after string) (wire.List[wire.Delivery], error) {
		requests++
		rest := log[slices.IndexFunc(log, func(d wire.Delivery) bool { return d.ID == after })+1:]
		if len(rest) <= pageSize {
			return wire.List[wire.Delivery]{Data: rest}, nil
		}
		return wire.List[wire.Delivery]{Data: rest[:pageSize], Next: wire.NullString(rest[pageSize-1].ID)}, nil
	}}
	expect := func(step string, wantRequests int, want ...int64) {
		t.Helper()
		requests = 0
		changed, err := tl.look(t.Context())
		got := each(changed, func(d wire.Delivery) int64 { return eventNumber(d.ID) })
		if err != nil || !slices.Equal(got, want) || requests != wantRequests {
			t.Errorf("%s: got %v in %d requests (%v), want %v in %d", step, got, requests, err, want, wantRequests)
		}
	}

	add(20)
	expect("the first look", 1, 18, 19, 20)
	expect("no change", 1)
	log[1].Attempts++
	expect("an attempt", 1, 19)
	add(1)
	log[1].Status = wire.StatusFailed
	expect("one cancelled and one new", 1, 20, 21)
	add(6)
	expect("a burst of two pages", 3, 22, 23, 24, 25, 26, 27)
	expect("after the burst", 1)
	add(2)
	expect("a page that ends at the last one seen", 2, 28, 29)
}
