package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

// onDemand is a schedule that leaves the polling to the benchmark.
const onDemand = 365 * 24 * time.Hour

// importChunk keeps an OPML file below the API's limits of size and time.
const importChunk = 20_000

// A rig is a feedlatch daemon that follows every feed of a farm. But for its
// schedule and its leave to use loopback, the daemon has its default settings.
type rig struct {
	*farm
	*process
	api
	binary, dir string
	env         []string

	db       *postgres // nil for bbolt
	database string    // the name of the rig's own
	settings string    // further lines of its configuration
}

// A setup describes a rig.
type setup struct {
	feeds, hosts int
	webhooks     []wire.WebhookInput // numbered from zero, and given names and URLs
}

// newRig returns when every feed has had its first poll. The rig must be closed.
func (b *bench) newRig(ctx context.Context, s setup) (*rig, error) {
	f, err := newFarm(s.feeds, s.hosts)
	if err != nil {
		return nil, err
	}
	return b.rigFor(ctx, f, s.webhooks)
}

// rigFor is newRig for a given farm, which the rig closes.
func (b *bench) rigFor(ctx context.Context, f *farm, webhooks []wire.WebhookInput) (_ *rig, err error) {
	r := &rig{farm: f, binary: b.binary, env: b.env, db: b.db}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if r.db != nil {
		if r.database, err = r.db.NewDatabase(); err != nil {
			return nil, err
		}
		r.settings = fmt.Sprintf("database: %q\n", r.db.address(r.database))
	}
	if err := r.startIn(ctx, b.dir, onDemand); err != nil {
		return nil, err
	}
	if err := inParallel(len(webhooks), callers, func(hook int) error {
		w := webhooks[hook]
		w.Name, w.URL = hookName(hook), r.hookURL(hook)
		return r.post(ctx, "/v1/webhooks", w)
	}); err != nil {
		return nil, err
	}
	for from := 0; from < f.feeds(); from += importChunk {
		opml := []byte(`<opml version="2.0"><body>`)
		for feed := from; feed < min(from+importChunk, f.feeds()); feed++ {
			opml = fmt.Appendf(opml, "<outline text=%q xmlUrl=%q/>\n", feedName(feed), r.url(feed))
		}
		if _, err := r.call(ctx, http.MethodPost, "/v1/opml", append(opml, "</body></opml>"...)); err != nil {
			return nil, err
		}
	}
	if r.db != nil { // Each page of metrics costs it a scan of the feeds, so the farm is asked first.
		if err := r.awaitReplies(ctx, f.feeds(), func() int { return r.tally().documents }); err != nil {
			return nil, err
		}
	}
	return r, r.awaitMetric(ctx, `feedlatch_polls_total{outcome="changed"}`, f.feeds())
}

// startIn starts the daemon with a new data directory below parent.
func (r *rig) startIn(ctx context.Context, parent string, every time.Duration) (err error) {
	if r.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return err
	}
	r.api = newAPI(filepath.Join(r.dir, "feedlatch.sock"), http.Header{})
	return r.restart(ctx, every)
}

func feedName(feed int) string { return "feed-" + strconv.Itoa(feed) }
func hookName(hook int) string { return "hook-" + strconv.Itoa(hook) }

func (r *rig) close() {
	r.stop()
	r.farm.close()
	os.RemoveAll(r.dir)
	if r.database != "" { // Its vacuuming would count as the next rig's work.
		_ = r.db.execute("DROP DATABASE IF EXISTS " + r.database + " WITH (FORCE)")
	}
}

// writeConfig gives dir a configuration that keeps its data there.
func writeConfig(dir string, every time.Duration, more []byte) (path string, err error) {
	path = filepath.Join(dir, "config.yaml")
	settings := fmt.Appendf(nil, "data_dir: %q\nallow_networks: [127.0.0.0/8]\nusers: {allow_networks: [127.0.0.0/8]}\npolling: {schedule: %s}\n", dir, every)
	return path, os.WriteFile(path, append(settings, more...), 0o600)
}

// restart returns when a new daemon answers.
func (r *rig) restart(ctx context.Context, every time.Duration) error {
	r.stop()
	config, err := writeConfig(r.dir, every, []byte(r.settings))
	if err != nil {
		return err
	}
	cmd := exec.Command(r.binary, "run", "--config", config)
	cmd.Env = append([]string{}, r.env...) // no GOGC, and no systemd
	if r.process, err = start(cmd, r.dir); err != nil {
		return err
	}
	return r.await(ctx, 5*time.Millisecond, func() error {
		_, err := r.call(ctx, http.MethodGet, "/healthz", nil)
		return err
	})
}

func (r *rig) cpu() (time.Duration, error) { return r.cpuWith(r.db) }

func (r *rig) diskSize() (megabytes, error) {
	info, err := os.Stat(store.Path(r.dir))
	if err != nil {
		return 0, err
	}
	return megabytes(info.Size()) / 1e6, nil
}

func (r *rig) post(ctx context.Context, path string, in any) error {
	body, err := json.Marshal(in)
	if err == nil {
		_, err = r.call(ctx, http.MethodPost, path, body)
	}
	return err
}

func (r *rig) read(ctx context.Context, path string, out any) error {
	body, err := r.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, out)
}

// pollAll polls every feed in one call.
func (r *rig) pollAll(ctx context.Context) error { return r.poll(ctx, "/v1/poll") }

// pollEach polls some feeds, in a call for each.
func (r *rig) pollEach(ctx context.Context, feeds ...int) error {
	return inParallel(len(feeds), min(callers, len(feeds)), func(i int) error {
		return r.poll(ctx, "/v1/feeds/"+feedName(feeds[i])+"/poll")
	})
}

func (r *rig) poll(ctx context.Context, path string) error {
	reply, err := r.call(ctx, http.MethodPost, path, nil)
	if at := bytes.Index(reply, []byte(`"failed"`)); err == nil && at >= 0 {
		return fmt.Errorf("a poll %.300s", reply[at:])
	}
	return err
}

func (r *rig) resume(ctx context.Context, hook int) error {
	_, err := r.call(ctx, http.MethodPatch, "/v1/webhooks/"+hookName(hook), []byte(`{"paused": false}`))
	return err
}

// deliverRound gives every feed so many posts, polls all, and returns when the
// first webhook has them. It does not wait for their log, so that rounds keep their pace.
func (r *rig) deliverRound(ctx context.Context, each int) error {
	r.expect(0, r.publish(r.all(), each))
	return errors.Join(r.pollAll(ctx), r.await(ctx, 2*time.Millisecond, r.missing))
}

// delivered returns when a webhook's expected posts have arrived and been logged.
func (r *rig) delivered(ctx context.Context, hook int) error {
	if err := r.await(ctx, 2*time.Millisecond, r.missing); err != nil {
		return err
	}
	if err := r.await(ctx, 2*time.Millisecond, func() error {
		var w struct{ Deliveries wire.DeliveryCounts }
		err := r.read(ctx, "/v1/webhooks/"+hookName(hook), &w)
		if err == nil && w.Deliveries.Pending > 0 {
			err = fmt.Errorf("%d deliveries are still pending", w.Deliveries.Pending)
		}
		return err
	}); err != nil {
		return err
	}
	return r.check()
}

// metrics returns the values of some series of /metrics.
func (r *rig) metrics(ctx context.Context, series ...string) ([]float64, error) {
	page, err := r.call(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(series))
	for i, name := range series {
		_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
		value, _, _ := strings.Cut(rest, "\n")
		if values[i], err = strconv.ParseFloat(value, 64); err != nil {
			return nil, fmt.Errorf("/metrics has no %s", name)
		}
	}
	return values, nil
}

// The series that count commits, and add up their seconds.
const (
	commitCount = "feedlatch_commit_duration_seconds_count"
	commitTime  = "feedlatch_commit_duration_seconds_sum"
)

// growth returns how much some series rose during work.
func (r *rig) growth(ctx context.Context, work func() error, series ...string) ([]float64, error) {
	before, err := r.metrics(ctx, series...)
	if err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	after, err := r.metrics(ctx, series...)
	for i := range after {
		after[i] -= before[i]
	}
	return after, err
}

func (r *rig) awaitMetric(ctx context.Context, series string, want int) error {
	return r.await(ctx, 50*time.Millisecond, func() error {
		values, err := r.metrics(ctx, series)
		if err == nil && int(values[0]) != want {
			err = fmt.Errorf("%s is %.0f, not %d", series, values[0], want)
		}
		return err
	})
}

func (r *rig) awaitReplies(ctx context.Context, want int, replies func() int) error {
	return r.await(ctx, 5*time.Millisecond, func() error {
		if n := replies(); n < want {
			return fmt.Errorf("the farm has given only %d of %d replies", n, want)
		}
		return nil
	})
}

// pagesInRound make enough garbage for several collections of a large heap.
const pagesInRound = 1000

// pageCost returns the CPU time of one page of a listing, over its first pages.
func (r *rig) pageCost(ctx context.Context, path string, pages int) (seconds, error) {
	spent, err := measure(r.cpu, func() error {
		var page struct{ Next string }
		for range pages {
			after := page.Next
			page.Next = "" // after the last page comes the first
			if err := r.read(ctx, path+"?"+wire.Page{After: after}.Values().Encode(), &page); err != nil {
				return err
			}
		}
		return nil
	})
	return per(spent.CPU, pages), err
}

func medianOf[F figure](rounds int, round func() (F, error)) (_ F, err error) {
	samples := make([]F, rounds)
	for i := range samples {
		if samples[i], err = round(); err != nil {
			return 0, err
		}
	}
	return median(samples), nil
}

// inTurns measures two things alternately, so that a change in the machine's speed meets both.
func inTurns[F figure](rounds int, first, second func(round int) (F, error)) (ofFirst, ofSecond []F, err error) {
	ofFirst, ofSecond = make([]F, rounds), make([]F, rounds)
	for round := range rounds {
		if ofFirst[round], err = first(round); err != nil {
			return nil, nil, err
		}
		if ofSecond[round], err = second(round); err != nil {
			return nil, nil, err
		}
	}
	return ofFirst, ofSecond, nil
}
