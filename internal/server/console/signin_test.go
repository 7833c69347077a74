package console

import (
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/store"
)

var hiddenInput = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// submit posts a page's hidden inputs, followed by pairs.
func (v *visitor) submit(page reply, path string, pairs ...string) reply {
	var hidden []string
	for _, input := range hiddenInput.FindAllStringSubmatch(page.body, -1) {
		hidden = append(hidden, html.UnescapeString(input[1]), html.UnescapeString(input[2]))
	}
	return v.post(path, append(hidden, pairs...)...)
}

func TestTwoDaemonsOnOneHost(t *testing.T) {
	_, one := signedInAdmin(t)
	s := newSite(t)
	_, key := s.user("ada")
	other := s.visitor()
	other.client.Jar = one.client.Jar
	other.post("/sign-in", "key", key.Secret)
	one.expect(one.get("/"), http.StatusOK, "Sign out", ">admin<")
	other.expect(other.get("/"), http.StatusOK, "Sign out", ">ada<")
	other.expect(other.post("/sign-out"), http.StatusOK, "API key")
	one.expect(one.get("/"), http.StatusOK, "Sign out")
}

func TestAFormOutlivesItsSignIn(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.visitor()
	page := v.post("/webhooks/new", "url", s.receiver, "allowPrivate", "true", "label", `"<kept>"`, "events", "item.created", "events", "feed.failing")
	v.expect(page, http.StatusUnauthorized, "sign-in has ended", "what you entered is kept")
	page = v.expect(v.submit(page, "/sign-in", "key", "flk_mistyped"), http.StatusUnauthorized, "is wrong")
	page = v.expect(v.submit(page, "/sign-in", "key", key.Secret), http.StatusOK, "signed in as", `action="./webhooks/new"`)
	v.refute(page, key.Secret)
	if len(must(s.store.Webhooks(0))) > 0 {
		t.Error("the form was sent unasked")
	}
	v.expect(v.submit(page, "/webhooks/new"), http.StatusOK, "Added", `"<kept>"`, "item.created, feed.failing")

	stranger := s.visitor()
	stranger.expect(stranger.upload("<opml/>"), http.StatusUnauthorized, "choose the file again", `name="next" value="feeds/import"`)
}

// RoundTrip serves a request without a socket, which a fake clock cannot wait for.
func (s *site) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	s.console.ServeHTTP(w, req)
	res := w.Result()
	res.Request = req
	return res, nil
}

// restart closes the store if it is open, and makes a new console over dir.
func (s *site) restart(dir string) {
	if s.store != nil {
		check(s.store.Close())
	}
	s.store = must(store.Open(store.Options{Dir: dir}))
	s.admin = admin.New(admin.Options{Store: s.store, AuditLog: slog.New(slog.DiscardHandler)})
	s.console = New(s.admin)
}

func TestASignInOutlivesARestartUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, dir := &site{t: t, url: "http://localhost"}, t.TempDir()
		s.restart(dir)
		defer func() { check(s.store.Close()) }()
		_, key := s.user("admin")
		link := s.link(key, "")

		// It has no jar, so it goes on sending the cookie after its Max-Age.
		v := &visitor{t: t, url: s.url, header: http.Header{}, client: http.Client{Transport: s}}
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		cookie := must(http.ParseSetCookie(v.post("/sign-in", "key", key.Secret).header.Get("Set-Cookie")))
		v.header.Set("Cookie", cookie.Name+"="+cookie.Value)
		v.expect(v.post("/keys"), http.StatusSeeOther)
		stored := string(must(os.ReadFile(store.Path(dir))))
		s.restart(dir)
		secret := v.expect(v.get("/keys"), http.StatusOK, `id="secret"`).secret()
		if strings.Contains(stored, cookie.Value) || strings.Contains(stored, secret) {
			t.Error("the database holds the token, or the new key")
		}

		time.Sleep(admin.BrowserSession.Lifetime - time.Minute)
		v.expect(v.get("/keys"), http.StatusOK)
		time.Sleep(time.Minute)
		v.expect(v.get("/keys"), http.StatusSeeOther)
		v.expect(v.get(link), http.StatusUnauthorized, "has expired")
		v.expect(v.post("/keys", "name", "typed"), http.StatusUnauthorized, "sign-in has ended", `name="kept.name" value="typed"`)
	})
}

func TestAUsersSessionsAreBounded(t *testing.T) {
	s, other := signedInAdmin(t)
	_, key := s.user("ada")
	oldest, second := s.signIn(key), s.signIn(key)
	for range 31 {
		s.session("ada")
	}
	oldest.expect(oldest.get("/"), http.StatusOK, "API key")
	second.expect(second.get("/"), http.StatusOK, "Sign out")
	other.expect(other.get("/"), http.StatusOK, "Sign out")
}
