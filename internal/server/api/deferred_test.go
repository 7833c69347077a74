package api

import (
	"context"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// deferPost gives admin a post that fan-out has set aside, as it does for costly filters.
func (r *rig) deferPost() {
	r.addFeed(r.keyed, "a", "")
	r.addWebhook(r.keyed, "picky", `,"exclude":[{"match":"post"}]`)
	r.site.publish("a", "post")
	ask[any](r.keyed, "POST /v1/feeds/a/poll", "")
	event := must(r.Store.Backlog(1)).Events[0]
	if err := r.Store.SaveRouting(0, event.Number, model.Routing{Deferred: []*model.Event{&event}}); err != nil {
		r.t.Fatal(err)
	}
}

func TestDeferredEntriesShowInTheirOwnersHealth(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.addWebhook(ann, "other", "")
	r.deferPost()
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/picky").Health, wire.HealthDelayed)
	equal(t, len(get[wire.Status](r.keyed, "/v1/status").DelayedWebhooks), 1)
	equal(t, get[wire.Webhook](ann, "/v1/webhooks/other").Health, wire.HealthNew)

	r.drain()
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/picky").Health, wire.HealthNew)
}

func TestExplainTriesNoFilterOnceItsTimeIsUp(t *testing.T) {
	r := setup(t)
	r.deferPost()
	reason := func(ctx context.Context) string {
		return must(r.admin.Explain(ctx, admin.Local(), "a", "post", 1)).Entries[0].Webhooks[0].Reason
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	contains(t, reason(ended), "waits for costly filters")
	r.drain()
	contains(t, reason(ended), "take too long")
	contains(t, reason(t.Context()), "exclude rule")
}
