package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

var listPages = []struct{ name, path string }{
	{"Page of webhooks", "/v1/webhooks?limit=100"},
	{"Page of feeds", "/v1/feeds?limit=100"},
	{"Page of deliveries", "/v1/deliveries?limit=100"},
	{"Page of items", "/v1/items?limit=100"},
	{"Page of users", "/v1/users?limit=100"},
	{"Status", "/v1/status"},
	{"Console's overview", "/"},
	{"Console's webhooks", "/webhooks"},
}

// lists reads each page in turn from a daemon with few of everything, and from one with ten times as many.
func (b *bench) lists(ctx context.Context) (rows []row, err error) {
	counts := [2]int{b.size(1000), 10 * b.size(1000)}
	var clients [2]api
	for i, count := range counts {
		if clients[i], err = b.startWithLists(ctx, count); err != nil {
			return nil, err
		}
	}
	for _, page := range listPages {
		var times [2][]seconds
		var sizes [2]megabytes
		for read := range 2 * 4 * b.rounds {
			i, began := read%2, time.Now()
			reply, err := clients[i].call(ctx, http.MethodGet, page.path, "")
			if err != nil {
				return nil, err
			}
			times[i], sizes[i] = append(times[i], since(began)), megabytes(len(reply))/1e6
		}
		few, many := median(times[0]), median(times[1])
		name := fmt.Sprintf("%s, at %s and at %s", page.name, comma(counts[0]), comma(counts[1]))
		rows = append(rows, textRow(name, "%s and %s (%.2f times); %s and %s", few, many, float64(many/few), sizes[0], sizes[1]))
	}
	return rows, nil
}

// startWithLists returns admin's client of a daemon that has so many of each kind of
// object. Each feed has announced one entry, to a webhook of its own.
func (b *bench) startWithLists(ctx context.Context, count int) (api, error) {
	d, err := b.newDaemon(setup{serve: farmSetup{feeds: count, document: withContent(1, func(p post) string { return p.pick(passages, 0) })}, listen: true})
	if err != nil {
		return api{}, err
	}
	var feeds, webhooks strings.Builder
	for i := range count {
		fmt.Fprintf(&feeds, "  - {name: %s, url: %q, backfill: 1}\n", feedName(i), d.farm.url(i))
		fmt.Fprintf(&webhooks, "  - {name: hook-%d, url: %q, feeds: [%s]}\n", i, fmt.Sprint(d.farm.receiverURL, "/", i), feedName(i))
		d.farm.expect(post{i, listed})
	}
	d.settings = "feeds:\n" + feeds.String() + "webhooks:\n" + webhooks.String()
	if err := d.restart(ctx); err != nil {
		return api{}, err
	}
	err = inParallel(count, 8, func(i int) error { return d.post(ctx, "/v1/users", `{"name": "user-%d"}`, i) })
	if err != nil {
		return api{}, err
	}
	if err := d.await(ctx, d.farm.check); err != nil {
		return api{}, err
	}
	if err := d.awaitMetric(ctx, "feedlatch_pending_deliveries", 0); err != nil {
		return api{}, err
	}
	return d.signInAs(ctx, "admin")
}
