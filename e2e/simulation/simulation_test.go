package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

var (
	seedFlag     = flag.Uint64("seed", 0, "play only this seed or, with -for, start at it")
	stepsFlag    = flag.String("steps", "", "with -seed, play only these steps, such as 3,17,40")
	durationFlag = flag.Duration("for", 0, "play one seed after another for this long")
	shrinkFlag   = flag.Duration("shrink", time.Minute, "how long to look for a shorter sequence that fails")
)

// The fixed seeds are chosen so that every count of -v is above zero. When the operations
// change, so does what they mean, and others may have to be chosen.
func TestOnFile(t *testing.T) { simulate(t, inFile, []uint64{21, 9, 11, 3}[:long.Or(2, 4)], 350) }

// A node queries the database in every simulated second, so less is played.
func TestOnPostgres(t *testing.T) {
	if *seedFlag != 0 || *durationFlag > 0 {
		long.Enabled = true // These flags ask for it as plainly as -tags long does.
	}
	long.Only(t)
	simulate(t, inPostgres, []uint64{11}, 90)
}

func simulate(t *testing.T, on backend, fixedSeeds []uint64, stepsPerSeed int) {
	steps := chosenSteps(t, stepsPerSeed)
	seeds, operations, compared := 0, 0, tally{}
	for seed := range chosenSeeds(fixedSeeds) {
		seeds++
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := play(t, on, seed, steps)
			operations += len(r.played)
			for what, n := range r.compared {
				compared[what] += n
			}
			if r.violation != nil {
				report(t, seed, shrink(t, on, seed, r))
			}
		})
		if t.Failed() {
			return
		}
	}
	t.Logf("played %d operations, of %d seeds", operations, seeds)
	for _, what := range slices.Sorted(maps.Keys(compared)) {
		t.Logf("%6d %s", compared[what], what)
	}
}

func chosenSeeds(fixed []uint64) iter.Seq[uint64] {
	if *seedFlag == 0 && *durationFlag == 0 {
		return slices.Values(fixed)
	}
	return func(yield func(uint64) bool) {
		began := time.Now()
		seed := cmp.Or(*seedFlag, rand.Uint64N(1e9))
		for yield(seed) && time.Since(began) < *durationFlag {
			seed++
		}
	}
}

func chosenSteps(t *testing.T, stepsPerSeed int) (steps []int) {
	if *stepsFlag == "" {
		for i := range stepsPerSeed {
			steps = append(steps, i+1)
		}
		return steps
	}
	for field := range strings.SplitSeq(*stepsFlag, ",") {
		step, err := strconv.Atoi(field)
		if err != nil {
			t.Fatalf("-steps: %v", err)
		}
		steps = append(steps, step)
	}
	return steps
}

// shrink leaves out ever smaller runs of steps, as long as the same check fails.
func shrink(t *testing.T, on backend, seed uint64, best result) result {
	deadline := time.Now().Add(*shrinkFlag)
	for size := len(best.played) / 2; size > 0; {
		before := len(best.played)
		for end := before; end > 0 && time.Now().Before(deadline); {
			start := max(end-size, 0)
			r := play(t, on, seed, slices.Concat(best.played[:start], best.played[end:]))
			if r.violation != nil && r.violation.check == best.violation.check {
				best = r
			}
			end = min(start, len(best.played))
		}
		if size > 1 || len(best.played) == before {
			size /= 2
		}
	}
	return best
}

func report(t *testing.T, seed uint64, r result) {
	steps := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(r.played), "[]")), ",")
	if testing.Verbose() {
		t.Logf("all that happened:\n%s", strings.Join(r.trace, "\n"))
	}
	t.Errorf("%s\n\n%s\n\nTo see it again, with each request and the daemon's log:\ngo test ./e2e/simulation -v -run %s -seed %d -steps %s",
		r.violation.message, strings.Join(r.story, "\n"), path.Dir(t.Name()), seed, steps)
}
