package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/feedout"
	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/lib/reached"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	itemsPath    = "/v1/items"
	atomPath     = "/v1/items.atom"
	jsonFeedPath = "/v1/items.json"
	planPath     = "/v1/plan"
)

// historyRoutes read the stored entries.
func historyRoutes(a *admin.Admin) []route {
	selection := []parameter{
		{"search", "string", "A filter rule, such as title:openssl."},
		{"feed", "string", "A feed's name or id."},
		{"tag", "string", "Only from the feeds with this tag."},
		{"webhook", "string", "A webhook's name or id: only what its present settings pass."},
		since, until, after, limit, keyInURL,
	}
	ofList := slices.Concat(selection, []parameter{
		{"order", "string", "oldest, the default, or newest."},
		{"deliveries", "boolean", "Give each item its `deliveries`."},
	})
	ofFeed := slices.Concat(selection, []parameter{
		{"title", "string", "The feed's title."},
		{"standalone", "boolean", "Leave out the links to itself and to the next page, for a copy that is served elsewhere."},
		{"If-None-Match", inHeader, "The ETag of the last reply. If the feed is the same, the reply is a 304."},
	})
	showProgress := parameter{wire.ProgressHeader, inHeader, "With any value, a 102 reply gives the percent that is done in the same header, each second."}
	ofPlan := []parameter{
		{"since", "string", since.about + " 30d if absent."},
		{"limit", "integer", "How many of a webhook's gained and lost entries to list, from 1 to 1000; 1000 if absent."},
		showProgress,
	}
	return []route{
		on("GET "+itemsPath, "listItems", "Pull or search item events; go on until next is null, even after an empty page",
			gives(func(c *call) (wire.Items, error) { return a.Items(c.Context(), c.caller, c.itemQuery()) }), ofList...).needs(wire.ScopeItems),
		on("GET "+atomPath, "getItemsAtom", "Give the newest entries as an Atom feed",
			feedOut(a, feedout.AtomType, feedout.Feed.Atom), ofFeed...).needs(wire.ScopeItems),
		on("GET "+jsonFeedPath, "getItemsJSONFeed", "Give the newest entries as a JSON Feed",
			feedOut(a, feedout.JSONType, feedout.Feed.JSON), ofFeed...).needs(wire.ScopeItems),
		on("POST /v1/webhooks/{webhook}/replay", "replayWebhook", "Queue the stored entries that a webhook's settings pass, and that it has not had",
			takes(ok, func(c *call, in wire.ReplayInput) (wire.Replay, error) {
				return a.Replay(c.withProgress(), c.caller, c.webhook(), in)
			}), showProgress),
		on("POST /v1/webhooks/{webhook}/plan", "planWebhook", "Say what a change to a webhook would have made of the stored entries, changing nothing",
			takes(ok, func(c *call, in wire.WebhookPatch) (wire.Plan, error) {
				return a.PlanWebhook(c.withProgress(), c.caller, c.webhook(), in, c.planQuery())
			}), ofPlan...).needs(wire.ScopeRead),
		on("POST "+planPath, "plan", "Say what a configuration file would change and would have sent, changing nothing (admin only)",
			takes(ok, func(c *call, in wire.Draft) (wire.Plan, error) {
				return a.Plan(c.withProgress(), c.caller, in, c.planQuery())
			}), ofPlan...).needs(wire.ScopeRead),
	}
}

func (c *call) itemQuery() wire.ItemQuery {
	return wire.ItemQuery{
		Search: c.query("search"), Feed: c.query("feed"), Tag: c.query("tag"), Webhook: c.query("webhook"),
		Since: c.query("since"), Until: c.query("until"), Page: c.page(),
		Order: c.query("order"), Deliveries: c.flag("deliveries"), Title: c.query("title"), Standalone: c.flag("standalone"),
	}
}

func (c *call) planQuery() wire.PlanQuery {
	return wire.PlanQuery{Since: c.query("since"), Limit: c.page().Limit}
}

// isFeedOut reports whether a request is for one of the feeds, which a feed reader may make.
func isFeedOut(r *http.Request) bool { return r.URL.Path == atomPath || r.URL.Path == jsonFeedPath }

func feedOut(a *admin.Admin, media string, write func(feedout.Feed) ([]byte, error)) handler {
	return streams(media, func(c *call) error {
		feed, err := a.FeedOut(c.Context(), c.caller, c.itemQuery(), c.pageAddress(a))
		if err != nil {
			return err
		}
		body, err := write(feed)
		if err != nil {
			return err
		}
		c.w.Header().Set("ETag", fmt.Sprintf(`"%x"`, xxhash.Sum64(body)))
		c.w.Header().Set("Cache-Control", "private, no-cache")
		c.w.Header().Set("Content-Security-Policy", "default-src 'none'") // A browser may show it beside the console.
		c.caller.Idle(cap(body))
		c.writeBy(time.Now().Add(writeTimeout))
		http.ServeContent(c.w, c.Request, "", time.Time{}, bytes.NewReader(body))
		return nil
	})
}

// pageAddress returns a function that gives the URL of a page of the requested
// feed. That has the key only if the request's own URL had it.
func (c *call) pageAddress(a *admin.Admin) func(wire.ItemQuery) string {
	base := reached.At(c.Request, a.PublicURL())
	return func(q wire.ItemQuery) string {
		query := q.Values()
		if key := c.query(keyInURL.name); key != "" {
			query.Set(keyInURL.name, key)
		}
		return strings.TrimSuffix(base+c.URL.Path+"?"+query.Encode(), "?")
	}
}

// withProgress returns the call's context, whose work is reported to the client if it has asked for that.
func (c *call) withProgress() context.Context {
	_, isRecorded := c.w.(*recorder)
	if c.Header.Get(wire.ProgressHeader) == "" || isRecorded || progress.From(c.Context()) != nil {
		return c.Context()
	}
	last := time.Now()
	return progress.With(c.Context(), func(done float64) {
		if time.Since(last) < time.Second {
			return
		}
		last = time.Now()
		c.writeBy(last.Add(writeTimeout))
		c.w.Header().Set(wire.ProgressHeader, strconv.Itoa(int(100*done)))
		c.w.WriteHeader(http.StatusProcessing)
		c.w.Header().Del(wire.ProgressHeader)
	})
}
