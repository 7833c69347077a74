package console

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

type auditLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *auditLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// take returns what was logged since it was last called.
func (l *auditLog) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.text.Reset()
	return l.text.String()
}

func TestEveryPostIsOneLineOfTheAudit(t *testing.T) {
	operations := string(must(os.ReadFile("../../../docs/openapi.json")))
	for pattern, rt := range routes {
		if !strings.HasPrefix(pattern, "POST ") || pattern == "POST /sign-out" || pattern == "POST /webhooks/preview" {
			continue
		}
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(operations, fmt.Sprintf(`"operationId": %q`, rt.action)) {
				t.Fatalf("the API has no operation %q", rt.action)
			}
			s, c := newSite(t), admin.Local()
			_, key := s.user("admin")
			ada, revocable := s.user("ada")
			as := "ada"
			if !strings.Contains(pattern, "{owner}") {
				as, revocable = "admin", must(s.admin.AddKey(c, wire.KeyInput{}))
			}
			s.follow(c)
			ping := must(s.admin.TestWebhook(t.Context(), c, "pipeline", wire.Test{}))
			must(s.admin.UpdateWebhook(t.Context(), c, "pipeline", wire.WebhookPatch{Paused: wire.Set(true)})) // so that a retry is not awaited
			path := strings.NewReplacer("POST ", "", "{feed}", "1", "{webhook}", "1", "{delivery}", string(ping.ID),
				"{key}", fmt.Sprint(revocable.ID), "{user}", fmt.Sprint(ada.UserID), "{owner}", fmt.Sprint(ada.UserID)).Replace(pattern)
			v := s.signIn(key)
			s.audit.take()

			if path == "/feeds/import" {
				v.expect(v.upload(`<opml><outline type="rss"/></opml>`), http.StatusOK)
			} else {
				v.expect(v.post(path, "name", "other", "url", s.publisher+"/other.json?token=hunter2", "allowPrivate", "true", "allFeeds", "true",
					"events", "item.created", "add", "true", "warned", "true", "warnedTags", "", "since", "7d"), http.StatusOK)
			}
			line := s.audit.take()
			want := fmt.Sprintf("audit by=admin key=%s key_id=%d as=%s via=console action=%s", key.Prefix, key.ID, as, rt.action)
			hasObject := strings.Contains(pattern, "{") || strings.HasPrefix(rt.action, "add")
			if strings.Count(line, "\n") != 1 || !strings.Contains(line, want) || strings.Contains(line, "hunter2") || strings.Contains(line, " id=0") ||
				strings.Contains(line, " object=") != (hasObject && rt.action != "addSignInLink") {
				t.Errorf("the audit has %q", line)
			}
		})
	}
}

func TestTrialsAndRefusalsAreNotAudited(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.audit.take()
	v.expect(v.post("/feeds/new", "url", s.publisher+"/other.json", "allowPrivate", "true"), http.StatusOK, "Tide tables")
	v.expect(v.post("/webhooks/1", "dryRun", "true"), http.StatusOK)
	v.expect(v.post("/webhooks/1/edit", "try", "true", "allFeeds", "true", "events", "item.created"), http.StatusOK)
	v.expect(v.get("/webhooks/1/replay"), http.StatusOK)
	v.expect(v.post("/webhooks/new", "url", "nonsense"), http.StatusBadRequest)
	v.expect(v.post("/feeds/9/pause"), http.StatusNotFound)
	v.expect(v.post("/keys/1/revoke"), http.StatusOK, "You signed in with this key")
	if lines := s.audit.take(); lines != "" {
		t.Errorf("the audit has %s", lines)
	}

	// An input that means nothing to a route does not hide its change.
	v.post("/feeds/1/pause?webhook=1", "paused", "true", "dryRun", "true")
	if line := s.audit.take(); !strings.HasSuffix(line, "action=updateFeed object=feed id=1 name=harbour fields=paused:true\n") {
		t.Errorf("the audit has %q", line)
	}
}

func TestAPortalsChangesAreItsUsers(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	s.user("acme")
	v := s.visitor()
	v.expect(v.open(s.link(key, "acme")), http.StatusOK)
	s.audit.take()
	v.post("/keys", "name", "own")
	if line := s.audit.take(); !strings.Contains(line, fmt.Sprintf("audit by=acme key=%s key_id=%d as=acme via=portal action=addKey", key.Prefix, key.ID)) {
		t.Errorf("the audit has %q", line)
	}
}
