package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestARepeatedRequestIsDoneOnce(t *testing.T) {
	r := setup(t)
	ann := r.user("ann").with(wire.IdempotencyHeader, "first")
	body := fmt.Sprintf(`{"name":"ci","url":"%s/hooks/ci"}`, r.site.url)
	ann.refused(wire.CodeInvalid, "POST /v1/webhooks", `{}`) // an error does not use up the key

	first, again := ann.send("POST /v1/webhooks", strings.NewReader(body)), ann.send("POST /v1/webhooks", strings.NewReader(body))
	equal(t, []int{first.status, again.status}, []int{http.StatusCreated, http.StatusCreated})
	equal(t, string(again.body), string(first.body))
	equal(t, []string{first.header.Get(wire.ReplayedHeader), again.header.Get(wire.ReplayedHeader)}, []string{"", "true"})
	equal(t, again.header.Get("ETag"), get[wire.Webhook](ann, "/v1/webhooks/ci").ETag)

	ann.refused(wire.CodeKeyReused, "POST /v1/webhooks", `{"url":%q}`, r.site.url)
	ann.refused(wire.CodeKeyReused, "POST /v1/webhooks/ci/ping", "%s", body)
	r.withKey(r.local.as("ann")).with(wire.IdempotencyHeader, "first").refused(wire.CodeKeyReused, "POST /v1/webhooks", "%s", body)
	equal(t, r.addWebhook(r.user("bob").with(wire.IdempotencyHeader, "first"), "ci", "").Name, "ci")
	for _, wrong := range []string{"", strings.Repeat("k", 256)} {
		ann.with(wire.IdempotencyHeader, wrong).refused(wire.CodeInvalid, "POST /v1/keys", "")
	}
}

func TestConcurrentRepeatsRotateOnce(t *testing.T) {
	r := setup(t)
	added := r.addWebhook(r.keyed, "ci", "")
	secrets := make([]string, 8)
	var clients sync.WaitGroup
	for i := range secrets {
		clients.Go(func() {
			secrets[i] = ask[wire.AddedWebhook](r.keyed.with(wire.IdempotencyHeader, "k"), "POST /v1/webhooks/ci/rotate-secret", "").Secret
		})
	}
	clients.Wait()
	stored := must(r.Store.Webhook(added.ID))
	equal(t, stored.OldSecret, added.Secret)
	for _, got := range secrets {
		equal(t, got, stored.Secret)
	}
}

func TestAStoredReplyIsEncrypted(t *testing.T) {
	r := setup(t)
	for _, c := range []client{r.keyed.with(wire.IdempotencyHeader, "over-the-network"), r.local.with(wire.IdempotencyHeader, "on-the-socket")} {
		key := ask[wire.AddedKey](c, "POST /v1/keys", "").Secret
		equal(t, ask[wire.AddedKey](c, "POST /v1/keys", "").Secret, key)
		backup := r.local.send("GET /v1/backup", nil).body
		for _, hidden := range []string{key, c.header[1], `"status":201`} {
			if bytes.Contains(backup, []byte(hidden)) {
				t.Errorf("the database holds %s", hidden)
			}
		}
	}
}

func TestARequestOutlivesAClientThatTimedOut(t *testing.T) {
	r := setup(t)
	ctx, hangUp := context.WithCancel(t.Context())
	gone := make(chan struct{})
	slow := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		hangUp()
		<-gone
		r.site.ServeHTTP(w, req)
	}))
	body := fmt.Sprintf(`{"url":"%s/feeds/a"}`, slow)
	req := must(http.NewRequestWithContext(ctx, http.MethodPost, r.local.base+"/v1/feeds", strings.NewReader(body)))
	req.Header.Set(wire.IdempotencyHeader, "k")
	if reply, err := http.DefaultClient.Do(req); err == nil {
		reply.Body.Close()
		t.Error("the client got a reply")
	}
	close(gone)
	again := r.local.with(wire.IdempotencyHeader, "k").send("POST /v1/feeds", strings.NewReader(body))
	equal(t, again.status, http.StatusCreated)
	equal(t, again.header.Get(wire.ReplayedHeader), "true")
}
