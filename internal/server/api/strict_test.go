package api

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAKeyForAnUnclearUserIsRefused(t *testing.T) {
	r := setup(t)
	r.user("acme")
	for _, c := range []client{r.local, r.keyed} {
		for _, user := range []string{"", " ", "\u00a0"} {
			contains(t, c.with(wire.UserHeader, user).refused(wire.CodeInvalid, "POST /v1/keys", "").Message, "is empty")
		}
		contains(t, c.as("admin").with(wire.UserHeader, "acme").refused(wire.CodeInvalid, "POST /v1/keys", "").Message, "give it once")
		contains(t, c.refused(wire.CodeInvalid, "POST /v1/keys?user=acme", "").Message, "Feedlatch-User: NAME")
		c.with(wire.IdempotencyHeader, "0123456789abcdef").refused(wire.CodeInvalid, "POST /v1/keys?user=acme", "")
	}
	equal(t, len(list[wire.Key](r.local, "/v1/keys")), 1)
}

func TestEveryRouteRefusesAnUnknownParameter(t *testing.T) {
	r := setup(t)
	for _, route := range (&server{admin: r.admin}).routes() {
		if route.path != healthPath {
			request := route.method + " " + pathParameter.ReplaceAllString(route.path, "x") + "?colour=red"
			equal(t, r.local.refused(wire.CodeInvalid, request, "").Field, "colour")
		}
	}
	get[wire.Healthy](r.anonymous, "/healthz?probe=1")
}

func TestNothingWidensASelectionUnnoticed(t *testing.T) {
	r := setup(t)
	r.addFeed(r.local, "blog", "")
	r.addWebhook(r.local, "ci", "")
	for _, c := range []struct{ request, body, want string }{
		{"GET /v1/items?status=failed", "", "this route takes search, feed, tag"},
		{"GET /v1/feeds?tags=go", "", `did you mean "tag"?`},
		{"POST /v1/deliveries/evt_1_1/retry?unless_delivered=true", "", `did you mean "unlessDelivered"?`},
		{"DELETE /v1/feeds/blog?If-Match=x", "", "this route takes none"},
		{"GET /v1/webhooks/ci/events?webhook=other", "", "is unknown"},
		{"GET /v1/deliveries?feed=", "", "feed is empty"},
		{"GET /v1/deliveries?since=%20", "", "since is empty"},
		{"GET /v1/feeds?failing", "", "true or false"},
		{"GET /v1/feeds?tag=a&tag=b", "", "give it once"},
		{"GET /v1/feeds?tag=a;b", "", "malformed"},
		{"GET /v1/feeds?search=100%", "", "malformed"},
		{"POST /v1/webhooks/ci/cancel-pending?feed=blog", "", "this route takes none"},
		{"POST /v1/webhooks/ci/cancel-pending", `{"feed":""}`, "feed is empty"},
		{"POST /v1/webhooks/ci/retry-failed", `{"since":""}`, "since is empty"},
		{"POST /v1/webhooks/ci/dismiss-failed", `{"feed":"blog"}`, "is unknown"},
	} {
		contains(t, r.local.refused(wire.CodeInvalid, c.request, "%s", c.body).Message, c.want)
	}
	r.local.with("If-Match", "").refused(wire.CodeInvalid, "DELETE /v1/feeds/blog", "")
	equal(t, feedNames(r.local, "?search=&after="), []string{"blog"})
}
