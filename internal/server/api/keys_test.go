package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

// withScope is [rig.withKey] for a key with a scope.
func (r *rig) withScope(owner client, scope wire.Scope) client {
	c := r.anonymous
	c.key = ask[wire.AddedKey](owner, "POST /v1/keys", `{"scope":%q}`, scope).Secret
	return c
}

func TestEveryRouteWithANarrowKey(t *testing.T) {
	r := setup(t)
	reader, puller := r.withScope(r.local, wire.ScopeRead), r.withScope(r.local, wire.ScopeItems)
	requests := r.everyRequest()
	stored := func() []byte { return r.local.send("GET /v1/backup", nil).body }
	before, sent := stored(), len(r.site.got("/"))

	for _, q := range requests {
		if q.path == healthPath {
			continue
		}
		expect := func(c client, allowed bool, request string) {
			c = c.with(wire.IdempotencyHeader, q.id)
			if !allowed {
				contains(t, c.refused(wire.CodeForbidden, request, "%s", q.body).Message, "scope")
			} else if got := c.send(request, strings.NewReader(q.body)); got.status != q.status {
				t.Errorf("%s: %d %s", request, got.status, got.body)
			}
		}
		isOfItems := slices.Contains([]string{"listItems", "getItemsAtom", "getItemsJSONFeed"}, q.id)
		expect(reader, q.method == http.MethodGet && q.id != "backup" || q.id == "plan" || q.id == "planWebhook", q.line)
		expect(puller, isOfItems, q.line)

		inURL := strings.Split(q.line, "?")[0] + "?key="
		if isOfItems {
			expect(r.anonymous, true, inURL+puller.key)
			expect(r.anonymous, false, inURL+reader.key)
			expect(r.keyed, false, inURL+r.keyed.key)
		} else {
			r.anonymous.refused(wire.CodeUnauthorized, inURL+puller.key, "%s", q.body)
			r.anonymous.refused(wire.CodeUnauthorized, inURL+r.keyed.key, "%s", q.body)
		}
	}
	equal(t, len(r.site.got("/")), sent)
	if !bytes.Equal(stored(), before) {
		t.Error("the database has changed")
	}
}

func TestActingAsAUserKeepsTheScope(t *testing.T) {
	r := setup(t)
	r.addFeed(r.user("ann"), "news", "")
	reader := r.withScope(r.local, wire.ScopeRead).as("ann")
	equal(t, feedNames(reader, ""), []string{"news"})
	for _, request := range []string{"DELETE /v1/feeds/news", "POST /v1/keys", "POST /v1/sign-in-links"} {
		reader.refused(wire.CodeForbidden, request, "")
	}
	r.withScope(r.local, wire.ScopeItems).as("ann").refused(wire.CodeForbidden, "GET /v1/items", "")
}

func TestAReaderPagesWithTheKeyInItsURL(t *testing.T) {
	var log logBuffer
	r := setup(t, func(o *admin.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	r.addFeed(r.keyed, "news", "")
	r.announce(r.keyed, "news", "one", "two")
	puller := r.withScope(r.local, wire.ScopeItems)
	key := puller.key

	type page struct {
		Self  string `json:"feed_url"`
		Next  string `json:"next_url"`
		Items []struct{ Title string }
	}
	follow := func(address string) page { return get[page](client{t: t}, address) }
	address := r.anonymous.base + jsonFeedPath + "?key=" + key + "&limit=1"
	first := follow(address)
	equal(t, first.Self, address)
	equal(t, []string{first.Items[0].Title, follow(first.Next).Items[0].Title}, []string{"two", "one"})

	// Only its two links have the key, and only if the reader's URL had it.
	reply := r.anonymous.send("GET "+atomPath+"?limit=1&key="+key, nil)
	contains(t, string(reply.body), `<link rel="self" href="`+r.anonymous.base+atomPath+"?key="+key+`&amp;limit=1">`)
	equal(t, bytes.Count(reply.body, []byte(key)), 2)
	equal(t, reply.header.Get("Referrer-Policy"), "no-referrer")
	for _, other := range []response{
		puller.send("GET "+atomPath+"?limit=1", nil),
		r.anonymous.send("GET "+atomPath+"?limit=1&standalone=true&key="+key, nil),
		r.anonymous.send("GET "+atomPath+"?limit=many&key="+key, nil),
		r.anonymous.send("GET "+atomPath+"?key="+key+"&key="+key, nil),
		r.anonymous.send("GET "+atomPath+"?key="+key+"x", nil),
		r.keyed.send("GET /v1/feeds?key="+key, nil),
	} {
		if bytes.Contains(other.body, []byte(key)) {
			t.Errorf("the key is in %s", other.body)
		}
	}
	if strings.Contains(log.String(), key) {
		t.Errorf("the key is in the log: %s", log.String())
	}
	equal(t, get[page](puller.with("X-Forwarded-Prefix", "/latch/"), jsonFeedPath).Self, r.anonymous.base+"/latch"+jsonFeedPath)
}

func TestAKeyMakesNothingThatOutlivesIt(t *testing.T) {
	r := setup(t)
	r.user("ann")
	parent := ask[wire.AddedKey](r.keyed, "POST /v1/keys", `{"expiresIn":"10m"}`)
	equal(t, parent.ExpiresAt.Sub(parent.CreatedAt.Time).Round(time.Minute), 10*time.Minute)
	c := r.anonymous
	c.key = parent.Secret
	for _, c := range []client{c, c.as("ann")} {
		for _, body := range []string{``, `{"expiresIn":null}`, `{"expiresIn":"90d","scope":"read"}`} {
			equal(t, ask[wire.AddedKey](c, "POST /v1/keys", "%s", body).ExpiresAt, parent.ExpiresAt)
		}
		equal(t, ask[wire.AddedKey](c, "POST /v1/keys", `{"expiresIn":"1m"}`).ExpiresAt.Before(parent.ExpiresAt.Time), true)
		equal(t, ask[wire.SignInLink](c, "POST /v1/sign-in-links", "").ExpiresAt, parent.ExpiresAt)
	}
	for body, field := range map[string]string{`{"expiresIn":0}`: "expiresIn", `{"expiresIn":"-1h"}`: "expiresIn", `{"expiresIn":90}`: "expiresIn", `{"scope":"write"}`: "scope"} {
		equal(t, c.refused(wire.CodeInvalid, "POST /v1/keys", "%s", body).Field, field)
	}
}

func TestAnExpiredKeySaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := must(store.Open(store.Options{Dir: t.TempDir()}))
		defer s.Close()
		a := admin.New(admin.Options{Store: s})
		key := must(a.AddKey(admin.Local(), wire.KeyInput{ExpiresIn: new(wire.Duration(time.Hour))}))
		lasting := must(a.AddKey(admin.Local(), wire.KeyInput{}))
		try := func() string {
			req, reply := httptest.NewRequest(http.MethodGet, "/v1/keys", nil), httptest.NewRecorder()
			req.Header.Set("Authorization", "Bearer "+key.Secret)
			New(a, Options{}).ServeHTTP(reply, req)
			return fmt.Sprint(reply.Code, reply.Body)
		}
		time.Sleep(time.Hour - time.Millisecond)
		contains(t, try(), `"expiresAt":"2000-01-01T01:00:00.000Z"`)
		equal(t, must(a.PlanRevocation(admin.Local(), lasting.Prefix)).Warning, "")
		time.Sleep(time.Millisecond)
		contains(t, try(), `401 {"error":{"code":"unauthorized","message":"the API key expired at 2000-01-01 01:00:00 UTC`)
		contains(t, must(a.PlanRevocation(admin.Local(), lasting.Prefix)).Warning, "last key")
	})
}

func TestWhereASignInLinkLeads(t *testing.T) {
	r := setup(t)
	r.user("ann")
	base := func(c client) string {
		return strings.Split(ask[wire.SignInLink](c, "POST /v1/sign-in-links", "").URL, "/sign-in?link=")[0]
	}
	equal(t, base(r.keyed), r.keyed.base)
	equal(t, base(r.local), r.ListenURL)
	r.Settings.PublicURL = "https://feeds.example.org/latch"
	r.admin.Configure(r.Settings)
	equal(t, base(r.keyed.as("ann")), r.Settings.PublicURL)

	ask[any](r.local, "PATCH /v1/users/ann", `{"disabled":true}`)
	contains(t, r.keyed.as("ann").refused(wire.CodeForbidden, "POST /v1/sign-in-links", "").Message, "disabled")
}

func TestRevokingTheLastKeySaysThatFeedsGoOn(t *testing.T) {
	r := setup(t)
	first := r.user("ann")
	ann := r.local.as("ann")
	revoke := func(c client) string { return ann.send("DELETE /v1/keys/"+c.key, nil).header.Get(wire.WarningHeader) }
	last := r.withKey(ann)
	equal(t, revoke(first), "")
	contains(t, revoke(last), "feeds go on")

	ask[any](r.local, "PATCH /v1/users/ann", `{"disabled":true}`)
	equal(t, revoke(r.withKey(ann)), "")
}

func TestKeysArePagedOnRequest(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.withKey(r.local)
	r.withKey(ann)
	r.withKey(ann)
	all := list[wire.Key](ann, "/v1/keys")
	first := get[wire.List[wire.Key]](ann, "/v1/keys?limit=2")
	last := get[wire.List[wire.Key]](ann, "/v1/keys?limit=2&after="+string(first.Next))
	equal(t, []int{len(first.Data), len(last.Data), len(last.Next)}, []int{2, 1, 0})
	equal(t, append(first.Data, last.Data...), all)
	equal(t, get[wire.User](r.local, "/v1/users/ann").Keys, 3)
	ann.refused(wire.CodeInvalid, "GET /v1/keys?after=YWJj", "")
}

func TestAStorageQuota(t *testing.T) {
	r := setup(t)
	own := r.user("ann")
	r.addFeed(own, "news", "")
	r.announce(own, "news", "one")
	equal(t, get[wire.User](r.local, "/v1/users/ann").Usage.Storage > 0, true)
	equal(t, get[wire.User](r.local, "/v1/users/admin").Usage.Storage, 0)
	set := func(value string) string {
		reply := ask[struct{ Quota map[string]json.RawMessage }](r.local, "PATCH /v1/users/ann", `{"quota":{"maxStorage":%s}}`, value)
		return string(reply.Quota["maxStorage"])
	}
	for given, want := range map[string]string{`"1.5 gb"`: `"1500MB"`, `"5GiB"`: `"5GiB"`, `20000`: `"20KB"`, `"1234567"`: `"1234567B"`, `null`: `"1GB"`} {
		equal(t, set(given), want)
		equal(t, set(want), want)
	}
	for _, wrong := range []string{`0`, `-5000`, `"12"`, `"much"`, `"9EB"`, `true`} {
		equal(t, r.local.refused(wire.CodeInvalid, "PATCH /v1/users/ann", `{"quota":{"maxStorage":%s}}`, wrong).Field, "quota.maxStorage")
	}

	stale := r.local.with("If-Match", get[wire.User](r.local, "/v1/users/ann").ETag)
	ask[any](stale, "PATCH /v1/users/ann", `{"quota":{"maxFeeds":3}}`)
	stale.refused(wire.CodeChanged, "PATCH /v1/users/ann", `{"quota":null,"disabled":true}`)
	ann := get[wire.User](r.local, "/v1/users/ann")
	equal(t, []any{ann.Quota.MaxFeeds, ann.Disabled}, []any{3, false})
}
