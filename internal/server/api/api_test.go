package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestBadBodies(t *testing.T) {
	r := setup(t)
	r.addWebhook(r.keyed, "ci", "")
	for body, want := range map[string][2]string{
		`{"secret":"hunter2"}`:                 {"secret", "never takes a signing secret"},
		`{"user":"ann"}`:                       {"user", "Feedlatch-User"},
		`{"evnets":[]}`:                        {"evnets", "unknown"},
		`{"allow_private":true}`:               {"allow_private", "camelCase"},
		`{"include":[{"match":"a","in":"b"}]}`: {"in", "unknown"},
		`{"include":[1]}`:                      {"include", "a string, or an object"},
		`{"events":"item.created"}`:            {"events", "a list"},
		`{"dedupe":7}`:                         {"dedupe", "30d"},
		`{"retries":["hunter2"]}`:              {"retries", "30d"},
		`{"concurrency":1.5}`:                  {"concurrency", "whole number"},
		`{"url":hunter2}`:                      {"", "not valid JSON at byte 8"},
		`{"url":`:                              {"", "ends too soon"},
		`[]`:                                   {"", "JSON object"},
		`{}{}`:                                 {"", "nothing after it"},
		`{"url":""}`:                           {"url", "needed"},
	} {
		for _, request := range []string{"POST /v1/webhooks", "PATCH /v1/webhooks/ci"} {
			got := r.keyed.refused(wire.CodeInvalid, request, "%s", body)
			if got.Field != want[0] || !strings.Contains(got.Message, want[1]) {
				t.Errorf("%s %s: got %+v; want %q", request, body, got, want)
			}
		}
	}
	equal(t, r.keyed.refused(wire.CodeInvalid, "POST /v1/feeds", `{"tags":"a"}`).Field, "tags")
	equal(t, r.keyed.refused(wire.CodeInvalid, "PATCH /v1/webhooks/ci", `{"contentType":"text/plain"}`).Field, "contentType")
	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", "\ufeff{\"label\":\"from Windows\"}\r\n").Label, "from Windows")
}

func TestBodyLimits(t *testing.T) {
	r := setup(t)
	handler := NewLocal(r.admin, Options{})
	for path, limit := range map[string]int{"/v1/keys": wire.MaxBody, "/v1/opml": wire.MaxOPML} {
		for _, declared := range []int64{int64(limit) + 1, -1} {
			request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(strings.Repeat(" ", limit+1)))
			request.ContentLength = declared
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, request)
			equal(t, reply.Code, http.StatusRequestEntityTooLarge)
			contains(t, reply.Body.String(), `"code":"too_large"`)
		}
	}
	ask[any](r.keyed, "POST /v1/keys", "%s{}", strings.Repeat(" ", wire.MaxBody-2))
	ask[any](r.keyed, "POST /v1/opml", "<opml/>%s", strings.Repeat(" ", wire.MaxBody))
}

func TestUnknownRoutes(t *testing.T) {
	r := setup(t)
	r.anonymous.refused(wire.CodeUnauthorized, "GET /v1/nothing", "")
	r.keyed.refused(wire.CodeNotFound, "GET /v1/nothing", "")
	r.keyed.refused(wire.CodeMethodNotAllowed, "PUT /v1/feeds", "")
	equal(t, r.keyed.send("PUT /v1/feeds", nil).header.Get("Allow"), "GET, POST")
	equal(t, get[wire.Healthy](r.anonymous, "/healthz").Status, "ok")
}

func TestOnlyAdminLearnsWhyItIsUnhealthy(t *testing.T) {
	r := setup(t, func(o *admin.Options) { o.Health = func() error { return errors.New("/var/lib is full") } })
	status := get[wire.Status](r.user("ann"), "/v1/status")
	equal(t, []any{status.Healthy, status.Server == nil, status.Quota.MaxFeeds}, []any{false, true, 1000})
	if shown := r.anonymous.refused(wire.CodeUnavailable, "GET /healthz", "").Message + string(status.Problem); strings.Contains(shown, "/var/lib") {
		t.Errorf("others are told %q", shown)
	}
	contains(t, get[wire.Status](r.keyed, "/v1/status").Problem, "/var/lib is full")
}

func TestARefusedReload(t *testing.T) {
	r := setup(t, func(o *admin.Options) {
		o.Reload = func(context.Context) (wire.ReloadResult, error) {
			return wire.ReloadResult{}, errors.New("line 3: unknown key")
		}
	})
	contains(t, r.keyed.refused(wire.CodeInvalidConfig, "POST /v1/reload", "").Message, "line 3")
	r.Reload = nil
	client{t: t, base: serve(t, NewLocal(admin.New(r.Options), Options{}))}.refused(wire.CodeNotRunning, "POST /v1/reload", "")
}

func TestABackupRestores(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	file, dir := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	equal(t, os.WriteFile(file, r.local.send("GET /v1/backup", nil).body, 0o600), nil)
	must(store.Restore(store.Options{Dir: dir}, file))
	restored := must(store.Open(store.Options{Dir: dir}))
	defer restored.Close()
	equal(t, must(restored.FeedByName(model.AdminID, "news")).Status.Title, "News of news")
}

func TestRepliesOutlastTheServersWriteTimeout(t *testing.T) {
	r := setup(t)
	server := httptest.NewUnstartedServer(NewLocal(r.admin, Options{}))
	server.Config.WriteTimeout = time.Nanosecond
	server.Start()
	defer server.Close()
	c := client{t: t, base: server.URL}
	r.addFeed(c, "news", "")
	for request, body := range map[string]io.Reader{"POST /v1/poll": nil, "GET /v1/backup": nil, "POST /v1/opml": strings.NewReader("<opml/>")} {
		equal(t, c.send(request, body).status, http.StatusOK)
	}
}
