package api

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAUserHasAQuotaOfTheirOwn(t *testing.T) {
	r := setup(t)
	ann, bob := r.user("ann"), r.user("bob")
	ask[any](r.keyed, "PATCH /v1/users/ann", `{"quota":{"maxFeeds":1,"minSchedule":"1h"}}`)
	ask[any](r.keyed, "PATCH /v1/users/ann", `{"quota":{"requestsPerMinute":2}}`)
	ann.refused(wire.CodeQuota, "POST /v1/feeds", `{"url":"%s/feeds/a","schedule":"10m"}`, r.site.url)
	r.addFeed(ann, "a", "")
	r.keyed.as("ann").refused(wire.CodeQuota, "POST /v1/feeds", `{"url":"%s/feeds/b"}`, r.site.url)
	ann.refused(wire.CodeRateLimited, "POST /v1/feeds/a/poll", "")
	r.addFeed(bob, "a", `,"schedule":"10m"`)
	r.addFeed(bob, "b", "")

	user, status := get[wire.User](r.keyed, "/v1/users/ANN"), get[wire.Status](ann, "/v1/status")
	equal(t, *user.Quota, wire.Quota{MaxFeeds: 1, MaxWebhooks: 50, MinSchedule: 3600e9, RequestsPerMinute: 2, MaxStorage: 1e9})
	equal(t, user.Usage, wire.Usage{Feeds: 1, Requests: 2})
	equal(t, status.Quota, user.Quota)
	equal(t, status.Usage, user.Usage)

	for _, wrong := range []string{`{"maxFeeds":0}`, `{"maxWebhooks":-1}`, `{"minSchedule":"0s"}`, `{"maxFeed":3}`, `{"maxFeeds":"3"}`, `3`} {
		r.keyed.refused(wire.CodeInvalid, "PATCH /v1/users/ann", `{"disabled":true,"quota":%s}`, wrong)
	}
	user = ask[wire.User](r.keyed, "PATCH /v1/users/ann", `{"quota":{"maxFeeds":null,"minSchedule":null}}`)
	equal(t, user.OwnQuota, wire.OwnQuota{RequestsPerMinute: 2})
	equal(t, user.Disabled, false)
	equal(t, ask[wire.User](r.keyed, "PATCH /v1/users/ann", `{"quota":null}`).Quota, get[wire.Status](bob, "/v1/status").Quota)
}

func TestRemovingFeedsDoesNotBuyMoreImports(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	ask[any](r.keyed, "PATCH /v1/users/ann", `{"quota":{"maxFeeds":1}}`)
	const file = `<opml><outline text="a" xmlUrl="%s/feeds/a"/></opml>`
	equal(t, ask[wire.ImportResult](ann, "POST /v1/opml", file, r.site.url).Added, 1)
	equal(t, ask[wire.ImportResult](ann, "POST /v1/opml", file, r.site.url).Existing, 1)
	ask[any](ann, "DELETE /v1/feeds/a", "")
	ann.refused(wire.CodeRateLimited, "POST /v1/opml", file, r.site.url)
}

func TestUsersAndWebhooksArePagedOnRequest(t *testing.T) {
	r := setup(t)
	want := []string{"admin", "Ann", "ann b", "anna", "bob"}
	r.addWebhook(r.keyed, "admin", "")
	for i := len(want) - 1; i > 0; i-- {
		ask[any](r.keyed, "POST /v1/users", `{"name":%q}`, want[i])
		ask[any](r.keyed, "POST /v1/webhooks", `{"name":%q,"url":"%s/%d"}`, want[i], r.site.url, i)
	}
	type named struct{ Name string }
	names := func(page wire.List[named]) []string { return pluck(page.Data, func(n named) string { return n.Name }) }
	for _, path := range []string{"/v1/users", "/v1/webhooks"} {
		equal(t, names(get[wire.List[named]](r.keyed, path)), want)
		equal(t, names(get[wire.List[named]](r.keyed, path+"?limit=5000")), want)
		first := get[wire.List[named]](r.keyed, path+"?limit=2")
		equal(t, names(first), want[:2])
		ask[any](r.keyed, "DELETE "+path+"/ann%20b", "")
		last := get[wire.List[named]](r.keyed, path+"?limit=2&after="+string(first.Next))
		equal(t, names(last), want[3:])
		equal(t, last.Next, "")
		r.keyed.refused(wire.CodeInvalid, "GET "+path+"?after=*", "")
	}
}
