package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/mmcdole/gofeed"
	"golang.org/x/sync/errgroup"
)

// The floor is a plain Go client that makes feedlatch's requests and keeps
// nothing. It is this program again, in a process of its own, with floorVariable set.
const floorVariable = "FEEDLATCH_BENCH_FLOOR"

// The poller's own limits on requests in flight.
const (
	pollsAtOnce  = 128
	pollsPerHost = 2
)

// An errand is one round of the floor's work.
type errand struct {
	Gets []get // With Hook, each document is parsed and its newest entry is posted.

	Message message // without Gets, posted Repeat times
	Repeat  int

	Hook        string
	Concurrency int // of the posts
}

type get struct{ URL, ETag string }

// An effort is what a round of work took.
type effort struct{ CPU, Wall time.Duration }

// A floor is the benchmark's end of that process, which keeps its connections
// from one errand to the next.
type floor struct {
	cmd     *exec.Cmd
	errands io.WriteCloser
	efforts *json.Decoder
}

// startFloor returns a floor, which must be stopped.
func startFloor(ctx context.Context, env ...string) (*floor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f := &floor{cmd: exec.CommandContext(ctx, self)}
	f.cmd.Env, f.cmd.Stderr = append([]string{floorVariable + "=1"}, env...), os.Stderr
	tether(f.cmd)
	if f.errands, err = f.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := f.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	f.efforts = json.NewDecoder(out)
	return f, f.cmd.Start()
}

func (f *floor) stop() {
	f.errands.Close()
	_ = f.cmd.Wait() // run has reported any failure
}

func (f *floor) run(e errand) (spent effort, err error) {
	if err = json.NewEncoder(f.errands).Encode(e); err == nil {
		err = f.efforts.Decode(&spent)
	}
	if err != nil {
		return spent, fmt.Errorf("the floor failed: %w", err)
	}
	return spent, nil
}

// floorMain runs errands until its input ends, and returns an exit status.
func floorMain() int {
	c := plainClient{
		feeds: &http.Transport{MaxConnsPerHost: pollsPerHost},
		hooks: &http.Transport{MaxIdleConnsPerHost: pollsAtOnce},
	}
	for in := json.NewDecoder(os.Stdin); in.More(); {
		if err := c.serve(in, json.NewEncoder(os.Stdout)); err != nil {
			fmt.Fprintln(os.Stderr, "floor:", err)
			return 1
		}
	}
	return 0
}

// A plainClient uses bare transports, which cost less than an http.Client.
type plainClient struct{ feeds, hooks *http.Transport }

func (c plainClient) serve(in *json.Decoder, out *json.Encoder) error {
	var e errand
	if err := in.Decode(&e); err != nil {
		return err
	}
	spent, err := measure(func() (time.Duration, error) { return cpuTime(os.Getpid()) }, func() error {
		if len(e.Gets) == 0 {
			return inParallel(e.Repeat, e.Concurrency, func(int) error { return c.post(e.Hook, e.Message) })
		}
		turns := make(chan struct{}, e.Concurrency)
		return inParallel(len(e.Gets), pollsAtOnce, func(i int) error { return c.poll(e.Gets[i], e.Hook, turns) })
	})
	if err != nil {
		return err
	}
	return out.Encode(spent)
}

func (c plainClient) poll(g get, hook string, turns chan struct{}) error {
	req, err := http.NewRequest(http.MethodGet, g.URL, nil)
	if err != nil {
		return err
	}
	if g.ETag != "" {
		req.Header.Set("If-None-Match", g.ETag)
	}
	resp, err := c.feeds.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if hook == "" {
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	}
	feed, err := gofeed.NewParser().Parse(resp.Body)
	if err != nil {
		return err
	}
	body, err := json.Marshal(feed.Items[0])
	if err != nil {
		return err
	}
	turns <- struct{}{}
	defer func() { <-turns }()
	return c.post(hook, message{http.Header{"Content-Type": {"application/json"}}, body})
}

func (c plainClient) post(hook string, m message) error {
	req, err := http.NewRequest(http.MethodPost, hook, bytes.NewReader(m.Body))
	if err != nil {
		return err
	}
	req.Header = m.Header
	resp, err := c.hooks.RoundTrip(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// inParallel calls work with each number below n, from so many goroutines.
func inParallel(n, goroutines int, work func(i int) error) error {
	var g errgroup.Group
	var next atomic.Int64
	for range goroutines {
		g.Go(func() error {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				if err := work(i - 1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}

// measure returns what work took, by the wall clock and by a CPU clock.
func measure(cpu func() (time.Duration, error), work func() error) (effort, error) {
	before, err := cpu()
	if err != nil {
		return effort{}, err
	}
	began := time.Now()
	if err := work(); err != nil {
		return effort{}, err
	}
	wall := time.Since(began)
	after, err := cpu()
	return effort{after - before, wall}, err
}
