package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

type logBuffer struct {
	mu    sync.Mutex
	lines []string
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, line, _ := strings.Cut(strings.TrimSpace(string(p)), " msg=")
	b.lines = append(b.lines, line)
	return len(p), nil
}

// String returns what was logged since it was last called.
func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := strings.Join(b.lines, "\n")
	b.lines = nil
	return text
}

func setupAudit(t *testing.T) (*rig, *logBuffer) {
	log := new(logBuffer)
	return setup(t, func(o *admin.Options) { o.AuditLog = slog.New(slog.NewTextHandler(log, nil)) }), log
}

func TestEveryChangeIsOneLine(t *testing.T) {
	r, log := setupAudit(t)
	reader, requests := r.withScope(r.local, wire.ScopeRead), r.everyRequest()
	for _, q := range requests {
		_ = log.String()
		r.anonymous.send(q.line, strings.NewReader(q.body))
		reader.send(q.line, strings.NewReader(q.body))
		r.keyed.send(q.line, strings.NewReader(`{"unknown":1}`))
		equal(t, log.String(), "")

		for range 2 { // A POST is replayed, and a DELETE finds nothing.
			r.keyed.with(wire.IdempotencyHeader, q.id).send(q.line, strings.NewReader(q.body))
			if q.method == http.MethodPatch {
				break
			}
		}
		got := log.String()
		if q.method == http.MethodGet || slices.Contains([]string{"previewFeed", "plan", "planWebhook"}, q.id) {
			equal(t, got, "")
			continue
		}
		contains(t, got, "audit by=admin key="+r.keyed.key[:12]+" key_id=1 as=admin via=api action="+q.id)
		equal(t, strings.Contains(got, " object="), strings.Contains(q.path, "{") || strings.HasPrefix(q.id, "add") && q.id != "addSignInLink")
		for _, unwanted := range []string{"\n", " id=0", secret, "whsec_", "link=", r.keyed.key} {
			if strings.Contains(got, unwanted) {
				t.Errorf("%s logs %q in %s", q.line, unwanted, got)
			}
		}
	}
}

func TestWhatALineSays(t *testing.T) {
	r, log := setupAudit(t)
	own := r.user("ann")
	r.site.publish("news", "one")
	r.addFeed(own, "news", "")
	r.addWebhook(own, "ci", "")
	ann := r.keyed.as("ann")
	byAdmin := "audit by=admin key=" + r.keyed.key[:12] + " key_id=1 as=ann via=api action="
	for _, step := range []struct {
		client              client
		request, body, want string
	}{
		{ann, "POST /v1/webhooks/ci/ping", `{"dryRun":true}`, ""},
		{ann, "POST /v1/webhooks/ci/replay", `{"since":"1d","dryRun":true}`, ""},
		{ann, "POST /v1/webhooks/ci/replay", `{"since":"1d"}`, byAdmin + "replayWebhook object=webhook id=1 name=ci count=0"},
		{
			ann, "PATCH /v1/feeds/news", `{"name":"a\" by=bob","username":"me","password":"hunter2","paused":true}`,
			byAdmin + "updateFeed object=feed id=1 name=news fields=name,password,paused:true,username",
		},
		{ann, "DELETE /v1/feeds/1", "", byAdmin + `removeFeed object=feed id=1 name="a\" by=bob"`},
		{
			own, "DELETE /v1/keys/" + own.key, "",
			fmt.Sprintf(`audit by=ann key=%s key_id=2 as=ann via=api action=revokeKey object=key id=2 name="" prefix=%[1]s scope=full`, own.key[:12]),
		},
		{r.local, "PATCH /v1/users/ann", `{"disabled":true}`, "audit by=admin as=admin via=local action=updateUser object=user id=2 name=ann fields=disabled:true"},
	} {
		_ = log.String()
		ask[any](step.client, step.request, "%s", step.body)
		equal(t, log.String(), step.want)
	}
}

func TestHangingUpHidesNoChange(t *testing.T) {
	r, log := setupAudit(t)
	ctx, hangUp := context.WithCancel(t.Context())
	publisher := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if must(r.Store.CountFeeds(1)).Total > 0 { // This is the first poll of a feed that is stored by now.
			hangUp()
			<-req.Context().Done()
		}
		fmt.Fprint(w, `<rss version="2.0"><channel><title>News</title></channel></rss>`)
	}))
	_ = log.String()
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/feeds", strings.NewReader(fmt.Sprintf(`{"url":%q}`, publisher)))
	NewLocal(r.admin, Options{}).ServeHTTP(httptest.NewRecorder(), req)
	equal(t, len(feedNames(r.local, "")), 1)
	contains(t, log.String(), "action=addFeed")
}
