package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestRecordsLastUntilTheyExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		extend := func(r *model.Record) error {
			*r = model.Record{Value: append(r.Value, 'a'), ExpiresAt: time.Now().Add(time.Hour)}
			return nil
		}
		value := func() string { return string(ok(s.Record("key")).Value) }
		must(s.UpdateRecord("key", extend))
		must(s.UpdateRecord("key", extend))
		refusal := errors.New("no")
		err := s.UpdateRecord("key", func(r *model.Record) error {
			r.Value = []byte("refused")
			return refusal
		})
		equal(t, "the edit's error", errors.Is(err, refusal), true)
		s = reopen(t, s)
		ok(s.Prune(t.Context(), time.Second))
		equal(t, "after a restart", value(), "aa")

		time.Sleep(time.Hour)
		equal(t, "once expired", value(), "")
		before := s.commits.Load()
		ok(s.Prune(t.Context(), time.Second))
		equal(t, "pruning deleted it", s.commits.Load() > before, true)
		must(s.UpdateRecord("key", extend))
		equal(t, "begun again", value(), "a")
		must(s.UpdateRecord("key", func(r *model.Record) error { r.Value = nil; return nil }))
		equal(t, "once deleted", value(), "")
	})
}
