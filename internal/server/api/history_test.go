package api

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func itemTitles(c client, query string) []string {
	c.t.Helper()
	return pluck(list[wire.Item](c, "/v1/items?"+query), func(i wire.Item) string { return i.Shown().Entry.Title })
}

func TestAWrongSelectionIsRefusedWithItsField(t *testing.T) {
	r := setup(t)
	r.addWebhook(r.keyed, "chat", "")
	for query, field := range map[string]string{
		"search=" + url.QueryEscape("/(/"): "search",
		"search=title:":                    "search",
		"search=feed=:x":                   "search",
		"search=feed=none:x":               "search",
		"search=" + url.QueryEscape(`{"version":"newest"}`): "search",
		"search=" + strings.Repeat("x", 1001):               "search",
		"tag=a,b":                                           "tag",
		"since=soon":                                        "since",
		"until=2026-13-01":                                  "until",
		"since=1d&until=2d":                                 "until",
		"after=x":                                           "after",
		"after=-1":                                          "after",
		"after=9223372036854775807":                         "after",
		"limit=1001":                                        "limit",
	} {
		for _, path := range []string{"/v1/items", atomPath, jsonFeedPath} {
			equal(t, r.keyed.refused(wire.CodeInvalid, "GET "+path+"?"+query, "").Field, field)
		}
	}
	equal(t, r.keyed.refused(wire.CodeInvalid, "GET /v1/items?order=up", "").Field, "order")
	equal(t, r.keyed.refused(wire.CodeNotFound, "GET /v1/items?webhook=none", "").Field, "webhook")
	for _, body := range []string{`{}`, `{"since":""}`, `{"since":"soon"}`, `{"since":"2999-01-01"}`} {
		equal(t, r.keyed.refused(wire.CodeInvalid, "POST /v1/webhooks/chat/replay", "%s", body).Field, "since")
	}
	equal(t, r.keyed.refused(wire.CodeInvalid, "POST /v1/webhooks/chat/plan", `{"exclude":["a","/(/"]}`).Field, "exclude[1]")
}

func TestASearchShowsOnlyItsUsersEntries(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	theirs := r.addFeed(r.keyed, "theirs", `,"tags":["t"]`)
	r.addFeed(ann, "hers", `,"tags":["t"]`)
	r.announce(ann, "hers", "own")
	r.announce(r.keyed, "theirs", "other")
	for _, query := range []string{"", "order=newest", "tag=t", "search=/./"} {
		equal(t, itemTitles(ann, query), []string{"own"})
	}
	equal(t, itemTitles(ann, fmt.Sprint("feed=", theirs.ID)), []string{})
}

func TestAnItemSaysWhereAnyVersionOfItWent(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "security", `,"include":["openssl"]`)
	b.addWebhook(b.local, "other", `,"include":["never"]`)
	b.retitle("Awaiting analysis", "OpenSSL", "OpenSSL, revised")

	items := list[wire.Item](b.local, "/v1/items?deliveries=true")
	equal(t, len(items), 1)
	equal(t, pluck(items[0].Deliveries, func(d wire.ItemDelivery) string { return fmt.Sprint(d.Webhook, " ", d.Status, " ", d.AtEdit) }), []string{"security success true"})
	equal(t, list[wire.Item](b.local, "/v1/items")[0].Deliveries, nil)
	equal(t, itemTitles(b.local, "webhook=security"), []string{"OpenSSL"})
}

func TestADryRunKnowsOfDedupe(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "first", "")
	r.addFeed(r.keyed, "second", "")
	r.addWebhook(r.keyed, "chat", `,"dedupe":"7d"`)
	r.announce(r.keyed, "first", "story")
	r.site.publish("second", "story", "other")

	reasons := func(feed string) []string {
		result := ask[wire.TestResult](r.keyed, "POST /v1/webhooks/chat/ping", `{"feed":%q,"dryRun":true}`, feed)
		return pluck(result.Entries, func(e wire.FilterResult) string { return fmt.Sprintf("%s %v %.6s", e.Title, e.Passes, e.Reason) })
	}
	equal(t, reasons("second"), []string{"other true ", "story false dedupe"})
	equal(t, reasons("first"), []string{"story true "})
}

func TestAWebhooksPlanShowsWhatAFallbackWouldLose(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "security", `,"include":["openssl"]`)
	r.addWebhook(r.keyed, "rest", `,"fallback":true`)
	r.addWebhook(r.keyed, "apart", `,"include":["never"]`)
	r.announce(r.keyed, "news", "openssl", "curl", "tides")

	before := get[wire.Webhook](r.keyed, "/v1/webhooks/security").ETag
	plan := ask[wire.Plan](r.keyed, "POST /v1/webhooks/security/plan", `{"include":["openssl","curl"]}`)
	equal(t, pluck(plan.Webhooks, func(w wire.PlannedWebhook) string {
		title := func(e wire.EntryMention) string { return e.Title }
		return fmt.Sprintln(w.Name, w.Before, w.After, pluck(w.Gained, title), pluck(w.Lost, title))
	}), []string{"security 1 2 [curl] []\n", "rest 2 1 [] [curl]\n"})
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/security").ETag, before)
}

func TestAReplayCountsAgainstItsUser(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.addFeed(ann, "news", "")
	r.announce(ann, "news", "one", "two", "three")
	r.addWebhook(ann, "first", "")
	r.addWebhook(ann, "second", "")
	ask[wire.User](r.local, "PATCH /v1/users/ann", `{"quota":{"requestsPerMinute":4}}`)

	equal(t, ask[wire.Replay](ann, "POST /v1/webhooks/first/replay", `{"since":"1d"}`).Count, 3)
	equal(t, ask[wire.Replay](ann, "POST /v1/webhooks/second/replay", `{"since":"1d","dryRun":true}`).Count, 3)
	ann.refused(wire.CodeRateLimited, "POST /v1/webhooks/second/replay", `{"since":"1d"}`)
	r.drain()
	equal(t, []int{len(r.site.got("/hooks/first")), len(r.site.got("/hooks/second"))}, []int{3, 0})
}

func TestOnlyAFeedOutTakesAKeyAsAPassword(t *testing.T) {
	r := setup(t)
	basic := func(password string) client {
		return r.anonymous.with("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("reader:"+password)))
	}
	equal(t, basic(r.keyed.key).send("GET "+atomPath, nil).status, http.StatusOK)
	basic(r.keyed.key).refused(wire.CodeUnauthorized, "GET /v1/feeds", "")
	basic("wrong").refused(wire.CodeUnauthorized, "GET "+jsonFeedPath, "")
	equal(t, r.anonymous.send("GET "+atomPath, nil).header.Get("WWW-Authenticate"), `Basic realm="feedlatch"`)
}

func TestLongWorkTellsItsProgressToAClientThatAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := memnet.NewListener()
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c := &call{Request: r, w: w}
			ctx := c.withProgress()
			for done := range 10 {
				progress.Report(ctx, done, 10)
				time.Sleep(250 * time.Millisecond)
			}
			c.reply(ok, wire.Count{})
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return listener.Dial(ctx) }}
		defer transport.CloseIdleConnections()

		for asked, want := range map[string][]string{"yes": {"102 40", "102 80"}, "": nil} {
			var got []string
			ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(code int, h textproto.MIMEHeader) error {
				got = append(got, fmt.Sprint(code, " ", h.Get(wire.ProgressHeader)))
				return nil
			}})
			req := must(http.NewRequestWithContext(ctx, http.MethodPost, "http://feedlatch/", nil))
			req.Header.Set(wire.ProgressHeader, asked)
			reply, err := transport.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			reply.Body.Close()
			equal(t, reply.StatusCode, http.StatusOK)
			equal(t, got, want)
		}
	})
}
