package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/wire"
)

var (
	faultCount = flag.Int("faults", 6, "how many faults TestFaults injects; -parallel says into how many clusters at once")
	shortTerm  = flag.Duration("lease", 6*time.Second, "the term of leases under the faults that wait for one to expire; a busy machine cannot keep a short one")
)

const (
	realTerm      = 30 * time.Second
	faultsPerPair = 54 // of clusters; the feeds grow meanwhile

	// maxRepeats is the documented bound for one fault and one webhook with a concurrency of 1.
	maxRepeats = 32
)

// A fault hurts a cluster and mends it. It returns how long it took until posts
// from just after the harm had arrived, which is the longest that any work rested.
type fault struct {
	name   string
	inject func(c *cluster, victim *node) time.Duration
}

// After one of these, what was in flight or unsaved may be repeated.
var abruptFaults = []fault{
	{"kill", func(c *cluster, victim *node) time.Duration {
		defer victim.start()
		return c.without(victim, victim.kill)
	}},
	{"freeze", func(c *cluster, victim *node) time.Duration {
		defer victim.signal(syscall.SIGCONT)
		return c.without(victim, func() { victim.signal(syscall.SIGSTOP) })
	}},
	{"cut off", func(c *cluster, victim *node) time.Duration {
		defer victim.link.restore()
		return c.without(victim, victim.link.cut)
	}},
	{"database crash", func(c *cluster, _ *node) time.Duration {
		return c.timeToResume(func() {
			c.server.Stop()
			time.Sleep(rand.N(*shortTerm)) // Some outlast the leases, and some do not.
			succeed(c.t, c.server.Resume())
		})
	}},
}

// These must repeat nothing. They run with the real term, which no busy machine lets expire.
var harmlessFaults = []fault{
	{"lost reply", func(c *cluster, victim *node) time.Duration {
		// A node that owns none of the few feeds and webhooks may commit nothing for a minute.
		nudge := time.AfterFunc(5*time.Second, func() {
			_ = victim.command("users", "add", fmt.Sprint("user", rand.Int())).Run()
		})
		lost := victim.link.loseCommitReply()
		nudge.Stop()
		if !lost {
			c.fail("the node commits nothing")
		}
		return c.timeToResume(func() {})
	}},
	{"rolling restart", func(c *cluster, _ *node) (longest time.Duration) {
		for _, n := range c.nodes {
			longest = max(longest, c.timeToResume(n.stop))
			n.start()
		}
		return longest
	}},
}

func (c *cluster) timeToResume(harm func()) time.Duration {
	began := time.Now()
	harm()
	c.publishRound()
	c.awaitPosts()
	return time.Since(began)
}

// without returns when the other nodes have taken all that a harmed one had.
func (c *cluster) without(victim *node, harm func()) time.Duration {
	defer c.awaitEvenShares(slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n == victim })...)
	return c.timeToResume(harm)
}

// An outcome is what one fault has caused.
type outcome struct {
	fault   string
	repeats []int // for each webhook that got any
	resumed time.Duration
}

// A tally has the outcomes of the clusters that have passed every check.
type tally struct {
	mu       sync.Mutex
	outcomes []outcome
	posts    int
}

// add returns the counts so far, so that a run which is cut short still reports.
func (y *tally) add(outcomes []outcome, posts int) string {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.outcomes = append(y.outcomes, outcomes...)
	y.posts += posts
	report := fmt.Sprintf("so far %d faults, %d posts, %d deliveries", len(y.outcomes), y.posts, y.posts*clusterHooks)
	for _, f := range slices.Concat(abruptFaults, harmlessFaults) {
		report += "\n" + f.name + ": " + summarise(f.name, y.outcomes)
	}
	return report
}

func summarise(fault string, outcomes []outcome) string {
	var repeats, mostAtHook int
	var resumed []time.Duration
	for _, o := range outcomes {
		if o.fault != fault {
			continue
		}
		resumed = append(resumed, o.resumed.Round(100*time.Millisecond))
		for _, n := range o.repeats {
			repeats += n
			mostAtHook = max(mostAtHook, n)
		}
	}
	if resumed == nil {
		return "none"
	}
	slices.Sort(resumed)
	return fmt.Sprintf("%d faults, %d repeats, at most %d for one fault and webhook; resumed after %v (median), %v (longest)",
		len(resumed), repeats, mostAtHook, resumed[len(resumed)/2], slices.Max(resumed))
}

// TestFaults injects faults into clusters under load. With -v it prints what they caused.
func TestFaults(t *testing.T) {
	long.Only(t)
	t.Parallel()
	counts := new(tally)
	for done := 0; done < *faultCount; done += faultsPerPair {
		count := min(*faultCount-done, faultsPerPair)
		t.Run("abrupt", func(t *testing.T) { injectAll(t, *shortTerm, abruptFaults, count-count/3, maxRepeats, counts) })
		t.Run("harmless", func(t *testing.T) { injectAll(t, realTerm, harmlessFaults, count/3, 0, counts) })
	}
}

func injectAll(t *testing.T, term time.Duration, kinds []fault, count, allowedRepeats int, counts *tally) {
	t.Parallel()
	c := newCluster(t, term)
	c.startAll()
	c.followItems()
	const postEvery = 700 * time.Millisecond
	stopLoad := c.every(postEvery, c.publishNext)
	checkRepeats := func(after string) []int {
		repeats := c.takeRepeats()
		if len(repeats) > 0 && slices.Max(repeats) > allowedRepeats {
			c.fail("after %s, webhooks got %v repeats; at most %d each are allowed", after, repeats, allowedRepeats)
		}
		return repeats
	}

	var outcomes []outcome
	for i := range count {
		// The fault comes at any point of a burst.
		c.publishRound()
		time.Sleep(rand.N(time.Second))
		f := kinds[i%len(kinds)]
		resumed := f.inject(c, c.nodes[rand.N(len(c.nodes))])
		c.awaitEvenShares(c.nodes...)
		repeats := checkRepeats(f.name)
		outcomes = append(outcomes, outcome{f.name, repeats, resumed})
		t.Logf("%s: resumed after %.1f s, repeats %v", f.name, resumed.Seconds(), repeats)
	}

	stopLoad()
	c.publishRound()
	c.awaitPosts()
	if !c.until(func() bool { return len(c.listed) == c.posts }) {
		c.fail("the reader of /v1/items has missed posts")
	}
	for _, n := range c.nodes {
		n.stop()
	}
	late := checkRepeats("the last fault")
	var status wire.Status
	succeed(t, json.Unmarshal([]byte(c.nodes[0].run("status", "--json")), &status))
	if want := (wire.DeliveryCounts{Succeeded: int64(c.posts * clusterHooks)}); status.Deliveries != want {
		t.Fatalf("the log counts %+v, want %+v", status.Deliveries, want)
	}
	t.Logf("repeats after the last fault: %v; %s", late, counts.add(outcomes, c.posts))
}
