package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	// manyHosts are more than the daemon keeps connections to, as real feeds' are.
	manyHosts = 2000

	// maxGrowth is how much more a thing may cost among ten times as many.
	maxGrowth = 1.5

	// newsEvery is how many scheduled polls there are to one that finds a post.
	newsEvery = 10
)

// idle measures a small installation that has started, and polled once.
func (b *bench) idle(ctx context.Context) ([]row, error) {
	r, err := b.newRig(ctx, setup{b.size(100), fewHosts, oneWebhook})
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.restart(ctx, b.every); err != nil {
		return nil, err
	}
	if _, err := r.round(newEntry, r.reader(ctx)); err != nil {
		return nil, err
	}
	anonymous, anonymousErr := r.memory("RssAnon")
	resident, err := r.memory("VmRSS")
	name := comma(r.feeds()) + " feeds idle: "
	return []row{
		atMost(name+"anonymous memory", anonymous, 30),
		plain(name+"resident, with the program's own pages", resident),
	}, errors.Join(anonymousErr, err)
}

// yaml compares the cost of each feed in a long file with that in a short one.
func (b *bench) yaml(ctx context.Context) ([]row, error) {
	sizes := []int{0, b.size(1000), 10 * b.size(1000)}
	costs := make([]seconds, len(sizes))
	for i, feeds := range sizes {
		var err error
		if costs[i], err = medianOf(b.rounds, func() (seconds, error) { return b.loadFile(ctx, feeds) }); err != nil {
			return nil, err
		}
	}
	each := func(i int) seconds { return (costs[i] - costs[0]) / seconds(sizes[i]) }
	name := "YAML file of " + comma(sizes[2]) + " feeds, CPU for each"
	return []row{compare(name, each(2), each(1), "at "+comma(sizes[1])).atMost(maxGrowth)}, nil
}

// loadFile returns the CPU time of a command that reads, checks and stores a
// file of feeds. It polls none of them.
func (b *bench) loadFile(ctx context.Context, feeds int) (seconds, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	list := []byte("feeds:\n")
	for feed := range feeds {
		list = fmt.Appendf(list, "  - name: %s\n    url: http://127.0.0.1/feeds/%d\n    tags: [news]\n", feedName(feed), feed)
	}
	config, err := writeConfig(dir, onDemand, list)
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, b.binary, "status", "--json", "--config", config)
	cmd.Env = []string{}
	out, err := output(cmd)
	var status struct{ Feeds wire.Counts }
	if json.Unmarshal(out, &status) != nil || status.Feeds.Total != feeds {
		return 0, errors.Join(err, fmt.Errorf("%d of the file's %d feeds were stored", status.Feeds.Total, feeds))
	}
	return per(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), 1), nil
}

// manyFeeds compares a large installation with one a tenth of its size, and
// then watches it keep its schedule.
func (b *bench) manyFeeds(ctx context.Context) (rows []row, _ error) {
	large, small, err := b.largeAndSmall(ctx)
	if err != nil {
		return nil, err
	}
	defer large.close()
	defer small.close()

	name := comma(large.feeds()) + " feeds: "
	rows, err = compareSizes(b.rounds, large, small, []cost{
		{"poll answered 304", func(r *rig) (seconds, error) { return r.round(notModified, r.reader(ctx)) }},
		{"new entry", func(r *rig) (seconds, error) { return r.newsCost(ctx, r.sample(b.changing(2000))) }},
		{"page of feeds", func(r *rig) (seconds, error) { return r.pageCost(ctx, "/v1/feeds", b.size(pagesInRound)) }},
	})
	if err != nil {
		return rows, err
	}
	small.stop()
	log.Println("watching their schedule for", b.window)
	scheduled, err := b.onSchedule(ctx, large, name)
	return append(rows, scheduled...), err
}

// largeAndSmall returns rigs of 100,000 and 10,000 feeds, which must be closed.
func (b *bench) largeAndSmall(ctx context.Context) (large, small *rig, err error) {
	few := b.size(10_000)
	hosts := min(manyHosts, few)
	log.Println("taking the baselines of", comma(10*few), "feeds")
	if large, err = b.newRig(ctx, setup{10 * few, hosts, oneWebhook}); err != nil {
		return nil, nil, err
	}
	if small, err = b.newRig(ctx, setup{few, hosts, oneWebhook}); err != nil {
		large.close()
		return nil, nil, err
	}
	return large, small, nil
}

// changing scales an even number of feeds that get a post. One more spreads them over all hosts alike.
func (b *bench) changing(full int) int { return b.size(full) + 1 }

// A cost is the CPU time of one piece of work.
type cost struct {
	name string
	of   func(*rig) (seconds, error)
}

// compareSizes returns a row for each cost, which must not grow with the number of feeds.
func compareSizes(rounds int, large, small *rig, costs []cost) (rows []row, _ error) {
	for _, c := range costs {
		ofLarge, ofSmall, err := inTurns(rounds,
			func(int) (seconds, error) { return c.of(large) },
			func(int) (seconds, error) { return c.of(small) })
		if err != nil {
			return rows, err
		}
		name := comma(large.feeds()) + " feeds: " + c.name + ", CPU"
		rows = append(rows, compare(name, median(ofLarge), median(ofSmall), "at "+comma(small.feeds())).atMost(maxGrowth))
	}
	return rows, nil
}

// newsCost gives some feeds a post each, and returns the CPU time for one.
func (r *rig) newsCost(ctx context.Context, feeds []int) (seconds, error) {
	r.expect(0, r.publish(feeds, 1))
	spent, err := measure(r.cpu, func() error {
		if err := r.pollEach(ctx, feeds...); err != nil {
			return err
		}
		return r.delivered(ctx, 0)
	})
	return per(spent.CPU, len(feeds)), err
}

// onSchedule restarts the daemon on a real schedule. Lateness is from the time
// that the API promised for a poll until the farm saw it, so a poll that is
// skipped counts too.
func (b *bench) onSchedule(ctx context.Context, r *rig, name string) ([]row, error) {
	r.stop()
	r.trace()
	began := time.Now()
	if err := r.restart(ctx, b.every); err != nil {
		return nil, err
	}
	peak := sync.OnceValue(r.watchMemory())
	defer peak()
	if err := r.pollEach(ctx, 0); err != nil { // which waits until all feeds are loaded
		return nil, err
	}
	ready := per(time.Since(began), 1)

	// A poll on demand stands for a turn just after it, so at first there are fewer.
	turns, err := r.turns(ctx, r.feeds(), min(b.every/10, time.Minute), b.window)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(turns); i += newsEvery {
		r.expect(0, r.publish([]int{turns[i].feed}, 1))
	}
	var latest time.Duration
	polled := func(t turn) error {
		late, err := r.lateness(ctx, t)
		latest = max(latest, late)
		return err
	}
	if err := polled(turns[0]); err != nil {
		return nil, err
	}
	spent, err := measure(r.cpu, func() error {
		for _, t := range turns {
			if err := polled(t); err != nil {
				return err
			}
		}
		return r.delivered(ctx, 0)
	})
	if err != nil {
		return nil, err
	}
	disk, err := r.diskSize()
	return []row{
		atMost(name+"ready after a restart", ready, 5),
		atMost(name+"latest of "+comma(len(turns))+" scheduled polls", per(latest, 1), 1),
		plain(name+"CPU for each of those", per(spent.CPU, len(turns))),
		atMost(name+"peak anonymous memory", peak(), 120),
		atMost(name+"on disk", disk, 1000),
	}, err
}

// A turn is when a feed is to be polled next.
type turn struct {
	feed int
	due  time.Time
}

// lateness waits for a turn's poll, and returns how long after its time the farm saw it.
func (r *rig) lateness(ctx context.Context, t turn) (late time.Duration, err error) {
	err = r.await(ctx, 100*time.Millisecond, func() error {
		at, err := r.firstReply(t.feed, t.due)
		late = at.Sub(t.due)
		return err
	})
	return late, err
}

// turns reads those of about so many feeds. It returns, in order, the ones in a
// window that opens some time after they have been read.
func (r *rig) turns(ctx context.Context, feeds int, lead, window time.Duration) (turns []turn, _ error) {
	for after, more := "", true; more; more = after != "" && len(turns) < feeds {
		var page struct {
			Data []struct {
				Name       string
				NextPollAt time.Time
			}
			Next string
		}
		if err := r.read(ctx, "/v1/feeds?"+wire.Page{After: after, Limit: 1000}.Values().Encode(), &page); err != nil {
			return nil, err
		}
		for _, f := range page.Data {
			t := turn{due: f.NextPollAt}
			if _, err := fmt.Sscanf(f.Name, "feed-%d", &t.feed); err != nil {
				return nil, fmt.Errorf("unknown feed %q", f.Name)
			}
			turns = append(turns, t)
		}
		after = page.Next
	}
	opens := time.Now().Add(lead)
	turns = slices.DeleteFunc(turns, func(t turn) bool { return t.due.Before(opens) || t.due.After(opens.Add(window)) })
	if len(turns) == 0 {
		return nil, errors.New("no poll is due in the window; raise -window or -scale, or lower -every")
	}
	slices.SortFunc(turns, func(a, b turn) int { return a.due.Compare(b.due) })
	return turns, nil
}
