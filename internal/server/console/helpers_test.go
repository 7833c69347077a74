package console

import (
	"context"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A site is a console over real parts, with a publisher and a receiver on loopback.
// Users may reach loopback; admin's objects need allow_private.
type site struct {
	t          testing.TB
	url        string
	console    *Console
	store      *store.Store
	admin      *admin.Admin
	notifier   *notifier.Notifier
	audit      auditLog
	refusedAt  time.Time // of a reload
	poll, send func(context.Context) error

	publisher string
	mu        sync.Mutex
	posts     []string

	receiver string
	code     atomic.Int64
	reply    string
	attempts chan model.Result
}

// newSite polls and sends nothing by itself until run is called.
func newSite(t testing.TB) *site { return openSite(t, t.TempDir()) }

func openSite(t testing.TB, dir string) *site { return siteOn(t, store.Options{Dir: dir}) }

func siteOn(t testing.TB, database store.Options) *site {
	s := &site{t: t, attempts: make(chan model.Result, 100), reply: "the database is busy"}
	s.store = must(store.Open(database))
	t.Cleanup(func() { check(s.store.Close()) })
	quiet, loopback := slog.New(slog.DiscardHandler), []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	p := must(poller.New(s.store, poller.Options{UserNetworks: loopback, Logger: quiet}))
	n := must(notifier.New(s.store, notifier.Options{
		UserNetworks: loopback, Logger: quiet, Retries: []time.Duration{}, OnAttempt: func(r model.Result) { s.attempts <- r },
	}))
	s.poll, s.send, s.notifier = p.Run, n.Run, n
	s.admin = admin.New(admin.Options{
		Store: s.store, Poller: p, Notifier: n, Running: true, Version: "1.0.0", Logger: quiet, AuditLog: slog.New(slog.NewTextHandler(&s.audit, nil)),
		Settings: admin.Settings{Rules: netguard.Rules{UserNetworks: loopback}}, ReloadRefusedAt: func() time.Time { return s.refusedAt },
	})
	s.console = New(s.admin)
	s.url, s.publisher = s.serve(s.console), s.serve(http.HandlerFunc(s.servePosts))
	s.code.Store(http.StatusOK)
	s.receiver = s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(s.code.Load()))
		fmt.Fprint(w, s.reply)
	}))
	s.publish("Tide tables for March", "https://example.org/march")
	return s
}

func (s *site) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s *site) run(parts ...func(context.Context) error) {
	var running sync.WaitGroup
	for _, run := range parts {
		running.Go(func() { check(run(s.t.Context())) })
	}
	s.t.Cleanup(running.Wait)
}

func (s *site) servePosts(w http.ResponseWriter, r *http.Request) {
	const alternate = `<link rel="alternate" type="application/feed+json" title="%s" href="/%s.json">`
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.URL.Path == "/":
		fmt.Fprintf(w, "<!doctype html><html>"+alternate, "Posts", "posts")
	case r.URL.Path == "/several":
		fmt.Fprintf(w, "<!doctype html><html>"+alternate+alternate, "Posts", "posts", "Notices", "notices")
	case strings.HasSuffix(r.URL.Path, ".json"):
		fmt.Fprintf(w, `{"version":"https://jsonfeed.org/version/1.1","title":"Harbour office","items":[%s]}`, strings.Join(s.posts, ","))
	default:
		http.NotFound(w, r)
	}
}

func (s *site) publish(title, link string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posts = append(s.posts, fmt.Sprintf(`{"id":%q,"url":%[1]q,"title":%q,"content_text":%q,"date_published":%q}`,
		link, title, "More about "+link, time.Now().Format(time.RFC3339)))
}

func (s *site) nextAttempt() model.Result {
	s.t.Helper()
	select {
	case r := <-s.attempts:
		return r
	case <-time.After(time.Minute):
		s.t.Fatal("no attempt was made")
		return model.Result{}
	}
}

// user returns admin or a new user, with a new key.
func (s *site) user(name string) (admin.Caller, wire.AddedKey) {
	if name != "admin" {
		must(s.admin.AddUser(admin.Local(), wire.UserInput{Name: name}))
	}
	c := must(s.admin.ActAs(admin.Local(), name))
	return c, must(s.admin.AddKey(c, wire.KeyInput{Name: name + "-laptop"}))
}

// follow gives c the publisher's feed, and a webhook on the receiver.
func (s *site) follow(c admin.Caller) (wire.AddedFeed, wire.AddedWebhook) {
	ctx := s.t.Context()
	feed := wire.FeedInput{Feed: model.Feed{Name: "harbour", URL: s.publisher + "/posts.json", AllowPrivate: c.IsAdmin()}}
	return must(s.admin.AddFeed(ctx, c, wire.AddFeed{FeedInput: feed})),
		must(s.admin.AddWebhook(ctx, c, wire.WebhookInput{Webhook: model.Webhook{Name: "pipeline", URL: s.receiver, AllowPrivate: c.IsAdmin()}}))
}

// announce publishes a post, and has c's feed polled.
func (s *site) announce(c admin.Caller, title, link string) {
	s.publish(title, link)
	must(s.admin.PollFeed(s.t.Context(), c, "harbour"))
}

// A visitor is a plain HTTP client that keeps cookies and follows redirects.
type visitor struct {
	t      testing.TB
	url    string
	client http.Client
	header http.Header
}

type reply struct {
	status int
	header http.Header
	path   string // at which it ended
	body   string
}

func (s *site) visitor() *visitor {
	return &visitor{t: s.t, url: s.url, client: http.Client{Jar: must(cookiejar.New(nil))}, header: http.Header{}}
}

func (s *site) signIn(key wire.AddedKey) *visitor {
	v := s.visitor()
	v.expect(v.post("/sign-in", "key", key.Secret), http.StatusOK, "Sign out")
	return v
}

func (v *visitor) get(path string) reply { return v.send(http.MethodGet, path, "", "") }

// post takes names and values in turn.
func (v *visitor) post(path string, pairs ...string) reply {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, "application/x-www-form-urlencoded", values.Encode())
}

func (v *visitor) send(method, path, contentType, body string) reply {
	req := must(http.NewRequest(method, v.url+path, strings.NewReader(body)))
	req.Header = v.header.Clone()
	req.Header.Set("Content-Type", contentType)
	res, err := v.client.Do(req)
	check(err)
	defer res.Body.Close()
	return reply{res.StatusCode, res.Header, res.Request.URL.RequestURI(), string(must(io.ReadAll(res.Body)))}
}

func (r reply) has(text string) bool { return strings.Contains(html.UnescapeString(r.body), text) }

func (v *visitor) expect(r reply, status int, texts ...string) reply {
	v.t.Helper()
	if r.status != status {
		v.t.Fatalf("%s: status %d, want %d:\n%s", r.path, r.status, status, r.body)
	}
	for _, text := range texts {
		if !r.has(text) {
			v.t.Fatalf("%s lacks %q:\n%s", r.path, text, r.body)
		}
	}
	return r
}

func (v *visitor) refute(r reply, texts ...string) {
	v.t.Helper()
	for _, text := range texts {
		if r.has(text) {
			v.t.Errorf("%s shows %q", r.path, text)
		}
	}
}
