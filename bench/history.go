package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	// One entry in commonEvery has commonWord in its title, and none has absentWord anywhere.
	commonEvery = 10
	commonWord  = "openssl"
	absentWord  = "kubernetes"

	firstPage = "/v1/items?order=newest&limit=50&deliveries=true&search=" + commonWord
)

// history measures searches and plans over few stored entries, and over a hundred times as many.
func (b *bench) history(ctx context.Context) ([]row, error) {
	few, many := b.size(10_000), max(b.size(1_000_000), 400)
	d, err := b.startDaemon(ctx, setup{serve: farmSetup{feeds: b.size(100)}})
	if err != nil {
		return nil, err
	}
	if err := d.addOtherUser(ctx); err != nil {
		return nil, err
	}
	var rows []row
	stored := 0
	for _, count := range []int{few, many} {
		if err := d.storeEntries(ctx, stored, count, many); err != nil {
			return nil, err
		}
		stored = count
		measured, err := b.historyOf(ctx, d, count)
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured...)
	}
	measured, err := b.longReads(ctx, d, many)
	return append(rows, measured...), err
}

// historyOf measures what must not grow with the stored entries.
func (b *bench) historyOf(ctx context.Context, d *daemon, count int) ([]row, error) {
	name := comma(count) + " entries: "
	timed := func(a api, path string) (seconds, error) {
		return medianOf(20*b.rounds, func() (seconds, error) {
			began := time.Now()
			_, err := a.call(ctx, http.MethodGet, path, "")
			return since(began), err
		})
	}
	own, err := timed(d.api, firstPage)
	if err != nil {
		return nil, err
	}
	other, err := timed(d.as(otherUser), "/v1/items?order=newest&search="+absentWord)
	if err != nil {
		return nil, err
	}
	if err := d.searchAll(ctx); err != nil {
		return nil, err
	}
	if err := d.plan(ctx, count, planned); err != nil {
		return nil, err
	}
	return []row{
		newRow(name+"first page of matches", own),
		newRow(name+"another user's search of their own", other),
		newRow(name+"search and plan, peak memory", d.peakMemory()),
	}, nil
}

// What the plans would make of the webhook, which gets everything.
const (
	planned           = `exclude: [` + absentWord + `], include: ["title:` + commonWord + `"], digest: "@daily"`
	plannedWithDedupe = `dedupe: 7d`
)

// longReads measures the rates on one core, and what a plan does to a new post on all.
func (b *bench) longReads(ctx context.Context, d *daemon, count int) (rows []row, _ error) {
	alone, err := d.postWhile(ctx, func() error { return nil })
	if err != nil {
		return nil, err
	}
	beside, err := d.postWhile(ctx, func() error { return d.plan(ctx, count, planned) })
	if err != nil {
		return nil, err
	}
	rows = []row{newRow("From a poll to the webhook, alone", alone), newRow("From a poll to the webhook, beside a plan", beside)}

	d.env = []string{"GOMAXPROCS=1"}
	if err := d.restart(ctx); err != nil {
		return nil, err
	}
	for _, read := range []struct {
		name string
		work func() error
	}{
		{"Search for a word", func() error { return d.searchAll(ctx) }},
		{"Plan with filters and a digest", func() error { return d.plan(ctx, count, planned) }},
		{"Plan with dedupe", func() error { return d.plan(ctx, count, plannedWithDedupe) }},
	} {
		took, err := medianOf(min(b.rounds, 3), func() (seconds, error) { return measure(d.cpu, read.work) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, newRow(read.name+", entries for a CPU second", rate(count, took)))
	}
	return append(rows, newRow("Plan with dedupe, peak memory", d.peakMemory())), nil
}

// postWhile returns the median time from asking for a poll until its post arrives, while other goes on.
func (d *daemon) postWhile(ctx context.Context, other func() error) (seconds, error) {
	const fewest, pause = 20, 20 * time.Millisecond
	ended := make(chan error, 1)
	go func() { ended <- other() }()
	var waits []seconds
	for len(waits) < fewest || len(ended) == 0 {
		feed := len(waits) % d.farm.feeds
		d.farm.publish(feed)
		began := time.Now()
		if err := d.poll(ctx, feed); err != nil {
			return 0, err
		}
		if err := d.awaitDelivered(ctx); err != nil {
			return 0, err
		}
		waits = append(waits, seconds(d.farm.latest().At.Sub(began).Seconds()))
		time.Sleep(pause)
	}
	return median(waits), <-ended
}

// searchAll reads every stored entry, and finds none.
func (a api) searchAll(ctx context.Context) error {
	for after := ""; ; {
		reply, err := a.call(ctx, http.MethodGet, "/v1/items?order=newest&search="+absentWord+"&after="+after, "")
		if err != nil {
			return err
		}
		var page struct{ Next string }
		if err := json.Unmarshal(reply, &page); err != nil || page.Next == "" {
			return err
		}
		after = page.Next
	}
}

// plan gives the webhook other settings in a draft, and fails unless all the entries were tried.
func (d *daemon) plan(ctx context.Context, count int, settings string) error {
	file := d.config() + fmt.Sprintf("webhooks: [{name: hook, url: %q, %s}]\n", d.farm.receiverURL, settings)
	draft, err := json.Marshal(struct {
		File string `json:"file"`
	}{file})
	if err != nil {
		return err
	}
	reply, err := d.call(ctx, http.MethodPost, "/v1/plan", string(draft))
	if err != nil {
		return err
	}
	var plan struct{ Entries int }
	if err := json.Unmarshal(reply, &plan); err != nil || plan.Entries >= count {
		return err
	}
	return fmt.Errorf("the plan tried %d entries of %d", plan.Entries, count)
}
