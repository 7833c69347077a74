package simulation

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/daemon"
)

// restart is sometimes a crash, after which nothing more reaches the disk.
func (s *sim) restart() {
	crashes, downtime := s.chance(3), oneOf(s, time.Second, time.Second, 20*time.Minute)
	if crashes {
		s.breakDisk()
	}
	s.restartAfter(downtime)
}

func (s *sim) restartAfter(downtime time.Duration) {
	s.say("the daemon stops for %v", downtime)
	s.stop()
	time.Sleep(downtime)
	s.unsetBlogVariables()
	s.start()
}

func (s *sim) runOnce() {
	s.say("the daemon stops, `once` runs, and the daemon starts")
	s.stop()
	s.once, s.excused = true, time.Now()
	var round daemon.Round
	s.polling((*feed).active, func() {
		ctx, d := s.open(daemon.Options{})
		var err error
		round, err = d.Once(ctx)
		s.must(d.Close())
		s.must(err)
	})
	for _, f := range s.feeds {
		if f.gapAt.After(s.excused) && round.Gaps == 0 {
			s.failf("`once` does not report that %s has missed posts", f)
		}
	}
	s.once = false
	s.stopped()
	s.start()
}

// breakDisk makes writes fail for a while, during which other steps go on.
func (s *sim) breakDisk() {
	d := oneOf(s, 10*time.Second, 30*time.Second, 2*time.Minute)
	s.say("writes fail for %v", d)
	s.must(s.storage.failWrites())
	s.diskBroken, s.mendDiskAt = true, time.Now().Add(d)

	for _, f := range s.feeds {
		f.polledAt = time.Time{} // The time of a poll that found nothing is saved late.
	}
	const savedWithin = 10 * time.Millisecond // for which a lane gathers results
	for _, sent := range s.deliveries {
		if sent.state == ended && time.Since(sent.acceptedAt) <= savedWithin {
			sent.state = optional
			sent.webhook.unsaved(false)
		}
	}
}

// mendDisk also waits until the results of deliveries have been saved.
func (s *sim) mendDisk() {
	s.note("writes work again")
	s.must(s.storage.allowWrites())
	s.diskBroken, s.excused = false, time.Now().Add(longestSaveRetry)
	time.Sleep(40 * time.Second)
}
