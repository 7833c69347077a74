package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// secret is in every token and password of these tests. No reply may hold it.
const secret = "hunter2"

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}

// A rig is a real store, poller and notifier behind both handlers, with a site
// to poll and deliver to. Nothing runs by itself: tests poll and drain.
type rig struct {
	t *testing.T
	admin.Options
	admin        *admin.Admin
	site         *site
	local, keyed client // both are admin
	anonymous    client
}

func setup(t *testing.T, adjust ...func(*admin.Options)) *rig {
	t.Parallel()
	quiet := slog.New(slog.DiscardHandler)
	r := &rig{t: t, site: newSite(t)}
	r.Options = admin.Options{
		Version: "test", Running: true, ListenURL: "http://localhost:8686", Logger: quiet,
		Settings:  admin.Settings{ConfigFile: "/etc/feedlatch/config.yaml", Rules: netguard.Rules{AdminNetworks: loopback, UserNetworks: loopback}},
		Reload:    func(context.Context) (wire.ReloadResult, error) { return wire.ReloadResult{}, nil },
		ReadDraft: func(wire.Draft) (admin.Draft, error) { return admin.Draft{}, nil },
	}
	for _, f := range adjust {
		f(&r.Options)
	}
	rules := r.Settings.Rules
	r.Store = must(store.Open(store.Options{Dir: t.TempDir()}))
	t.Cleanup(func() { r.Store.Close() })
	r.Poller = must(poller.New(r.Store, poller.Options{AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks, Logger: quiet}))
	r.Notifier = must(notifier.New(r.Store, notifier.Options{AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks, Logger: quiet}))
	r.admin = admin.New(r.Options)

	options := Options{Metrics: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "up 1") })}
	r.local = client{t: t, base: serve(t, NewLocal(r.admin, options))}
	r.anonymous = client{t: t, base: serve(t, New(r.admin, options))}
	r.keyed = r.withKey(r.local)
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// withKey returns a client of the network's handler, with a key that owner makes.
func (r *rig) withKey(owner client) client {
	c := r.anonymous
	c.key = ask[wire.AddedKey](owner, "POST /v1/keys", "").Secret
	return c
}

func (r *rig) user(name string) client {
	ask[wire.User](r.local, "POST /v1/users", `{"name":%q}`, name)
	return r.withKey(r.local.as(name))
}

func (r *rig) addFeed(c client, name, more string) wire.AddedFeed {
	r.t.Helper()
	return ask[wire.AddedFeed](c, "POST /v1/feeds", `{"name":%q,"url":"%s/feeds/%[1]s"%[3]s}`, name, r.site.url, more)
}

func (r *rig) addWebhook(c client, name, more string) wire.AddedWebhook {
	r.t.Helper()
	return ask[wire.AddedWebhook](c, "POST /v1/webhooks", `{"name":%q,"url":"%s/hooks/%[1]s"%[3]s}`, name, r.site.url, more)
}

// announce publishes posts, polls their feed and sends what is due.
func (r *rig) announce(c client, feed string, titles ...string) {
	r.t.Helper()
	r.site.publish(feed, titles...)
	equal(r.t, ask[wire.PollResult](c, "POST /v1/feeds/"+feed+"/poll", "").Verdicts.New, len(titles))
	r.drain()
}

func (r *rig) drain() { must(r.Notifier.Drain(r.t.Context())) }

type client struct {
	t               *testing.T
	base, key, user string
	header          [2]string // one more, by name and value
}

func (c client) as(user string) client {
	c.user = user
	return c
}

func (c client) with(name, value string) client {
	c.header = [2]string{name, value}
	return c
}

type response struct {
	status int
	header http.Header
	body   []byte
}

// send makes a request such as "GET /v1/feeds", and holds the reply to the OpenAPI document.
func (c client) send(request string, body io.Reader) response {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequestWithContext(c.t.Context(), method, c.base+path, body))
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	if c.user != "" {
		req.Header.Set(wire.UserHeader, c.user)
	}
	if c.header[0] != "" {
		req.Header.Add(c.header[0], c.header[1])
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer reply.Body.Close()
	r := response{reply.StatusCode, reply.Header, must(io.ReadAll(reply.Body))}
	checkReply(c.t, req, r)
	if whole := c.key == "" && (req.URL.Path == "/v1/backup" || req.URL.Query().Has("wholeUrls")); !whole && bytes.Contains(r.body, []byte(secret)) {
		c.t.Errorf("%s gave away a secret: %.500q", request, r.body)
	}
	return r
}

// ask makes a request that must succeed.
func ask[T any](c client, request, body string, args ...any) (out T) {
	c.t.Helper()
	r := c.send(request, strings.NewReader(fmt.Sprintf(body, args...)))
	if r.status >= 300 || r.status != http.StatusNoContent && json.Unmarshal(r.body, &out) != nil {
		c.t.Fatalf("%s: %d %s", request, r.status, r.body)
	}
	return out
}

func get[T any](c client, path string) T {
	c.t.Helper()
	return ask[T](c, "GET "+path, "")
}

func list[T any](c client, path string) []T {
	c.t.Helper()
	return get[wire.List[T]](c, path).Data
}

// refused makes a request that must fail with a code.
func (c client) refused(code wire.Code, request, body string, args ...any) wire.Error {
	c.t.Helper()
	r := c.send(request, strings.NewReader(fmt.Sprintf(body, args...)))
	reply := wire.ErrorReply{Error: &wire.Error{}}
	if json.Unmarshal(r.body, &reply) != nil || reply.Error.Code != code || r.status != reply.Error.HTTPStatus() {
		c.t.Errorf("%s %.80s: %d %.300s; want %s", request, body, r.status, r.body, code)
	}
	return *reply.Error
}

// A site publishes /feeds/NAME, has pages that link to feeds, and receives at /hooks/NAME.
type site struct {
	url string

	mu       sync.Mutex
	posts    map[string][]string
	statuses map[string]int // by path
	requests []received
}

type received struct {
	*http.Request
	body string
}

func newSite(t *testing.T) *site {
	s := &site{posts: map[string][]string{}, statuses: map[string]int{}}
	s.url = serve(t, s)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, received{r, string(body)})
	switch name, isFeed := strings.CutPrefix(r.URL.Path, "/feeds/"); {
	case s.statuses[r.URL.Path] != 0:
		http.Error(w, "not today", s.statuses[r.URL.Path])
	case isFeed:
		fmt.Fprintf(w, `<rss version="2.0"><channel><title>News of %s</title>`, name)
		for _, title := range s.posts[name] {
			fmt.Fprintf(w, `<item><guid isPermaLink="false">%s</guid><title>%[1]s</title><link>/posts/%[1]s</link></item>`, title)
		}
		fmt.Fprint(w, `</channel></rss>`)
	case r.URL.Path == "/page":
		fmt.Fprint(w, `<!doctype html><html><head>`)
		for _, link := range r.URL.Query()["link"] {
			fmt.Fprintf(w, `<link rel="alternate" type="application/rss+xml" title="Posts" href=%q>`, link)
		}
		fmt.Fprint(w, `</head></html>`)
	}
}

func (s *site) publish(feed string, titles ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, title := range titles {
		s.posts[feed] = append([]string{title}, s.posts[feed]...)
	}
}

func (s *site) withdraw(feed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.posts, feed)
}

// answer makes a path fail with a status, or with zero work again.
func (s *site) answer(path string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses[path] = status
}

func (s *site) got(pathPrefix string) (requests []received) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if strings.HasPrefix(r.URL.Path, pathPrefix) {
			requests = append(requests, r)
		}
	}
	return requests
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains[S ~string](t *testing.T, got S, want string) {
	t.Helper()
	if !strings.Contains(string(got), want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func pluck[T, V any](list []T, field func(T) V) []V {
	values := []V{}
	for _, v := range list {
		values = append(values, field(v))
	}
	return values
}

func feedNames(c client, query string) []string {
	c.t.Helper()
	return pluck(list[wire.Feed](c, "/v1/feeds"+query), func(f wire.Feed) string { return f.Name })
}

func titles(c client, path string) []string {
	c.t.Helper()
	return pluck(list[wire.Delivery](c, path), func(d wire.Delivery) string { return d.Title })
}
