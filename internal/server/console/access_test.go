package console

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// walk calls visit for every route that needs a session, aimed at what a user
// called ada owns, and checks afterwards that all of that is as it was.
func walk(t *testing.T, s *site, visit func(pattern, method, path string)) {
	ada, key := s.user("ada")
	feed, webhook := s.follow(ada)
	ping := must(s.admin.TestWebhook(t.Context(), ada, "pipeline", wire.Test{}))
	fill := strings.NewReplacer("{$}", "", "{feed}", fmt.Sprint(feed.ID), "{webhook}", fmt.Sprint(webhook.ID),
		"{delivery}", string(ping.ID), "{key}", fmt.Sprint(key.ID), "{user}", fmt.Sprint(ada.UserID), "{owner}", fmt.Sprint(ada.UserID))
	snapshot := func() []any {
		return []any{must(s.store.Feed(feed.ID)), must(s.store.Webhook(webhook.ID)), must(s.store.Keys(ada.UserID)), must(s.store.UsersByName("", 0))}
	}
	before := snapshot()
	for pattern := range routes {
		method, path, ok := strings.Cut(fill.Replace(pattern), " ")
		if !ok {
			method, path = http.MethodGet, "/no/such/page"
		}
		visit(pattern, method, path)
	}
	if diff := cmp.Diff(before, snapshot()); diff != "" {
		t.Errorf("something changed:\n%s", diff)
	}
}

const everyAnswer = "paused=true&disabled=true&warned=true&name=taken-over&since=7d"

func (v *visitor) try(method, path string) reply {
	return v.send(method, path, "application/x-www-form-urlencoded", everyAnswer)
}

func TestEveryRouteNeedsASession(t *testing.T) {
	s := newSite(t)
	v := s.visitor()
	v.header.Set("Cookie", cookiePrefix+"=made-up")
	walk(t, s, func(pattern, method, path string) {
		r := v.try(method, path)
		if method == http.MethodPost && path != "/sign-out" {
			v.expect(r, http.StatusUnauthorized, "API key", "nothing was changed")
		} else if !strings.HasPrefix(v.expect(r, http.StatusOK, "API key").path, "/sign-in") {
			t.Errorf("%s led to %s", pattern, r.path)
		}
	})
	v.expect(v.get("/console.css"), http.StatusOK, "prefers-color-scheme")
}

func TestEveryRouteAsAnotherUser(t *testing.T) {
	s := newSite(t)
	_, key := s.user("bob")
	walk(t, s, func(pattern, method, path string) {
		v := s.signIn(key)
		r := v.try(method, path)
		v.refute(r, "harbour", "pipeline", "ada-laptop", s.publisher, s.receiver)
		switch {
		case strings.HasPrefix(path, "/users"):
			v.expect(r, http.StatusForbidden)
		case strings.Contains(strings.TrimSuffix(pattern, "{$}"), "{"):
			v.expect(r, http.StatusNotFound)
		case r.status >= http.StatusInternalServerError:
			t.Errorf("%s: %d", pattern, r.status)
		}
	})
	v := s.signIn(key)
	for _, path := range []string{"/deliveries?webhook=1", "/deliveries/retry?webhook=1", "/deliveries?feed=1", "/why?search=1", "/why?search=tide"} {
		v.refute(v.get(path), "harbour", "pipeline", "evt_1_")
	}
}

func TestCrossOriginPostsAreRefused(t *testing.T) {
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://example.org"} {
		s := newSite(t)
		_, key := s.user("admin")
		v := s.signIn(key)
		v.header.Set(name, value)
		walk(t, s, func(_, method, path string) {
			if method == http.MethodPost {
				v.expect(v.try(method, path), http.StatusForbidden, "another site")
			}
		})
		v.expect(v.post("/sign-in", "key", key.Secret), http.StatusForbidden)
		v.expect(v.get("/"), http.StatusOK, "Sign out")
	}
}

func TestEveryPageHasItsHeadersAndChangesNothing(t *testing.T) {
	s := newSite(t)
	walk(t, s, func(pattern, method, path string) {
		if method != http.MethodGet {
			return
		}
		v := s.visitor()
		v.header.Set("Cookie", cookiePrefix+"="+s.session("ada"))
		r := v.get(path + "?" + everyAnswer)
		policy := r.header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", pattern, policy)
		}
		if r.header.Get("X-Content-Type-Options") != "nosniff" || r.header.Get("Cache-Control") != "no-store" && path != "/console.js" {
			t.Errorf("%s has the headers %v", pattern, r.header)
		}
		if r.status >= http.StatusInternalServerError || strings.HasPrefix(r.path, "/sign-in") {
			t.Errorf("%s: %d at %s", pattern, r.status, r.path)
		}
	})
}

// session returns the token of a new session of a user's.
func (s *site) session(user string) string {
	token, _, err := s.admin.StartSession(admin.BrowserSession, must(s.admin.ActAs(admin.Local(), user)))
	check(err)
	return token
}

func (s *site) disableAndEnable(user string) {
	for _, disabled := range []bool{true, false} {
		must(s.admin.UpdateUser(admin.Local(), user, wire.UserPatch{Disabled: wire.Set(disabled)}))
	}
}

func TestCookie(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	for _, c := range []struct {
		origin, header, value string
		secure                bool
	}{
		{"http://example.org", "X-Forwarded-Proto", "http", false},
		{"https://example.org", "Accept", "*/*", true},
		{"http://example.org", "X-Forwarded-Proto", "HTTPS, http", true},
		{"http://example.org", "Forwarded", `for=192.0.2.1;proto="https"`, true},
		{"http://example.org", "Origin", "https://example.org", true},
	} {
		req := httptest.NewRequest(http.MethodPost, c.origin+"/sign-in", strings.NewReader("key=+"+key.Secret+"%0D%0A"))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.Header.Set(c.header, c.value)
		w := httptest.NewRecorder()
		s.console.ServeHTTP(w, req)
		cookie := must(http.ParseSetCookie(w.Header().Get("Set-Cookie")))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != c.secure || strings.Contains(cookie.Value, key.Prefix) {
			t.Errorf("%+v gave %v", c, cookie)
		}
	}
}

func TestSessionEnds(t *testing.T) {
	for name, end := range map[string]func(*site, *visitor, admin.Caller){
		"signing out": func(_ *site, v *visitor, _ admin.Caller) { v.post("/sign-out") },
		"revoking":    func(s *site, _ *visitor, ada admin.Caller) { must(s.admin.RevokeKey(ada, "ada-laptop")) },
		"removing":    func(s *site, _ *visitor, _ admin.Caller) { check(s.admin.RemoveUser(admin.Local(), "ada", true)) },
		"disabling": func(s *site, _ *visitor, _ admin.Caller) {
			must(s.admin.UpdateUser(admin.Local(), "ada", wire.UserPatch{Disabled: wire.Set(true)}))
		},
		"disabling and enabling": func(s *site, _ *visitor, _ admin.Caller) { s.disableAndEnable("ada") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			ada, key := s.user("ada")
			must(s.admin.AddKey(ada, wire.KeyInput{Name: "spare"}))
			v, copied := s.signIn(key), s.visitor()
			copied.header.Set("Cookie", v.client.Jar.Cookies(must(url.Parse(s.url)))[0].String())
			copied.expect(copied.get("/keys"), http.StatusOK, "spare")
			end(s, v, ada)
			if r := copied.get("/keys"); r.path != "/sign-in?next=keys" {
				t.Errorf("the cookie still leads to %s", r.path)
			}
		})
	}
}

func TestWrongKeysAreLimitedAndNotEchoed(t *testing.T) {
	v := newSite(t).visitor()
	r := v.expect(v.post("/sign-in", "key", "flk_mistyped"), http.StatusUnauthorized, "is wrong", `aria-invalid="true"`)
	v.refute(r, "flk_mistyped")
	for i := 0; i < 100 && r.status == http.StatusUnauthorized; i++ {
		r = v.post("/sign-in", "key", "flk_mistyped")
	}
	if v.expect(r, http.StatusTooManyRequests, "try again").header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestNextStaysOnTheSite(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.visitor()
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, next := range []string{"//example.org", "https://example.org", `\\example.org`, "javascript:alert(1)"} {
		if location := v.post("/sign-in", "key", key.Secret, "next", next).header.Get("Location"); location != "./"+next {
			t.Errorf("%s led to %s", next, location)
		}
	}
}

// behindProxy serves the console below a prefix, and nothing elsewhere.
func (s *site) behindProxy() string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	buffering := func(w http.ResponseWriter, r *http.Request) {
		// As nginx does. A quick reply would close a body that the proxy is still reading, and be cut off.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}
	return s.serve(http.StripPrefix("/tools/latch", http.HandlerFunc(buffering))) + "/tools/latch"
}

func TestSigningInLeadsBackBehindAProxy(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.visitor()
	v.url = s.behindProxy()
	v.expect(v.get("/feeds/new?url=a"), http.StatusOK, `name="next" value="feeds/new?url=a"`)
	if r := v.post("/sign-in", "key", key.Secret, "next", "feeds/new?url=a"); r.path != "/tools/latch/feeds/new?url=a" {
		t.Errorf("signing in led to %s", r.path)
	}
	if outside := v.client.Jar.Cookies(must(url.Parse(strings.TrimSuffix(v.url, "latch") + "other"))); len(outside) > 0 {
		t.Errorf("the cookie leaves the prefix: %v", outside)
	}
}

func TestBodiesAreBounded(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.signIn(key)
	for _, path := range []string{"/sign-in", "/keys"} {
		v.expect(v.post(path, "name", strings.Repeat("a", wire.MaxBody)), http.StatusRequestEntityTooLarge, "1 MB")
	}
	v.expect(v.upload(strings.Repeat("a", wire.MaxOPML+1)), http.StatusRequestEntityTooLarge, "20 MB")
	v.expect(v.upload(strings.Repeat("a", wire.MaxOPML+wire.MaxBody)), http.StatusRequestEntityTooLarge, "20 MB")
}

func TestAdminSetsAQuota(t *testing.T) {
	s := newSite(t)
	ann, annsKey := s.user("ann")
	v := s.signIn(must(s.admin.AddKey(admin.Local(), wire.KeyInput{})))
	path := fmt.Sprintf("/users/%d/quota", ann.UserID)

	v.expect(v.post(path, "maxFeeds", "0"), http.StatusBadRequest, "disable the user", `value="0"`)
	v.post(path, "maxFeeds", "7", "minSchedule", "2h")
	v.expect(v.get(path), http.StatusOK, "They have 0 of 7.", "They have 0 of 50.", `value="2h"`)
	v.post(path, "maxFeeds", " ")
	v.expect(v.get(path), http.StatusOK, "They have 0 of 1000.")

	other := s.signIn(annsKey)
	other.expect(other.post(path, "maxFeeds", "9999"), http.StatusForbidden)
}
