package store

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestWritesAreRefusedOnceTheirLeaseHasPassedOn(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if !onPostgres {
		t.Skip("a file has no leases")
	}
	url := pgtest.URL(t)
	var old, next *Store
	for _, s := range []**Store{&old, &next} {
		opened, err := Open(Options{URL: url})
		check(err)
		defer opened.Close()
		*s = opened
	}
	takeAll := func(s *Store, kind lease.Kind) map[int]int64 {
		h, err := s.Leases().Renew(t.Context(), kind, lease.Request{Member: true, Take: kind.Slots()})
		check(err)
		return h.Epochs
	}
	w, err := old.AddWebhook(model.Webhook{UserID: model.AdminID, Name: "w", URL: "https://example.org/"}, 0)
	check(err)
	job, err := old.RecordTest(w.ID, model.Event{Type: model.Ping})
	check(err)
	slot := lease.SlotOf(uint64(w.ID), lease.Lanes.Slots())
	write := func(s *Store, lanes, fanOut map[int]int64) (result, routing error) {
		r := model.Result{ID: job.ID, Status: model.Pending, Attempt: model.Attempt{At: time.Now()}, Epoch: lanes[slot]}
		return <-s.SaveResult("", r), s.SaveRouting(model.AdminID, job.ID.Event, model.Routing{Epoch: fanOut[0]})
	}

	lanes, fanOut := takeAll(old, lease.Lanes), takeAll(old, lease.FanOut)
	if taken := takeAll(next, lease.Lanes); len(lanes) != 256 || len(taken) != 0 {
		t.Fatalf("the first node took %d slots and the second %d", len(lanes), len(taken))
	}
	check(errors.Join(write(old, lanes, fanOut)))
	check(old.Gather(model.Gathering{Webhook: w.ID, Epoch: lanes[slot]}))
	held, giveBack, err := lease.Borrow(t.Context(), old.Leases(), lease.Lanes, slog.New(slog.DiscardHandler))
	check(err)
	defer giveBack()
	check(errors.Join(old.Unbatch(job.ID), old.Release(held[slot], w.ID)))

	conn, err := pgx.Connect(t.Context(), url)
	check(err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `UPDATE feedlatch.leases SET expires_at = now()`)
	check(err)
	check(errors.Join(write(next, takeAll(next, lease.Lanes), takeAll(next, lease.FanOut))))

	result, routing := write(old, lanes, fanOut)
	if !errors.Is(result, model.ErrStale) || !errors.Is(routing, model.ErrStale) {
		t.Errorf("the old owner's result gave %v, and its routing %v", result, routing)
	}
	if old.Gather(model.Gathering{Webhook: w.ID, Epoch: lanes[slot]}) == nil {
		t.Error("the old owner could gather")
	}
	if unbatch, release := old.Unbatch(job.ID), old.Release(held[slot], w.ID); unbatch == nil || release == nil {
		t.Errorf("the old owner's Unbatch gave %v, and its Release %v", unbatch, release)
	}
	check(errors.Join(next.Unbatch(job.ID), old.Release(t.Context(), w.ID)))
	_, attempts, err := next.Delivery(job.ID)
	check(err)
	if len(attempts) != 2 {
		t.Errorf("%d attempts were saved, want 2", len(attempts))
	}
}
