package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A load is what one user does within their quota, while another waits for a post.
type load struct {
	name    string
	other   *probe
	endless bool // it is watched for a shorter time

	// prepare is not measured. The load's farm must begin at firstHost.
	prepare func(ctx context.Context, t *tenant, firstHost int) error
	// run returns when the load is over, or ctx has ended.
	run func(context.Context, *tenant) error
	// done returns how much of the load has happened, and says of what.
	done func(context.Context, *tenant) (int, string, error)
}

func (l load) String() string { return l.name }

const (
	together = "all"

	largePost = 900_000 // bytes, just below what is dropped

	slowSite      = 0 // the host that a load shares with the other user
	slowSiteReply = 500 * time.Millisecond
)

var loads = []load{
	{
		name: "opml", other: plainPost, // 40 OPML files of 16 MB at once
		prepare: func(_ context.Context, t *tenant, host int) error {
			size := t.b.size(16_000_000)
			if err := t.serve(farmSetup{feeds: size / 70, firstHost: host}); err != nil { // An outline has about 70 bytes.
				return err
			}
			// The other file has nearly the most outlines that a user may send, with long titles.
			outlines := t.b.size(49_000)
			few := t.farm.opml(0, outlines)
			title := fmt.Sprintf("<outline title=%q", repeat("long ", (size-len(few))/outlines-9))
			t.bodies = []string{t.farm.opml(0, t.farm.feeds), strings.ReplaceAll(few, "<outline", title)}
			return nil
		},
		run: func(ctx context.Context, t *tenant) error {
			return t.burst(ctx, t.b.size(40), http.MethodPost, "/v1/opml", t.bodies...)
		},
		done: func(ctx context.Context, t *tenant) (int, string, error) {
			u, err := t.usage(ctx)
			return u.Feeds, fmt.Sprintf("feeds added from files of %s and %s", t.bodySize(0), t.bodySize(1)), err
		},
	},
	{
		name: "items", other: plainPost, // 100 GET /v1/items at once, over 20 posts of 0.9 MB
		prepare: func(ctx context.Context, t *tenant, host int) error {
			err := t.follow(ctx, farmSetup{feeds: 1, firstHost: host, document: t.largePosts(20)}, `"backfill": 20`)
			if err != nil {
				return err
			}
			return t.d.await(ctx, func() error {
				list, err := t.call(ctx, http.MethodGet, "/v1/items", "")
				if err == nil && len(list) < t.b.size(largePost) {
					return fmt.Errorf("the list of items has only %d bytes", len(list))
				}
				return err
			})
		},
		run: func(ctx context.Context, t *tenant) error {
			return t.burst(ctx, t.b.size(100), http.MethodGet, "/v1/items", "")
		},
		done: answered("lists read"),
	},
	{
		name: "pages", other: plainPost, // 10 full_text feeds with 100 new entries each, on pages of 0.9 MB
		prepare: fullText(10, noise),
		run:     pollEveryFeed,
		done:    pagesFetched,
	},
	{
		name: "storage", other: plainPost, endless: true, // one feed with 40 new posts of 0.9 MB at each poll, and no webhook
		prepare: func(ctx context.Context, t *tenant, host int) error {
			quota := max(t.b.size(50_000_000), 1_000_000)
			t.notes = fmt.Sprintf("maxStorage %s", megabytes(quota)/1e6)
			if err := t.setQuota(ctx, `"maxStorage": %d`, quota); statusOf(err) == http.StatusBadRequest {
				t.notes = "maxStorage refused" // by a binary that has no such quota
			} else if err != nil {
				return err
			}
			return t.follow(ctx, farmSetup{feeds: 1, firstHost: host, document: t.largePosts(40)})
		},
		run: func(ctx context.Context, t *tenant) (err error) {
			for err == nil && ctx.Err() == nil {
				t.farm.publishEach(40)
				err = t.request(ctx, http.MethodPost, "/v1/feeds/"+feedName(0)+"/poll", "")
			}
			return err
		},
		done: func(ctx context.Context, t *tenant) (int, string, error) {
			u, usageErr := t.usage(ctx)
			size, sizeErr := t.d.databaseSize(ctx)
			polls := min(t.successes(), t.farm.tally().sent)
			const format = "polls; database %s, usage.storage %s, %s"
			return polls, fmt.Sprintf(format, size, megabytes(u.Storage/1e6), t.notes), cmp.Or(usageErr, sizeErr)
		},
	},
	{
		name: "backfill", other: plainPost, endless: true, // backfill 50000 to 50 paused webhooks
		prepare: func(ctx context.Context, t *tenant, host int) error {
			if err := t.serve(farmSetup{feeds: 1, firstHost: host, document: bare(t.b.size(50_000))}); err != nil {
				return err
			}
			return t.addWebhooks(ctx, min(t.b.size(50), 50), true)
		},
		run: func(ctx context.Context, t *tenant) error {
			return thenWait(ctx, t.request(ctx, http.MethodPost, "/v1/feeds", t.feed(0, `"backfill": 50000`)))
		},
		done: func(ctx context.Context, t *tenant) (int, string, error) {
			u, err := t.usage(ctx)
			return u.PendingDeliveries, "deliveries queued, of " + comma(u.Webhooks*t.b.size(50_000)), err
		},
	},
	{
		name: "podcasts", other: largeFeedPost, endless: true, // 100 podcasts of 10 MB from slow servers
		prepare: func(_ context.Context, t *tenant, host int) error {
			err := t.serve(farmSetup{feeds: t.b.size(100), firstHost: host})
			if err == nil {
				body := podcast(t.b.size(10_000_000/episodeSize))(nil, t.farm.origin(0), post{0, listed})
				t.farm.set(farmOptions{body: body, pace: t.b.shorten(15 * time.Second)})
			}
			return err
		},
		run:  importEveryFeed,
		done: feedsFetched,
	},
	{
		name: "articles", other: articlePosts, // 55 full_text feeds, on pages of 0.9 MB that are slow to read
		prepare: fullText(55, func(size int) string {
			return repeat("<div><p>"+headlines[0]+", <b>"+headlines[1]+"</b>.</p></div>", size)
		}),
		run:  pollEveryFeed,
		done: pagesFetched,
	},
	{
		name: "site", other: firstPollOfSite, endless: true, // 160 feeds of one slow site
		prepare: func(_ context.Context, t *tenant, _ int) error { return t.serveSlowSite(t.b.size(160), news) },
		run:     importEveryFeed,
		done:    feedsFetched,
	},
	{
		name: "webhooks", other: plainPost, endless: true, // 10,000 webhooks, whose lists and overview are read
		prepare: func(ctx context.Context, t *tenant, host int) error {
			n := t.b.size(10_000)
			if err := cmp.Or(t.serve(farmSetup{firstHost: host}), t.setQuota(ctx, `"maxWebhooks": %d`, n)); err != nil {
				return err
			}
			return t.addWebhooks(ctx, n, false)
		},
		run: func(ctx context.Context, t *tenant) error {
			paths := []string{"/v1/webhooks?limit=100", "/v1/status", "/webhooks", "/"}
			return inParallel(len(paths), len(paths), func(i int) (err error) {
				for err == nil && ctx.Err() == nil {
					err = t.request(ctx, http.MethodGet, paths[i], "")
				}
				return err
			})
		},
		done: answered("pages read"),
	},
	{
		name: "select", other: plainPost, // four select pages of 40 MB
		prepare: func(ctx context.Context, t *tenant, host int) error {
			var cards strings.Builder
			for i := 0; cards.Len() < t.b.size(40_000_000); i++ {
				const card = `<div class="card"><h3><a href="/posts/%d">%s</a></h3><p>%s</p></div>`
				p := post{0, i}
				fmt.Fprintf(&cards, card, i, p.pick(headlines, 0), strings.Repeat(p.pick(passages, 0), 10))
			}
			t.bodies = []string{string(page(cards.String()))}
			return t.follow(ctx, farmSetup{feeds: 4, firstHost: host, document: onePage}, `"select": {"item": ".card"}`)
		},
		run: pollWithBody,
		done: func(ctx context.Context, t *tenant) (parsed int, _ string, _ error) {
			feeds, err := t.feedStates(ctx)
			for _, f := range feeds {
				if f.Entries > 1 {
					parsed++
				}
			}
			return parsed, fmt.Sprintf("of 4 pages of %s parsed: %v", t.bodySize(0), feeds), err
		},
	},
	{
		name: "nested", other: plainPost, // one feed of 36 MB of nested tags
		prepare: func(ctx context.Context, t *tenant, host int) error {
			const depth = 500
			err := t.follow(ctx, farmSetup{feeds: 1, firstHost: host})
			if err == nil {
				nested := repeat(strings.Repeat("<div>", depth)+"a"+strings.Repeat("</div>", depth), t.b.size(largePost))
				t.bodies = []string{string(withContent(40, func(post) string { return nested })(nil, t.farm.origin(0), post{0, 100}))}
			}
			return err
		},
		run: pollWithBody,
		done: func(ctx context.Context, t *tenant) (int, string, error) {
			feeds, err := t.feedStates(ctx) // The daemon may give up on such a document.
			return t.farm.tally().sent, fmt.Sprintf("feed of %s fetched: %v", t.bodySize(0), feeds), err
		},
	},
	{name: together},
}

// largePosts is a feed of so many posts that do not compress away.
func (t *tenant) largePosts(entries int) document {
	size := t.b.size(largePost)
	text := noise(2 * size)
	return withContent(entries, func(p post) string { return text[uint(p.number*1009)%uint(size):][:size] })
}

func (t *tenant) serveSlowSite(feeds int, d document) error {
	err := t.serve(farmSetup{feeds: feeds, hosts: 1, firstHost: slowSite, document: d})
	if err == nil {
		t.farm.set(farmOptions{pace: t.b.shorten(slowSiteReply)})
	}
	return err
}

// fullText prepares so many feeds, each with 100 new entries, whose pages have the given article.
func fullText(feeds int, article func(size int) string) func(context.Context, *tenant, int) error {
	return func(ctx context.Context, t *tenant, host int) error {
		if err := t.allowRequests(ctx); err != nil {
			return err
		}
		entries := min(t.b.size(100), 100)
		if err := t.follow(ctx, farmSetup{feeds: t.b.size(feeds), firstHost: host, document: bare(entries)}, `"fullText": true`); err != nil {
			return err
		}
		t.farm.set(farmOptions{page: page(article(t.b.size(largePost)))})
		return nil
	}
}

func onePage(b []byte, _ string, _ post) []byte {
	return append(b, page(`<div class="card"><h3><a href="/posts/first">The first post</a></h3></div>`)...)
}

func pollEveryFeed(ctx context.Context, t *tenant) error {
	t.farm.publishEach(100)
	return t.request(ctx, http.MethodPost, "/v1/poll", "")
}

func pollWithBody(ctx context.Context, t *tenant) error {
	t.farm.set(farmOptions{body: []byte(t.bodies[0])})
	return pollEveryFeed(ctx, t)
}

func importEveryFeed(ctx context.Context, t *tenant) error {
	return thenWait(ctx, t.request(ctx, http.MethodPost, "/v1/opml", t.farm.opml(0, t.farm.feeds)))
}

// thenWait is for a request that leaves the daemon with work to do.
func thenWait(ctx context.Context, err error) error {
	if err == nil {
		<-ctx.Done()
	}
	return err
}

func answered(what string) func(context.Context, *tenant) (int, string, error) {
	return func(_ context.Context, t *tenant) (int, string, error) { return t.successes(), what, nil }
}

func pagesFetched(_ context.Context, t *tenant) (int, string, error) {
	return t.farm.tally().pages, "pages fetched", nil
}

func feedsFetched(_ context.Context, t *tenant) (int, string, error) {
	return t.farm.tally().sent, "feeds fetched, of " + comma(t.farm.feeds), nil
}
