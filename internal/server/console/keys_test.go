package console

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// link returns the path of a sign-in link that is made with a key, acting as user unless that is empty.
func (s *site) link(key wire.AddedKey, user string) string {
	c := must(s.admin.ActAs(must(s.admin.Authenticate(key.Secret, "")), user))
	return strings.TrimPrefix(must(s.admin.AddSignInLink(c, s.url)).URL, s.url)
}

// open follows a sign-in link, and presses its button.
func (v *visitor) open(link string) reply {
	v.t.Helper()
	return v.submit(v.expect(v.get(link), http.StatusOK, "It works once"), "/sign-in")
}

func (v *visitor) expectSignedOut() {
	v.t.Helper()
	v.expect(v.get("/"), http.StatusOK, "API key")
}

func TestALinkWorksOnceAndFetchingItIsNoUse(t *testing.T) {
	s := newSite(t)
	_, key := s.user("ada")
	link := s.link(key, "")
	if strings.Contains(link, key.Prefix) {
		t.Errorf("%s holds the key", link)
	}
	v, scanner := s.visitor(), s.visitor()
	scanner.send(http.MethodHead, link, "", "")
	page := scanner.get(link)
	scanner.expectSignedOut()

	v.expect(v.open(link), http.StatusOK, "Sign out", ">ada<")
	scanner.expect(scanner.submit(page, "/sign-in"), http.StatusUnauthorized, "has been used")
	scanner.expect(scanner.get(link), http.StatusUnauthorized, "has been used")
	v.expect(v.get(link), http.StatusUnauthorized, "has been used", "Sign out")
}

func TestAPortalHasNoneOfAdminsRights(t *testing.T) {
	s := newSite(t)
	operator, key := s.user("admin")
	s.follow(operator)
	s.user("acme")
	v := s.visitor()
	v.refute(v.expect(v.open(s.link(key, "acme")), http.StatusOK, ">acme<"), `href="users"`, "pipeline")
	v.refute(v.expect(v.get("/keys"), http.StatusOK, "acme-laptop"), "admin-laptop")
	for _, path := range []string{"/users", "/users/1/keys", "/users/admin/keys/link", "/users/acme/quota"} {
		v.expect(v.post(path, "name", "more"), http.StatusForbidden)
	}
	v.expect(v.post(fmt.Sprintf("/keys/%d/revoke", key.ID), "warned", "true"), http.StatusNotFound)
	v.expect(v.post("/webhooks/new", "url", s.receiver, "allowPrivate", "true"), http.StatusForbidden)

	// A link that is made in the portal is as weak, and ends with the same key.
	second := s.visitor()
	second.expect(second.open(strings.TrimPrefix(v.post("/keys/link").secret(), s.url)), http.StatusOK, ">acme<")
	must(s.admin.RevokeKey(operator, key.Name))
	v.expectSignedOut()
	second.expectSignedOut()
}

func TestLinksAndPortalsEnd(t *testing.T) {
	for name, end := range map[string]func(*site){
		"revoking":               func(s *site) { must(s.admin.RevokeKey(admin.Local(), "admin-laptop")) },
		"removing":               func(s *site) { check(s.admin.RemoveUser(admin.Local(), "acme", true)) },
		"disabling and enabling": func(s *site) { s.disableAndEnable("acme") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			_, key := s.user("admin")
			s.user("acme")
			v, late, unused := s.visitor(), s.visitor(), s.link(key, "acme")
			v.expect(v.open(s.link(key, "acme")), http.StatusOK, "Sign out")
			page := late.expect(late.get(unused), http.StatusOK)
			end(s)
			v.expectSignedOut()
			late.expect(late.submit(page, "/sign-in"), http.StatusUnauthorized)
		})
	}
}

func TestAUserWhoIsEnabledAgainSignsInAgain(t *testing.T) {
	s := newSite(t)
	_, key := s.user("ada")
	s.disableAndEnable("ada")
	s.signIn(key)
}

func TestNothingOutlivesItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, url: "http://localhost"}
		s.restart(t.TempDir())
		defer func() { check(s.store.Close()) }()
		visit := func() *visitor {
			v := s.visitor()
			v.client.Transport = s
			return v
		}
		key := must(s.admin.AddKey(admin.Local(), wire.KeyInput{ExpiresIn: new(wire.Duration(time.Hour))}))
		v, early := visit(), s.link(key, "")
		v.post("/sign-in", "key", key.Secret, "next", "keys")
		made := v.post("/keys", "expiresIn", "90d").secret()
		// A copy of the cookie goes on being sent after its Max-Age.
		copied := visit()
		copied.header.Set("Cookie", v.client.Jar.Cookies(must(url.Parse(s.url)))[0].String())

		time.Sleep(15*time.Minute - time.Second)
		copied.expect(copied.get(early), http.StatusOK, "It works once")
		time.Sleep(time.Second)
		copied.expect(copied.get(early), http.StatusUnauthorized, "has expired")

		time.Sleep(45*time.Minute - time.Second)
		late := s.link(key, "")
		copied.expect(copied.get("/keys"), http.StatusOK, "Sign out")
		time.Sleep(time.Second)
		copied.expectSignedOut()
		copied.expect(copied.get(late), http.StatusUnauthorized, "key expired")
		copied.expect(copied.post("/sign-in", "key", made), http.StatusUnauthorized, "key expired")
	})
}

func TestAnItemsKeyDoesNotSignIn(t *testing.T) {
	s, v := signedInAdmin(t)
	made := v.expect(v.post("/keys", "scope", "items"), http.StatusOK, `data-label="Scope">items<`).secret()
	reader := s.visitor()
	reader.expect(reader.post("/sign-in", "key", made), http.StatusForbidden, "only serves a feed reader")
	reader.expectSignedOut()
	v.expect(v.post("/keys", "scope", "most"), http.StatusBadRequest, "must be full, read or items")
	v.expect(v.post("/keys", "expiresIn", "soon"), http.StatusBadRequest, "write one like 90s")
}

func TestEveryRouteWithAKeyThatReads(t *testing.T) {
	s := newSite(t)
	walk(t, s, func(pattern, method, path string) {
		owner := admin.Local()
		if !strings.HasPrefix(path, "/users") {
			owner = must(s.admin.ActAs(owner, "ada"))
		}
		key := must(s.admin.AddKey(owner, wire.KeyInput{Scope: wire.ScopeRead}))
		defer func() { must(s.admin.RevokeKey(owner, key.Prefix)) }()
		v := s.signIn(key)
		r := v.try(method, path)
		if method == http.MethodPost && path != "/sign-out" || routes[pattern].scope != wire.ScopeRead {
			v.expect(r, http.StatusForbidden, "changes nothing")
		} else if r.status == http.StatusForbidden || r.status >= http.StatusInternalServerError {
			t.Errorf("%s: %d", pattern, r.status)
		}
	})
}

var (
	postedForm = regexp.MustCompile(`<form [^>]*method="post"[^>]*>`)
	ownAddress = regexp.MustCompile(`<(?:a|form) [^>]*(?:href|action)="(?:\./)?([^":#]*)"`)
)

// crawl follows every link and form of the console from its overview, and returns the pages by path.
func (v *visitor) crawl() map[string]reply {
	seen := map[string]reply{}
	for queue := []string{"/", "/why?search=nothing", "/feeds?search=nothing"}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, done := seen[path]; done || path == "/sign-out" || strings.HasPrefix(path, "/v1/") {
			continue
		}
		seen[path] = v.get(path)
		for _, found := range ownAddress.FindAllStringSubmatch(seen[path].body, -1) {
			queue = append(queue, "/"+html.UnescapeString(found[1]))
		}
	}
	return seen
}

func TestASignInThatReadsIsOfferedNothingElse(t *testing.T) {
	s := newSite(t)
	v := s.signIn(must(s.admin.AddKey(admin.Local(), wire.KeyInput{Scope: wire.ScopeRead})))
	crawl := func() map[string]reply {
		pages := v.crawl()
		for path, page := range pages {
			if page.status != http.StatusOK && path != "/why" { // Its form adds the search.
				t.Errorf("a page leads to %s, which gives %d", path, page.status)
			}
			for _, form := range postedForm.FindAllString(page.body, -1) {
				if !strings.Contains(form, `action="sign-out"`) {
					t.Errorf("%s has %s", path, form)
				}
			}
		}
		return pages
	}
	crawl()

	c := admin.Local()
	s.user("ada")
	_, webhook := s.follow(c)
	s.code.Store(http.StatusBadRequest)
	s.announce(c, "Fog", "https://example.org/fog")
	must(s.notifier.Drain(t.Context()))
	s.posts = nil
	s.announce(c, "After a gap", "https://example.org/gap")
	check(s.notifier.FanOut(t.Context()))
	failed := must(s.admin.Deliveries(c, wire.DeliveryQuery{Status: wire.StatusFailed})).Data[0]
	if _, found := crawl()["/deliveries/"+failed.ID]; !found {
		t.Error("the crawl missed the failed delivery")
	}
	must(s.admin.DismissFailed(c, webhook.Name))
	crawl()
}

func TestRevokingTheLastKeySaysThatFeedsGoOn(t *testing.T) {
	s, v := signedInAdmin(t)
	ada, first := s.user("ada")
	last := must(s.admin.AddKey(ada, wire.KeyInput{}))
	path := func(k wire.AddedKey) string { return fmt.Sprintf("/users/%d/keys/%d/revoke", ada.UserID, k.ID) }
	v.refute(v.expect(v.post(path(first)), http.StatusOK, "Revoked"), "feeds go on")
	v.expect(v.get(path(last)), http.StatusOK, "feeds go on")
	v.expect(v.post(path(last)), http.StatusOK, "Revoked", "feeds go on", "disables the user")
}

func TestKeysArePaged(t *testing.T) {
	s, v := signedInAdmin(t)
	for i := range pageSize {
		must(s.admin.AddKey(admin.Local(), wire.KeyInput{Name: fmt.Sprint("job-", i+1)}))
	}
	newest := fmt.Sprint("job-", pageSize)
	page := v.expect(v.get("/keys"), http.StatusOK, "job-1<")
	v.refute(page, newest)
	next := regexp.MustCompile(`rel="next" href="\.([^"]*)"`).FindStringSubmatch(page.body)[1]
	v.refute(v.expect(v.get(next), http.StatusOK, newest), "job-1<")
}

func TestTheQuotaFormUndoesNoChangeThatItNeverSaw(t *testing.T) {
	s, v := signedInAdmin(t)
	s.user("ann")
	const path = "/users/ann/quota"
	own := func() wire.OwnQuota { return must(s.admin.User(admin.Local(), "ann")).OwnQuota }
	form := v.get(path)
	must(s.admin.UpdateUser(admin.Local(), "ann", wire.UserPatch{Quota: wire.Set(&wire.QuotaPatch{MaxFeeds: wire.Set(new(7))})}))

	form = v.expect(v.submit(form, path, "maxFeeds", "", "maxStorage", "2 gb"), http.StatusPreconditionFailed, "changed elsewhere", "<code>7</code>", `value="2 gb"`)
	if got := own(); got != (wire.OwnQuota{MaxFeeds: 7}) {
		t.Errorf("after the conflict: %+v", got)
	}
	v.expect(v.submit(form, path, "maxFeeds", "7", "maxStorage", "2 gb"), http.StatusOK, "Saved", "of 2GB")
	if got := own(); got != (wire.OwnQuota{MaxFeeds: 7, MaxStorage: 2e9}) {
		t.Errorf("after saving again: %+v", got)
	}
	v.expect(v.post(path, "maxStorage", "much"), http.StatusBadRequest, "write one like 500MB")
}
