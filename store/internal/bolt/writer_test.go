package bolt

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// holdWriter keeps the writer busy until release is called.
func holdWriter(s testDB) (release func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	s.writer.Submit(func(*txn) error { close(entered); <-gate; return nil })
	<-entered
	return func() { close(gate) }
}

func TestWaitingWritesShareOneCommitAndFailAlone(t *testing.T) {
	s := open(t)
	before, release := commits(s), holdWriter(s)
	equal(t, "busy", s.Health().BusySince.IsZero(), false)
	var results []<-chan error
	for i := range 20 {
		results = append(results, s.writer.Submit(func(t *txn) error {
			t.setCounter(fmt.Sprint("write ", i), 1)
			switch i {
			case 5:
				return io.ErrNoProgress
			case 9:
				panic("bug")
			}
			return nil
		}))
	}
	release()
	for i, result := range results {
		failed := <-result != nil
		saved := ok(view(s.DB, func(t *txn) (bool, error) { return ok(t.counter(fmt.Sprint("write ", i))) == 1, nil }))
		if want := i == 5 || i == 9; failed != want || saved == want {
			t.Errorf("write %d: failed %v, saved %v", i, failed, saved)
		}
	}
	equal(t, "commits", commits(s)-before, 1)
}

func TestAFailedPutFailsItsWriteAndNoOther(t *testing.T) {
	s := open(t)
	release := holdWriter(s)
	submit := func(name string, then func(*txn)) <-chan error {
		return s.writer.Submit(func(t *txn) error { t.setCounter(name, 1); then(t); return nil })
	}
	results := map[string]<-chan error{
		"bad key":   submit("bad key", func(t *txn) { t.put(records, nil, nil) }),
		"good":      submit("good", func(*txn) {}),
		"bad value": submit("bad value", func(t *txn) { t.put(records, key(1), t.encode(math.NaN())) }),
	}
	release()
	for name, result := range results {
		equal(t, name+" succeeded", <-result == nil, name == "good")
		equal(t, name+" is saved", ok(view(s.DB, func(t *txn) (int64, error) { return t.counter(name) })) == 1, name == "good")
	}
	equal(t, "fault", s.Health().Err, nil)
}

func TestALoneWriteWaitsForNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := open(t), time.Now()
		storetest.AddFeed(s, "blog")
		equal(t, "waited", time.Since(start), 0)
	})
}

func TestAPollThatCannotBeSavedLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed := storetest.AddFeed(s, "blog")
		poll := model.Poll{FeedID: feed, Entries: []byte("seen"), Status: model.FeedStatus{Fetch: []byte("etag")},
			Events: []model.Event{{Type: model.ItemCreated, Entry: model.Entry{ContentHTML: strings.Repeat("x", 2*growthStep)}}}}
		limit := func(size int) { storetest.Must(s.commit(func(*txn) error { s.file.MaxSize = size; return nil })) }
		storetest.Must(s.commit(func(t *txn) error { t.put(verdicts, key(99, 0, 0), make([]byte, growthStep)); return nil }))
		storetest.Must(s.commit(func(t *txn) error { t.put(memories, key(99), make([]byte, growthStep*3/4)); return nil }))
		limit(int(ok(os.Stat(Path(s.dir))).Size()))

		if err := s.RecordPoll(poll); err == nil {
			t.Fatal("the poll fitted")
		}
		equal(t, "memory", string(ok(s.Memory(feed)).Entries), "")
		equal(t, "validators", string(ok(s.Feed(feed)).Status.Fetch), "")
		storetest.AddFeed(s, "small enough")
		time.Sleep(time.Minute)
		synctest.Wait()
		equal(t, "unhealthy", s.Health().Err != nil, true)

		limit(0)
		time.Sleep(2 * backend.ProbeEvery)
		synctest.Wait()
		equal(t, "fault", s.Health().Err, nil)
		before := commits(s)
		storetest.Must(s.RecordPoll(poll))
		equal(t, "commits of a poll", commits(s)-before, 1)
		equal(t, "events", len(ok(s.Backlog(model.AdminID, 10)).Events), 1)
	})
}

func TestUnchangedPollsAreSavedLazily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		a, b, at := storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b"), time.Now()
		before := commits(s)
		s.NoteUnchanged(a, at, []byte("etag"))
		s.NoteUnchanged(a, at, nil)
		s.NoteUnchanged(b, at, []byte("stale"))
		synctest.Wait()
		equal(t, "commits", commits(s), before)
		equal(t, "seen at once", ok(s.Feed(a)).Status.LastPollAt.Equal(at), true)

		storetest.Must(s.RecordPoll(model.Poll{FeedID: b, Status: model.FeedStatus{Fetch: []byte("fresh")}}))
		time.Sleep(10 * backend.SaveUnchangedEvery)
		synctest.Wait()
		equal(t, "commits after ten minutes", commits(s), before+2)

		s.NoteUnchanged(a, time.Now(), nil)
		s = reopen(t, s)
		equal(t, "saved at Close", ok(s.Feed(a)).Status.LastPollAt.Equal(time.Now()), true)
		equal(t, "a's note", string(ok(s.Feed(a)).Status.Fetch), "etag")
		equal(t, "b's note", string(ok(s.Feed(b)).Status.Fetch), "fresh")
	})
}

func TestAFaultLastsUntilThereIsRoomForTheWriteThatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		limit := func(size int) { storetest.Must(s.commit(func(*txn) error { s.file.MaxSize = size; return nil })) }
		isHealthyLater := func() bool {
			time.Sleep(3 * backend.ProbeEvery)
			synctest.Wait()
			return s.Health().Err == nil
		}
		size := int(ok(os.Stat(Path(s.dir))).Size())
		limit(size + 4*probeSize)
		err := s.commit(func(t *txn) error { t.put(memories, key(99), make([]byte, 8*probeSize)); return nil })
		equal(t, "refused", err != nil, true)
		equal(t, "healthy with room for smaller writes", isHealthyLater(), false)
		limit(size + 12*probeSize)
		equal(t, "healthy with room for it", isHealthyLater(), true)
	})
}
