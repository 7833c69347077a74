package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A routeRequest is a request that admin can make of a route.
type routeRequest struct {
	route
	line, body string
}

// everyRequest gives admin one of each kind of object, and returns a request for
// each route, with those that remove something last.
func (r *rig) everyRequest() (requests []routeRequest) {
	r.user("bob")
	r.site.publish("classified", "first")
	feed := r.addFeed(r.keyed, "classified", `,"password":"hunter2","username":"me","headers":{"X-Key":"hunter2"}`)
	webhook := r.addWebhook(r.keyed, "classified", `,"headers":{"X-Key":"hunter2"},"retries":[],"include":[{"match":"classified","feed":"classified"}]`)
	r.site.answer("/hooks/classified", http.StatusBadRequest)
	r.announce(r.keyed, "classified", "classified-post")
	key := ask[wire.AddedKey](r.keyed, "POST /v1/keys", `{"name":"classified"}`)
	fill := strings.NewReplacer("{feed}", fmt.Sprint(feed.ID), "{webhook}", fmt.Sprint(webhook.ID), "{user}", "bob",
		"{id}", list[wire.Delivery](r.keyed, "/v1/deliveries")[0].ID, "{key}", fmt.Sprint(key.ID))
	bodies := map[string]string{
		"addFeed":       fmt.Sprintf(`{"url":"%s/feeds/more","tags":["a"]}`, r.site.url),
		"previewFeed":   fmt.Sprintf(`{"url":"%s/feeds/more"}`, r.site.url),
		"addWebhook":    fmt.Sprintf(`{"url":"%s/hooks/more","events":["item.created"],"exclude":["a"],"dedupe":"7d"}`, r.site.url),
		"updateFeed":    `{"schedule":null}`,
		"importFeeds":   `<opml><outline type="rss"/></opml>`,
		"replayWebhook": `{"since":"7d"}`,
		"plan":          `{"file":"feeds: []"}`,
		"addUser":       `{"name":"cat"}`,
	}

	routes := new(server).routes()
	removesLast := func(r route) int { return strings.Count(r.method, http.MethodDelete) }
	slices.SortStableFunc(routes, func(a, b route) int { return cmp.Compare(removesLast(a), removesLast(b)) })
	for _, route := range routes {
		request, body := route.method+" "+fill.Replace(route.path), bodies[route.id]
		if route.id == "explainEntry" {
			request += "?search=classified"
		}
		if slices.Contains(route.query, force) {
			request += "?force=true"
		}
		requests = append(requests, routeRequest{route, request, body})
	}
	return requests
}

// TestEveryRoute calls each route on admin's objects with no key, as another
// user, and last as admin.
func TestEveryRoute(t *testing.T) {
	r := setup(t)
	other := r.user("ann")
	adminOnly := []string{"addUser", "listUsers", "getUser", "updateUser", "removeUser", "reload", "plan", "backup", "getMetrics"}
	for _, q := range r.everyRequest() {
		route, request, body := q.route, q.line, q.body
		if route.in.shape != nil && body != "" {
			err := theContract().validate([]byte(body), "paths", route.path, strings.ToLower(route.method), "requestBody", "content", jsonType, "schema")
			if err != nil {
				t.Errorf("%s: %v", request, err)
			}
		}
		if route.path != healthPath {
			r.anonymous.refused(wire.CodeUnauthorized, request, "%s", body)
			r.anonymous.as("ann").refused(wire.CodeUnauthorized, request, "%s", body)
			other.as("admin").refused(wire.CodeForbidden, request, "%s", body)
		}
		switch {
		case slices.Contains(adminOnly, route.id):
			other.refused(wire.CodeForbidden, request, "%s", body)
			r.local.as("ann").refused(wire.CodeForbidden, request, "%s", body)
		case strings.Contains(route.path, "{"):
			other.refused(wire.CodeNotFound, request, "%s", body)
		default:
			if got := other.send(request, strings.NewReader(body)); got.status != route.status || strings.Contains(string(got.body), "classified") {
				t.Errorf("%s as another user: %d %s", request, got.status, got.body)
			}
		}
		owner := r.keyed
		if route.id == "backup" {
			owner.refused(wire.CodeForbidden, request, "")
			owner = r.local
		}
		if got := owner.send(request, strings.NewReader(body)); got.status != route.status {
			t.Errorf("%s as its owner: %d %s", request, got.status, got.body)
		}
	}
}

func TestUsersAreApart(t *testing.T) {
	r := setup(t)
	ann, bob := r.user("ann"), r.user("bob")
	feed := r.addFeed(ann, "news", "")
	r.addFeed(bob, "news", "")
	r.addWebhook(ann, "ann", "")
	r.addWebhook(bob, "bob", "")
	r.announce(ann, "news", "one")
	equal(t, len(r.site.got("/hooks/ann")), 1)
	equal(t, len(r.site.got("/hooks/bob")), 0)

	equal(t, titles(bob, fmt.Sprint("/v1/deliveries?feed=", feed.ID)), []string{})
	equal(t, titles(r.keyed, "/v1/deliveries"), []string{})
	equal(t, titles(r.keyed.as("ANN"), "/v1/deliveries"), []string{"one"})
	bob.refused(wire.CodeNotFound, "GET /v1/deliveries?webhook=ann", "")
	bob.refused(wire.CodeNotFound, "GET /v1/webhooks/bob/events/"+list[wire.Delivery](ann, "/v1/deliveries")[0].ID, "")
	bob.refused(wire.CodeInvalid, "PATCH /v1/webhooks/bob", `{"feeds":[%d]}`, feed.ID)
	bob.refused(wire.CodeInvalid, "PATCH /v1/webhooks/bob", `{"include":[{"match":"a","feed":%d}]}`, feed.ID)
	bob.refused(wire.CodeNotFound, "POST /v1/webhooks/bob/ping", `{"feed":%d}`, feed.ID)
	r.keyed.as("nobody").refused(wire.CodeNotFound, "GET /v1/feeds", "")
}

func TestDisableAndRemoveUser(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.local.refused(wire.CodeConflict, "POST /v1/users", `{"name":" Ann"}`)
	r.local.refused(wire.CodeInvalid, "POST /v1/users", `{}`)
	r.local.refused(wire.CodeForbidden, "DELETE /v1/users/admin", "")
	r.addFeed(ann, "news", "")
	r.addWebhook(ann, "ci", `,"paused":true`)
	r.announce(ann, "news", "one")

	user := ask[wire.User](r.local, "PATCH /v1/users/ann", `{"disabled":true}`)
	equal(t, []int{user.Feeds, user.Webhooks, user.Keys}, []int{1, 1, 1})
	contains(t, ann.refused(wire.CodeUnauthorized, "GET /v1/feeds", "").Message, "disabled")
	equal(t, get[wire.Feed](r.local.as("ann"), "/v1/feeds/news").Health, wire.HealthPaused)
	ask[wire.User](r.local, "PATCH /v1/users/ann", `{"disabled":false}`)
	equal(t, get[wire.Status](ann, "/v1/status").User, "ann")

	equal(t, r.local.refused(wire.CodePending, "DELETE /v1/users/ann", "").Pending, 1)
	ask[any](r.local, "DELETE /v1/users/ann?force=true", "")
	ann.refused(wire.CodeUnauthorized, "GET /v1/feeds", "")
	server := get[wire.Status](r.local, "/v1/status").Server
	equal(t, []int{server.Users, server.Feeds, int(server.Pending)}, []int{1, 0, 0})
}

func TestKeys(t *testing.T) {
	r := setup(t)
	first := ask[wire.AddedKey](r.keyed, "POST /v1/keys", `{"name":"ci"}`)
	second := ask[wire.AddedKey](r.keyed, "POST /v1/keys", `{"name":"ci"}`)
	for _, request := range []string{"GET /v1/keys", "GET /v1/backup"} {
		if strings.Contains(string(r.local.send(request, nil).body), first.Secret) {
			t.Errorf("%s holds a key", request)
		}
	}
	r.keyed.refused(wire.CodeConflict, "DELETE /v1/keys/ci", "")
	ask[any](r.keyed, "DELETE /v1/keys/"+first.Prefix, "")
	c := r.anonymous
	c.key = first.Secret
	c.refused(wire.CodeUnauthorized, "GET /v1/keys", "")
	c.key = second.Secret
	ask[any](c, "DELETE /v1/keys/CI", "")
	c.refused(wire.CodeUnauthorized, "GET /v1/keys", "")
}

func TestFailedLoginsDoNotLockOutAValidKey(t *testing.T) {
	r := setup(t)
	wrong := r.anonymous
	wrong.key = "flk_wrong"
	equal(t, wrong.send("GET /v1/status", nil).header.Get("WWW-Authenticate"), `Bearer realm="feedlatch"`)
	var last response
	for i := 0; i < 100 && last.status != http.StatusTooManyRequests; i++ {
		last = wrong.send("GET /v1/status", nil)
	}
	if last.status != http.StatusTooManyRequests || last.header.Get("Retry-After") == "" {
		t.Errorf("after 100 wrong keys: %d %v", last.status, last.header)
	}
	equal(t, get[wire.Status](r.keyed, "/v1/status").User, "admin")
}

func TestQuotas(t *testing.T) {
	r := setup(t, func(o *admin.Options) { o.Settings.Quota = wire.Quota{MaxFeeds: 2, MaxWebhooks: 1} })
	ann := r.user("ann")
	r.addFeed(ann, "a", `,"schedule":"1m"`)
	equal(t, ann.refused(wire.CodeQuota, "PATCH /v1/feeds/a", `{"schedule":"59s"}`).Field, "schedule")
	imported := ask[wire.ImportResult](ann, "POST /v1/opml", `<opml><outline xmlUrl="%s/b"/><outline xmlUrl="%[1]s/c"/></opml>`, r.site.url)
	equal(t, []int{imported.Added, imported.Existing, len(imported.Problems)}, []int{1, 0, 1})
	r.addWebhook(ann, "a", "")
	for _, c := range []client{ann, r.local.as("ann")} {
		contains(t, c.refused(wire.CodeQuota, "POST /v1/feeds", `{"url":"%s/feeds/d"}`, r.site.url).Message, "2 feeds")
		contains(t, c.refused(wire.CodeQuota, "POST /v1/webhooks", `{"url":"%s/hooks/b"}`, r.site.url).Message, "1 webhook")
	}
	for _, name := range []string{"a", "b", "c"} {
		r.addFeed(r.keyed, name, `,"schedule":"1s"`)
		r.addWebhook(r.keyed, name, "")
	}

	r.Settings.Quota = wire.Quota{RequestsPerMinute: 1, MinSchedule: wire.Duration(1e12)}
	r.admin.Configure(r.Settings)
	ask[wire.Feed](ann, "PATCH /v1/feeds/a", `{"tags":["its schedule was allowed once"]}`)
	ask[wire.TestResult](ann, "POST /v1/webhooks/a/ping", "")
	for _, request := range []string{"POST /v1/webhooks/a/ping", "POST /v1/feeds/a/poll", "POST /v1/poll"} {
		if ann.refused(wire.CodeRateLimited, request, "").RetryAfter < 1 {
			t.Errorf("%s does not say how long to wait", request)
		}
		ask[any](r.keyed, request, "")
	}
	ann.refused(wire.CodeRateLimited, "POST /v1/preview", `{"url":"%s/feeds/a"}`, r.site.url)
}

func TestOnlyAdminReachesPrivateAddresses(t *testing.T) {
	r := setup(t, func(o *admin.Options) { o.Settings.Rules = netguard.Rules{} })
	ann := r.user("ann")
	for _, request := range []string{"POST /v1/feeds", "POST /v1/preview", "POST /v1/webhooks"} {
		contains(t, r.keyed.refused(wire.CodeBlockedAddress, request, `{"url":"%s/feeds/a"}`, r.site.url).Message, "allow_private")
		equal(t, ann.refused(wire.CodeForbidden, request, `{"url":"%s/feeds/a","allowPrivate":true}`, r.site.url).Field, "allowPrivate")
	}
	ann.refused(wire.CodeForbidden, "POST /v1/opml?allowPrivate=true", "<opml/>")
	r.keyed.refused(wire.CodeBlockedAddress, "POST /v1/feeds", `{"url":"%s/feeds/a","force":true}`, r.site.url)

	r.Settings.Rules.AdminNetworks = loopback
	r.admin.Configure(r.Settings)
	contains(t, ann.refused(wire.CodeBlockedAddress, "POST /v1/webhooks", `{"url":%q}`, r.site.url).Message, "users.allow_networks")
	equal(t, len(r.site.got("/")), 0)

	r.Settings.Rules.AdminNetworks = nil
	r.admin.Configure(r.Settings)
	r.addFeed(r.keyed, "a", `,"allowPrivate":true`)
	r.addWebhook(r.keyed, "a", `,"allowPrivate":true`)
	r.keyed.refused(wire.CodeBlockedAddress, "PATCH /v1/feeds/a", `{"allowPrivate":false}`)
	r.keyed.refused(wire.CodeBlockedAddress, "PATCH /v1/webhooks/a", `{"allowPrivate":false}`)
}

func TestOnlyAdminUsesTemplates(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	ann.refused(wire.CodeForbidden, "POST /v1/webhooks", `{"url":%q,"template":"hello"}`, r.site.url)
	r.addWebhook(ann, "a", "")
	ann.refused(wire.CodeForbidden, "PATCH /v1/webhooks/a", `{"format":"Template","template":"hello"}`)

	equal(t, r.addWebhook(r.keyed, "a", `,"template":"hello","contentType":"text/plain"`).Format, "template")
	id := ask[wire.TestResult](r.keyed, "POST /v1/webhooks/a/ping", "").ID
	equal(t, get[wire.DeliveryDetail](r.keyed, "/v1/deliveries/"+string(id)).PayloadText(), "hello")
	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/a", `{"format":"item"}`).Template, "")
}
