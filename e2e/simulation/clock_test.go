package simulation

import (
	"testing/synctest"
	"time"
)

// passGap lets the time between two steps go by. It often ends while a request
// is in flight, and never together with one of the daemon's timers.
func (s *sim) passGap() {
	longest := oneOf(s, 2*latency, time.Second, slow, time.Minute)
	if s.chance(3) && !s.diskBroken {
		s.settle()
		longest = latency
		select {
		case <-oneOf(s, s.fetchBegins, s.attemptBegins):
		case <-time.After(time.Minute):
		}
	}
	s.pass(1 + time.Duration(s.rand.Int64N(int64(longest))))
}

// signal wakes passGap, if it waits on c.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pass lets time go by, and then makes the checks. Those of health cost the
// most, and so are left out now and then.
func (s *sim) pass(d time.Duration) {
	s.settle()
	end := time.Now().Add(d)
	if s.diskBroken && s.mendDiskAt.Before(end) {
		time.Sleep(time.Until(s.mendDiskAt))
		s.settle()
		s.mendDisk()
	}
	time.Sleep(time.Until(end))
	s.settle()
	s.checkTimeliness()
	if d >= time.Minute || s.chance(4) {
		s.checkHealth()
	}
}

// settle waits until the daemon is idle, and holds what it has done to the
// model. So an operation changes the model first, and then settles.
func (s *sim) settle() {
	synctest.Wait()
	var checks []func()
	s.locked(func() { checks, s.observed = s.observed, nil })
	for _, check := range checks {
		check()
	}
}
