package admin

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestIdempotencyKeysOverTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(store.Options{Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		ann := Caller{UserID: 2}
		// Each request has an Admin of its own, as after a restart.
		expect := func(key string, size int, want string) {
			t.Helper()
			_, replayed, err := New(Options{Store: s}).Once(t.Context(), ann, IdempotentRequest{Key: key}, func() (Reply, error) {
				return Reply{Body: make([]byte, size)}, nil
			})
			got := map[bool]string{false: "done", true: "replayed"}[replayed]
			if refusal, ok := errors.AsType[*wire.Error](err); ok {
				got = string(refusal.Code)
			} else if err != nil {
				t.Fatal(err)
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", key, got, want)
			}
		}

		var died sync.WaitGroup
		died.Go(func() {
			_, _, _ = New(Options{Store: s}).Once(t.Context(), ann, IdempotentRequest{Key: "crash"}, func() (Reply, error) {
				runtime.Goexit()
				return Reply{}, nil
			})
		})
		died.Wait()
		expect("crash", 0, "idempotency_in_progress")
		time.Sleep(longestRequest)
		expect("crash", 0, "idempotency_conflict")

		expect("small", 0, "done")
		expect("huge", maxKeptReply+1, "done")
		expect("huge", 0, "idempotency_conflict")
		err = s.UpdateRecord(keptBytesKey(ann), func(total *model.Record) error {
			total.Value = fmt.Append(nil, maxKeptBytes-1000)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		expect("the last that fits", 1000, "done")
		expect("one more", 0, "rate_limited")

		time.Sleep(replyRetention - time.Second)
		expect("small", 0, "replayed")
		time.Sleep(2 * time.Second)
		expect("small", 0, "done")
	})
}
