package poller

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestSilenceIsReportedOnceForEachSpell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		s := newStage(t, rssOf("a"))
		expect := func(every time.Duration) { s.edit(s.id, func(f *model.Feed) { f.ExpectEvery = every }) }
		after := func(wait time.Duration, want ...string) {
			t.Helper()
			time.Sleep(wait)
			s.restart()
			before := s.commits.Load()
			outcome := s.pollOne(s.id).Outcome
			if outcome == Unchanged && want == nil {
				equal(t, "commits", s.commits.Load(), before)
			}
			equal(t, "events", s.announced(), want)
		}
		expect(7 * day)
		after(0)
		after(7*day - time.Second)
		after(time.Second, "feed.silent")
		after(30 * day)
		s.body = rssOf("b", "a")
		after(day, "b", "feed.recovered")
		after(6 * day)
		after(day, "feed.silent")
		expect(0)
		after(0, "feed.recovered")
		after(30 * day)
	})
}

func TestFailingAfterReplacesTheHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.edit(s.id, func(f *model.Feed) { f.FailingAfter, f.ExpectEvery = 10*time.Minute, time.Minute })
		s.expect(s.id, Changed)
		worked := time.Now()
		s.status = 502
		for i, want := range [][]string{nil, nil, nil, {"feed.failing"}, nil} { // and it is not silent, but failing
			time.Sleep(4 * time.Minute)
			s.expect(s.id, Failed)
			equal(t, fmt.Sprint("poll ", i), s.announced(), want)
		}
		equal(t, "last success", s.info(s.id).Status.WorkedAt.Equal(worked), true)
	})
}
