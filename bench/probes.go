package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A probe is what the other user waits for, again and again. Each has a user of its own.
type probe struct {
	name    string
	prepare func(ctx context.Context, t *tenant, firstHost int) error
	// ask publishes, and has the feed polled. It counts its calls from zero.
	ask func(ctx context.Context, t *tenant, call int) error
	// remark, unless nil, returns what the row must add.
	remark func(t *tenant, calls int) string
}

const (
	articleWord = "unabridged"
	mostProbes  = 900 // within a user's quota of feeds
)

var (
	plainPost = &probe{
		name: "post",
		prepare: func(ctx context.Context, t *tenant, host int) error {
			return t.follow(ctx, farmSetup{feeds: 1, firstHost: host})
		},
		ask: pollFor(1),
	}
	largeFeedPost = &probe{
		name: "post in a feed of 2 MB",
		prepare: func(ctx context.Context, t *tenant, host int) error {
			return t.follow(ctx, farmSetup{feeds: 1, firstHost: host, document: podcast(t.b.size(2_000_000 / episodeSize))})
		},
		ask: pollFor(1),
	}
	articlePosts = &probe{
		name: "20 posts with articles",
		prepare: func(ctx context.Context, t *tenant, host int) error {
			if err := t.follow(ctx, farmSetup{feeds: 1, firstHost: host, document: bare(2 * listed)}, `"fullText": true`); err != nil {
				return err
			}
			t.farm.set(farmOptions{page: page("<p>" + strings.Join(passages[:10], ".</p><p>") + " " + articleWord + ".</p>")})
			t.farm.lookFor(articleWord)
			return nil
		},
		ask: pollFor(listed),
		remark: func(t *tenant, calls int) string {
			return fmt.Sprintf("; %d of %d came without their article", t.farm.withoutMark(), calls*listed)
		},
	}
	firstPollOfSite = &probe{
		name:    "first poll of the slow site",
		prepare: func(_ context.Context, t *tenant, _ int) error { return t.serveSlowSite(mostProbes, bare(1)) },
		ask: func(ctx context.Context, t *tenant, feed int) error {
			t.farm.publish(feed)
			_, err := t.call(ctx, http.MethodPost, "/v1/opml?announceSince=2d", t.farm.opml(feed, feed+1))
			return err
		},
		remark: func(t *tenant, _ int) string {
			return fmt.Sprintf("; each reply of the site takes %s", seconds(t.b.shorten(slowSiteReply).Seconds()))
		},
	}
)

func pollFor(posts int) func(context.Context, *tenant, int) error {
	return func(ctx context.Context, t *tenant, _ int) error {
		t.farm.publishEach(posts)
		return t.poll(ctx, 0)
	}
}

// A prober is a probe with its user and its measurements.
type prober struct {
	*probe
	user          *tenant
	alone, beside []seconds
}

func (b *bench) startProber(ctx context.Context, d *daemon, p *probe, firstHost int) (*prober, error) {
	t, err := b.addTenant(ctx, d, fmt.Sprint("other-", firstHost))
	if err != nil {
		return nil, err
	}
	if err := t.allowRequests(ctx); err != nil {
		return nil, err
	}
	if err := p.prepare(ctx, t, firstHost); err != nil {
		return nil, err
	}
	return &prober{probe: p, user: t}, t.post(ctx, "/v1/webhooks", `{"name": "hook", "url": %q}`, t.farm.receiverURL)
}

// repeat adds to waits while more says so, and at least once. A wait is from asking
// for the poll to the webhook's last request.
func (p *prober) repeat(ctx context.Context, waits *[]seconds, more func() bool) error {
	const pause = 100 * time.Millisecond
	for {
		began := time.Now()
		if err := p.ask(ctx, p.user, len(p.alone)+len(p.beside)); err != nil {
			return fmt.Errorf("the other user's %s: %w", p.name, err)
		}
		if err := p.user.d.await(ctx, p.user.farm.missing); err != nil {
			return fmt.Errorf("the other user's %s: %w", p.name, err)
		}
		*waits = append(*waits, seconds(p.user.farm.latest().At.Sub(began).Seconds()))
		time.Sleep(p.user.b.shorten(pause))
		if !more() || len(p.alone)+len(p.beside) == mostProbes {
			return nil
		}
	}
}

// check fails if a post was repeated.
func (p *prober) check(ctx context.Context) error {
	if err := p.user.d.await(ctx, func() error { return p.user.nonePending(ctx) }); err != nil {
		return err
	}
	return p.user.farm.check()
}

func (p *prober) rows(load string) []row {
	describe := func(waits []seconds) string {
		if len(waits) == 0 {
			return "none arrived"
		}
		return fmt.Sprintf("%s at worst, median %s, of %d", slices.Max(waits), median(waits), len(waits))
	}
	remark := ""
	if p.remark != nil {
		remark = p.remark(p.user, len(p.alone)+len(p.beside))
	}
	name := load + ": another user's " + p.name
	return []row{textRow(name+", alone", "%s", describe(p.alone)), textRow(name+", beside it", "%s%s", describe(p.beside), remark)}
}
