package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestWaitingEntriesAndTheirDigestAreShown(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	added := r.addWebhook(r.keyed, "team", `,"digest":"0 0 29 2 *","limit":"10/1h","hours":"00:00-24:00"`)
	equal(t, added.Hours, []string{"00:00-24:00"})
	r.announce(r.keyed, "news", "Tides", "Winds")
	r.drain()
	explained := func() string {
		return get[wire.Explanation](r.keyed, "/v1/feeds/news/explain").Entries[0].Webhooks[0].Reason
	}
	waiting := list[wire.Delivery](r.keyed, "/v1/deliveries")
	equal(t, pluck(waiting, func(d wire.Delivery) bool { return d.Waiting }), []bool{true, true})
	contains(t, explained(), "it waits for the webhook's digest until")
	shown := get[wire.Webhook](r.keyed, "/v1/webhooks/team")
	equal(t, []any{shown.Health, shown.Deliveries.Waiting}, []any{wire.HealthNew, int64(2)})

	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/team", `{"digest":"off"}`).Limit, "10/1h")
	r.drain()
	digest := get[wire.DeliveryDetail](r.keyed, "/v1/deliveries/"+waiting[1].ID)
	equal(t, []any{digest.Digest, digest.Status, len(digest.Entries)}, []any{true, wire.StatusSuccess, 2})
	contains(t, string(digest.Payload), `"type":"digest"`)
	contains(t, explained(), "in a digest of 2 entries, delivered")
	contains(t, r.keyed.refused(wire.CodeNotFound, "GET /v1/deliveries/"+waiting[0].ID, "").Message, "part of the digest "+digest.ID)
}

func TestBadTimingIsRefusedWithAnExample(t *testing.T) {
	r := setup(t)
	r.addWebhook(r.keyed, "team", "")
	for body, want := range map[string][2]string{
		`{"hours":"08:00-08:00"}`:          {"hours", "never comes"},
		`{"hours":["08:00-18:00 Oslo"]}`:   {"hours", "Europe/Oslo"},
		`{"limit":"10"}`:                   {"limit", "10/1h"},
		`{"digest":"CRON_TZ=Mars @daily"}`: {"digest", "CRON_TZ=Europe/Oslo"},
		`{"dedupeBy":["link","headline"]}`: {"dedupeBy[1]", "[link, title]"},
	} {
		refusal := r.keyed.refused(wire.CodeInvalid, "PATCH /v1/webhooks/team", "%s", body)
		equal(t, refusal.Field, want[0])
		contains(t, refusal.Message, want[1])
	}
}

func TestAURLIsSharedOnlyWithANameAndOtherSettings(t *testing.T) {
	r := setup(t)
	url := r.addWebhook(r.keyed, "now", "").URL
	r.keyed.refused(wire.CodeConflict, "POST /v1/webhooks", `{"url":%q,"digest":"1h"}`, url)
	r.keyed.refused(wire.CodeConflict, "POST /v1/webhooks", `{"url":%q,"name":"twin"}`, url)
	ask[any](r.keyed, "POST /v1/webhooks", `{"url":%q,"name":"hourly","digest":"1h"}`, url)
}

func TestOnlyOneOfConcurrentNamelessWebhooksGetsAURL(t *testing.T) {
	r := setup(t)
	url := r.addWebhook(r.keyed, "first", "").URL + "-shared"
	var requests sync.WaitGroup
	statuses := make([]int, 8)
	for i := range statuses {
		requests.Go(func() {
			body := fmt.Sprintf(`{"url":%q,"limit":"%d/1h"}`, url, i+1)
			statuses[i] = r.keyed.send("POST /v1/webhooks", strings.NewReader(body)).status
		})
	}
	requests.Wait()
	seen := map[int]int{}
	for _, status := range statuses {
		seen[status]++
	}
	equal(t, seen, map[int]int{http.StatusCreated: 1, http.StatusConflict: 7})
}

func TestADedupeOfOverAYearBringsAWarning(t *testing.T) {
	r := setup(t)
	added := r.addWebhook(r.keyed, "team", `,"dedupe":"365d"`)
	equal(t, added.Warnings, []string{})
	edited := ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/team", `{"dedupe":"36500d"}`)
	contains(t, strings.Join(edited.Warnings, " "), "365d at most")
}

func TestANewFormatSaysWhatItDrops(t *testing.T) {
	r := setup(t)
	r.addWebhook(r.keyed, "team", `,"format":"slack","text":"{{.Title}}","mentions":[{"match":"outage","mention":"here"}]`)
	edited := ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/team", `{"format":"mattermost"}`)
	equal(t, edited.Warnings, []string{"Its text and mentions belonged to the format slack, and went with it."})
}

func TestExplainBlamesAnOutageAndNotTheLimit(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	added := r.addWebhook(r.keyed, "team", `,"limit":"100/1h"`)
	r.site.answer(must(url.Parse(must(r.Store.Webhook(added.ID)).URL)).Path, http.StatusBadGateway)
	r.announce(r.keyed, "news", "a", "b", "c", "d", "e")
	r.drain()
	r.announce(r.keyed, "news", "Tides")
	r.drain()
	contains(t, get[wire.Explanation](r.keyed, "/v1/feeds/news/explain").Entries[0].Webhooks[0].Reason, "the receiver is down")
}

func TestADigestIsCancelledOnlyKnowingly(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "team", `,"digest":"0 0 29 2 *","limit":"10/1h"`)
	r.announce(r.keyed, "news", "Tides", "Winds")
	waiting := list[wire.Delivery](r.keyed, "/v1/deliveries")
	equal(t, waiting[0].Wait.Settings, []string{"digest"})
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/team").Wait.Until, waiting[0].NextAttemptAt)

	r.site.answer("/hooks/team", http.StatusBadGateway)
	ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/team", `{"digest":"off"}`)
	r.drain()
	digest, cancel := waiting[1].ID, "POST /v1/deliveries/"+waiting[1].ID+"/cancel?maxEntries="
	equal(t, r.keyed.refused(wire.CodeNotFound, "POST /v1/deliveries/"+waiting[0].ID+"/cancel", "").Digest, digest)
	equal(t, r.keyed.refused(wire.CodeChanged, cancel+"1", "").Digest, digest)
	equal(t, r.keyed.refused(wire.CodeInvalid, cancel+"few", "").Field, "maxEntries")
	equal(t, ask[wire.Delivery](r.keyed, cancel+"2", "").Cancelled, true)
}
