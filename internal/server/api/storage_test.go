package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (r *rig) announceMany(c client, feed string, from, to int) {
	for i := from; i < to; i++ {
		r.announce(c, feed, fmt.Sprint("post-", i))
	}
}

func TestAReaderIsToldOfEntriesThatMadeRoom(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	ask[wire.User](r.local, "PATCH /v1/users/ann", `{"quota":{"maxStorage":"3KB"}}`)
	r.addFeed(ann, "news", "")
	r.announce(ann, "news", "first")
	cursor := get[wire.Items](ann, "/v1/items").Next
	r.announce(ann, "news", "second")
	equal(t, get[wire.Items](ann, "/v1/items?after="+string(cursor)).Gap, false)

	r.announceMany(ann, "news", 0, 15)
	page := get[wire.Items](ann, "/v1/items?after="+string(cursor))
	equal(t, page.Gap, true)
	equal(t, get[wire.Items](ann, "/v1/items?after="+string(page.Next)).Gap, false)
	equal(t, get[wire.User](r.local, "/v1/users/ann").Usage.StorageFull, false)
}

func TestAdminSeesWhosePollsWait(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.addWebhook(ann, "chat", `,"paused":true`)
	r.addFeed(ann, "news", "")
	r.announceMany(ann, "news", 0, 5)
	ask[wire.User](r.local, "PATCH /v1/users/ann", `{"quota":{"maxStorage":"1KB"}}`)
	equal(t, ask[wire.PollResult](ann, "POST /v1/feeds/news/poll", "").Outcome, "held")
	equal(t, get[wire.User](r.local, "/v1/users/ann").Usage.StorageFull, true)
	contains(t, get[wire.Feed](ann, "/v1/feeds/news").HealthDetail, "It cannot be polled: polls wait, because your storage")

	ask[wire.Webhook](ann, "PATCH /v1/webhooks/chat", `{"paused":false}`)
	r.drain()
	equal(t, get[wire.User](r.local, "/v1/users/ann").Usage.StorageFull, false)
	r.announce(ann, "news", "more")
}

func TestPausedWebhooksHideNoThrottledOne(t *testing.T) {
	r := setup(t)
	for i := range 30 {
		r.addWebhook(r.local, fmt.Sprint("paused-", i), `,"paused":true`)
	}
	r.addWebhook(r.local, "throttled", "")
	r.site.answer("/hooks/throttled", http.StatusTooManyRequests)
	r.addFeed(r.local, "news", "")
	r.announce(r.local, "news", "first")
	equal(t, get[wire.Status](r.local, "/v1/status").DelayedWebhooks[0].Name, "throttled")
}

func TestRevokingTheLastFullKeyWarnsToo(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	ask[wire.AddedKey](ann, "POST /v1/keys", `{"scope":"items"}`)
	contains(t, r.local.refused(wire.CodeNotFound, "DELETE /v1/keys/"+ann.key, "").Message, "--user")
	contains(t, ann.send("DELETE /v1/keys/"+ann.key, nil).header.Get(wire.WarningHeader), "last key that can change anything")
}
