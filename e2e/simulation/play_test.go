package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
)

// A sim is one playing of a sequence. Only the test's goroutine uses it, but
// for what mu guards.
type sim struct {
	model
	result
	popular  popular
	newsroom newsroom
	club     club
	tenant   tenant
	bot      bot

	t       *testing.T
	began   time.Time
	network *memnet.Network
	dir     string
	storage storage
	daemon  *process // nil while it is stopped
	routes  []string // see apiRoutes

	step int        // the number of the one being played
	rand *rand.Rand // that step's own

	fetchBegins, attemptBegins chan struct{}

	// mu guards these, result.trace, and what publishers and receivers read.
	mu        sync.Mutex
	addresses map[string]*address  // by name
	endpoints map[string]*endpoint // by name
	observed  []func()             // checks of what has happened since the last settle
	audited   []string             // the audit lines of edits, since the last request began
}

type result struct {
	played    []int    // the steps that had something to act on
	story     []string // what they did
	trace     []string // the story, with each request and the daemon's log
	violation *violation
	compared  tally
}

// A tally counts, by what was compared, the times that a check had something to compare.
type tally map[string]int

// count shows in the test's log whether a check can still fail after the operations have changed.
func (s *sim) count(what string, happened bool) {
	n := s.compared[what]
	if happened {
		n++
	}
	s.compared[what] = n // A zero is shown too.
}

// A violation is a failed check. It ends the playing, but not the test, which goes on to shrink it.
type violation struct{ check, message string }

// play runs steps on a new daemon. A step's choices depend only on the seed and
// its number, so that it stays the same when other steps are left out.
func play(t *testing.T, on backend, seed uint64, steps []int) (r result) {
	dir := t.TempDir()
	storage := on(t, dir)
	defer storage.close()
	synctest.Test(t, func(t *testing.T) {
		s := &sim{t: t, began: time.Now(), network: memnet.New(t), dir: dir, storage: storage, model: newModel()}
		s.rand = rand.New(rand.NewPCG(seed, 0))
		s.compared = tally{}
		s.addresses, s.endpoints = map[string]*address{}, map[string]*endpoint{}
		s.fetchBegins, s.attemptBegins = make(chan struct{}), make(chan struct{})
		for _, h := range s.hosts {
			s.network.Handle(h.name, s.publisher(h))
		}
		for _, name := range receiverHosts {
			s.network.Handle(name, http.HandlerFunc(s.receive))
		}
		s.servePopular()
		s.serveNewsroom()
		s.serveClub()
		s.serveTenant()
		s.serveBot()
		s.violation = catch[*violation](func() { s.playAll(seed, steps) })
		if s.daemon != nil {
			_ = s.daemon.stop() // Only a violation leaves it running.
		}
		r = s.result
	})
	return r
}

func (s *sim) playAll(seed uint64, steps []int) {
	s.start()
	s.join("admin")
	s.join("ann")
	s.join("bob")
	weights := drawWeights(s.rand)
	for _, step := range steps {
		s.step, s.rand = step, rand.New(rand.NewPCG(seed, uint64(step)))
		s.played = append(s.played, step)
		if catch[*noObject](func() { drawOperation(s.rand, weights)(s) }) != nil {
			s.played = s.played[:len(s.played)-1]
			continue
		}
		s.passGap()
	}
	s.step, s.rand = 0, rand.New(rand.NewPCG(seed, 0))
	s.finish()
}

// catch returns what f panics with, if that is a T.
func catch[T any](f func()) (caught T) {
	defer func() {
		p := recover()
		if v, ok := p.(T); ok {
			caught = v
		} else if p != nil {
			panic(p)
		}
	}()
	f()
	return caught
}

func (s *sim) failf(format string, args ...any) {
	panic(&violation{check: format, message: s.stamp(fmt.Sprintf(format, args...))})
}

func (s *sim) must(err error) {
	if err != nil {
		s.failf("unexpected error: %v", err)
	}
}

// observe is how publishers and receivers report to the test's goroutine.
func (s *sim) observe(what string, check func(at time.Time)) {
	at := time.Now()
	s.note(what)
	s.locked(func() { s.observed = append(s.observed, func() { check(at) }) })
}

func (s *sim) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// say adds a line to the story.
func (s *sim) say(format string, args ...any) {
	line := s.stamp(fmt.Sprintf("step %d: ", s.step) + fmt.Sprintf(format, args...))
	s.story = append(s.story, line)
	s.locked(func() { s.trace = append(s.trace, line) })
}

// note adds a line to the trace. Any goroutine may call it.
func (s *sim) note(what string) {
	s.locked(func() { s.trace = append(s.trace, s.stamp("    "+what)) })
}

func (s *sim) stamp(line string) string {
	return fmt.Sprintf("%12v  %s", time.Since(s.began).Round(time.Millisecond), line)
}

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

// settle waits until the daemon is idle, and compares what it has done with the
// model. So an operation changes the model first, and then settles.
func (s *sim) settle() {
	synctest.Wait()
	var checks []func()
	s.locked(func() { checks, s.observed = s.observed, nil })
	for _, check := range checks {
		check()
	}
}
