package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/mmcdole/gofeed"
)

// The floor is a plain Go client that makes feedlatch's requests and keeps
// nothing. It is this program again, in a process of its own, with floorVariable set.
const floorVariable = "FEEDLATCH_BENCH_FLOOR"

// The poller's own limits on requests in flight.
const (
	pollsAtOnce  = 128
	pollsPerHost = 2
)

// A job is one round of the floor's work.
type job struct {
	Gets []get // With Hook, each document is parsed and its newest entry is posted.

	Message message // without Gets, posted Repeat times
	Repeat  int

	Hook        string
	Concurrency int // of the posts
}

type get struct{ URL, ETag string }

// A floor is the benchmark's end of that process, which keeps its connections
// from one job to the next.
type floor struct {
	jobs    *json.Encoder
	results *json.Decoder
}

func (b *bench) startFloor(ctx context.Context, env []string) (*floor, error) {
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Env, cmd.Stderr = append([]string{floorVariable + "=1"}, env...), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	b.onCleanUp(func() {
		in.Close()
		_ = cmd.Wait() // run has reported any failure.
	})
	return &floor{json.NewEncoder(in), json.NewDecoder(out)}, nil
}

// run returns the CPU time of a job.
func (f *floor) run(j job) (cpu seconds, _ error) {
	if err := f.jobs.Encode(j); err != nil {
		return 0, err
	}
	err := f.results.Decode(&cpu)
	return cpu, err
}

// serveAsFloor runs jobs until its input ends, and exits. It returns at once unless floorVariable is set.
func serveAsFloor() {
	if os.Getenv(floorVariable) == "" {
		return
	}
	c := plainClient{
		feeds: &http.Transport{MaxConnsPerHost: pollsPerHost},
		hooks: &http.Transport{MaxIdleConnsPerHost: pollsAtOnce},
	}
	for in := json.NewDecoder(os.Stdin); in.More(); {
		if err := c.serve(in, json.NewEncoder(os.Stdout)); err != nil {
			log.Fatalln("the floor:", err)
		}
	}
	os.Exit(0)
}

// A plainClient uses bare transports, which cost less than an http.Client.
type plainClient struct{ feeds, hooks *http.Transport }

func (c plainClient) serve(in *json.Decoder, out *json.Encoder) error {
	var j job
	if err := in.Decode(&j); err != nil {
		return err
	}
	cpu := func() (time.Duration, error) { return cpuTime(os.Getpid()) }
	spent, err := measure(cpu, func() error {
		if len(j.Gets) == 0 {
			return inParallel(j.Repeat, j.Concurrency, func(int) error { return c.post(j.Hook, j.Message) })
		}
		slots := make(chan struct{}, j.Concurrency)
		return inParallel(len(j.Gets), pollsAtOnce, func(i int) error { return c.poll(j.Gets[i], j.Hook, slots) })
	})
	if err != nil {
		return err
	}
	return out.Encode(spent)
}

func (c plainClient) poll(g get, hook string, slots chan struct{}) error {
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
	slots <- struct{}{}
	defer func() { <-slots }()
	return c.post(hook, message{Header: http.Header{"Content-Type": {"application/json"}}, Body: body})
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
