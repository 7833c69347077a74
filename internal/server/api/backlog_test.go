package api

import (
	"context"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestALateBacklogShowsInItsOwnersHealth(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.addWebhook(ann, "other", "")
	r.addFeed(r.keyed, "a", "")
	r.addWebhook(r.keyed, "picky", `,"exclude":[{"match":"post"}]`)
	feed := must(r.Store.FeedByName(model.AdminID, "a"))
	post := model.Event{Type: model.ItemCreated, CreatedAt: time.Now().Add(-time.Minute), Entry: model.Entry{Title: "post"}}
	poll := model.Poll{FeedID: feed.ID, Status: feed.Status, FromRevision: feed.Status.Revision, Events: []model.Event{post}}
	if err := r.Store.RecordPoll(poll); err != nil {
		t.Fatal(err)
	}
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/picky").Health, wire.HealthDelayed)
	equal(t, len(get[wire.Status](r.keyed, "/v1/status").DelayedWebhooks), 1)
	equal(t, get[wire.Webhook](ann, "/v1/webhooks/other").Health, wire.HealthNew)

	r.drain()
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/picky").Health, wire.HealthNew)
}

func TestExplainTriesNoFilterOnceItsTimeIsUp(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "a", "")
	r.addWebhook(r.keyed, "picky", `,"exclude":[{"match":"post"}]`)
	r.site.publish("a", "post")
	ask[any](r.keyed, "POST /v1/feeds/a/poll", "")
	reason := func(ctx context.Context) string {
		return must(r.admin.Explain(ctx, admin.Local(), "a", wire.ExplainQuery{Search: "post"})).Entries[0].Webhooks[0].Reason
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	contains(t, reason(ended), "waits for costly filters")
	r.drain()
	contains(t, reason(ended), "take too long")
	contains(t, reason(t.Context()), "exclude rule")
}
