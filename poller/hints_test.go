package poller

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestAgeIsTakenOffMaxAge(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.header.Set("ETag", "1") // so that all but the first reply are 304s
		for _, reply := range []struct {
			cacheControl, age string
			want              time.Duration // zero if no turn is skipped
		}{
			{"max-age=3600", "3590", 0},
			{"max-age=3600", "", time.Hour},
			{"", "600", 50 * time.Minute},
			{"max-age=3600", "3590", 0},
			{"max-age=3600", "1200, 5", 40 * time.Minute},
			{"max-age=3600", "-5", time.Hour},
			{"max-age=3600", "99999999999999999999", 0},
			{"max-age=86400", "7200", time.Hour},
		} {
			s.header["Cache-Control"] = strings.Fields(reply.cacheControl)
			s.header.Set("Age", reply.age)
			check(t, s.pollOne(s.id).Err)
			s.restart()
			next := s.NextPoll(s.info(s.id))
			var want Delay
			if reply.want > 0 {
				want = Delay{Until: next, Wait: reply.want, Source: "Cache-Control: max-age"}
			}
			equal(t, "wish at the age of "+reply.age, s.Delay(s.info(s.id)), want)
			equal(t, "a turn is skipped at the age of "+reply.age, time.Until(next) > 16*time.Minute, reply.want > 0)
		}
	})
}

func TestAWishIsShownWhileItSlowsTheFeed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, channel("<ttl>60</ttl>"))
		s.expect(s.id, Changed)
		source := func(f model.FeedInfo) string { return s.Delay(f).Source }
		f := s.info(s.id)
		equal(t, "at first", source(f), "<ttl>")
		scheduled := f
		scheduled.Schedule = "1m"
		equal(t, "with a schedule of its own", source(scheduled), "")
		time.Sleep(2 * time.Hour)
		equal(t, "when it is over", source(f), "")
	})
}
