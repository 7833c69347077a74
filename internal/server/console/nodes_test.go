package console

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// twoNodes returns the consoles of two nodes that share only a database.
func twoNodes(t *testing.T) (nodes [2]*site) {
	url := pgtest.URL(t)
	for i := range nodes {
		s := &site{t: t, store: must(store.Open(store.Options{URL: url}))}
		t.Cleanup(func() { check(s.store.Close()) })
		s.admin = admin.New(admin.Options{Store: s.store, Poller: must(poller.New(s.store, poller.Options{})), AuditLog: slog.New(slog.DiscardHandler)})
		s.url = s.serve(New(s.admin))
		nodes[i] = s
	}
	return nodes
}

// on returns v as a load balancer would pass it to another node. It keeps sending
// its cookies after their end, so only the server can end the sign-in.
func (v *visitor) on(node *site) *visitor {
	moved := &visitor{t: v.t, url: node.url, header: http.Header{}}
	for _, cookie := range v.client.Jar.Cookies(must(http.NewRequest(http.MethodGet, v.url, nil)).URL) {
		moved.header.Add("Cookie", cookie.String())
	}
	return moved
}

func TestASignInHoldsOnEveryNodeUntilItEnds(t *testing.T) {
	nodes := twoNodes(t)
	one, other := nodes[0], nodes[1]
	c, key := one.user("ada")
	signedOut := func(v *visitor) bool { return v.get("/keys").has("No key yet?") }

	v := one.signIn(key)
	here, there := v.on(one), v.on(other)
	there.expect(there.get("/keys"), http.StatusOK, "ada-laptop")

	// A secret that one node has made is shown by the other, and only once.
	here.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	here.expect(here.post("/keys", "name", "script"), http.StatusSeeOther)
	here.client.CheckRedirect = nil
	secret := there.expect(there.get("/keys"), http.StatusOK, `id="secret"`).secret()
	here.refute(here.get("/keys"), secret)

	there.post("/sign-out")
	if !signedOut(here) {
		t.Error("signing out on one node left the sign-in on the other")
	}

	token, _, err := one.admin.StartSession(admin.SignInLink, c)
	check(err)
	first, second := other.visitor(), one.visitor()
	first.expect(first.post("/sign-in", "link", token), http.StatusOK, "Sign out")
	second.expect(second.post("/sign-in", "link", token), http.StatusUnauthorized, "has been used")

	revoked := other.signIn(key).on(other)
	must(one.admin.RevokeKey(c, "ada-laptop"))
	if !signedOut(revoked) {
		t.Error("revoking its key on one node left the sign-in on the other")
	}

	// PostgreSQL's sockets keep a fake clock from running, so these last only a moment.
	brief := admin.BrowserSession
	brief.Lifetime = 2 * time.Second
	token, end, err := one.admin.StartSession(brief, c)
	check(err)
	byLifetime := &visitor{t: t, url: other.url, header: http.Header{"Cookie": {cookiePrefix + "0=" + token}}}
	briefKey := must(one.admin.AddKey(c, wire.KeyInput{ExpiresIn: new(wire.Duration(3 * time.Second))}))
	byKey := one.signIn(briefKey).on(other)
	ends := map[*visitor]time.Time{byLifetime: end, byKey: briefKey.ExpiresAt.Time}
	for v, end := range ends {
		if signedOut(v) && time.Now().Before(end) {
			t.Error("a sign-in ended early")
		}
	}
	for v, end := range ends {
		<-time.After(time.Until(end) + time.Second) // A key's expiry is shown in whole seconds.
		v.expect(v.post("/keys", "name", "typed"), http.StatusUnauthorized, "sign-in has ended", `name="kept.name" value="typed"`)
	}
}
