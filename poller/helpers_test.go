package poller

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A rig is a poller on a real store.
type rig struct {
	*Poller
	t       testing.TB
	dir     string
	options Options
	handler http.Handler // answers in place of the network, if not nil
	logs    logBuffer
	commits atomic.Int64
	cursor  int64
	added   int
}

type logBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

// take returns what was logged since the last call.
func (b *logBuffer) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.Reset()
	return b.String()
}

// newRig reaches loopback or, given a handler, only that: real sockets would
// stop the clock of a synctest bubble.
func newRig(t testing.TB, o Options, handler http.HandlerFunc) *rig {
	r := &rig{t: t, dir: t.TempDir(), options: o}
	if handler != nil {
		r.handler = handler
	}
	r.options.Logger = slog.New(slog.NewTextHandler(&r.logs, nil))
	if o.AllowNetworks == nil {
		r.options.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	}
	r.open()
	t.Cleanup(func() { r.store.Close() })
	return r
}

func (r *rig) open() {
	st, err := store.Open(store.Options{Dir: r.dir, OnCommit: func(time.Duration) { r.commits.Add(1) }})
	check(r.t, err)
	r.Poller, err = New(st, r.options)
	check(r.t, err)
	if r.handler != nil {
		r.settings.Load().client.Network = unguarded{r}
	}
}

// unguarded is a network that gives every request to one round tripper.
type unguarded struct{ http.RoundTripper }

func (u unguarded) For(netguard.Permit) http.RoundTripper { return u.RoundTripper }

func (unguarded) AfterRedirect(_ context.Context, p netguard.Permit, _, _ *url.URL) netguard.Permit {
	return p
}

// jumpClock does what a jump of the wall clock does, of which no timer knows. The
// clock of a bubble cannot jump, so it moves the poller's times the other way.
func (r *rig) jumpClock(by time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checkedAt = r.checkedAt.Add(-by)
	for _, f := range r.feeds {
		info := f.info.expand()
		info.Status.LastPollAt = info.Status.LastPollAt.Add(-by)
		f.info = compact(info)
		r.list(f, f.dueAt().Add(-by), info.Status.LastPollAt)
	}
}

// restart keeps nothing but the file.
func (r *rig) restart() {
	check(r.t, r.Close())
	check(r.t, r.store.Close())
	r.open()
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, req)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		check(r.t, <-done)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) add(f model.Feed) int64 {
	r.added++
	f.Name = fmt.Sprint("feed-", r.added)
	f, err := r.store.AddFeed(f, 0)
	check(r.t, err)
	return f.ID
}

// addMany adds n feeds in one transaction. The pattern has a %d for their number.
func (r *rig) addMany(n int, pattern, schedule string) (ids []int64) {
	feeds := make([]model.Feed, n)
	for i := range feeds {
		feeds[i] = model.Feed{ID: int64(i + 1), Name: fmt.Sprint("many-", i), URL: fmt.Sprintf(pattern, i), Schedule: schedule}
	}
	_, err := r.store.ApplyFile(feeds, nil)
	check(r.t, err)
	check(r.t, r.store.EachFeed(func(f model.FeedInfo) {
		if f.FromFile {
			ids = append(ids, f.ID)
		}
	}))
	return ids
}

func (r *rig) edit(id int64, change func(*model.Feed)) {
	_, err := r.store.UpdateFeed(id, func(f *model.Feed) error { change(f); return nil })
	check(r.t, err)
}

func (r *rig) info(id int64) model.FeedInfo {
	info, err := r.store.Feed(id)
	check(r.t, err)
	return info
}

func (r *rig) pollOne(id int64) (result Result) {
	r.t.Helper()
	check(r.t, r.Poll(context.Background(), Request{FeedIDs: []int64{id}}, func(got Result) { result = got }))
	return result
}

func (r *rig) expect(id int64, want Outcome) Result {
	r.t.Helper()
	result := r.pollOne(id)
	if result.Outcome != want {
		r.t.Fatalf("the poll ended %s (%v), want %s", result.Outcome, result.Err, want)
	}
	return result
}

// events returns those recorded since the last call.
func (r *rig) events() (events []model.Event) {
	users, err := r.store.BacklogUsers()
	check(r.t, err)
	var first int64 = math.MaxInt64
	for _, userID := range users {
		backlog, err := r.store.Backlog(userID, 1)
		check(r.t, err)
		if len(backlog.Events) > 0 {
			first = min(first, backlog.Events[0].Number)
		}
	}
	span, err := r.store.Span(model.AdminID, time.Time{}, time.Time{})
	check(r.t, err)
	for number := max(first, r.cursor+1); number <= span.Last; number++ {
		e, err := r.store.Event(number)
		if !errors.Is(err, model.ErrNotFound) {
			check(r.t, err)
			events = append(events, e)
		}
	}
	r.cursor = span.Last
	return events
}

// announced returns the events since the last call: a new entry's title, or else the type.
func (r *rig) announced() (titles []string) {
	for _, e := range r.events() {
		if e.Type == model.ItemCreated {
			titles = append(titles, e.Entry.Title)
		} else {
			titles = append(titles, string(e.Type))
		}
	}
	return titles
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// rssOf returns a feed with an entry for each title, the first on top.
func rssOf(titles ...string) string {
	var items strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&items, "<item><title>%[1]s</title><guid>id-%[1]s</guid><link>https://example.org/%[1]s</link></item>", title)
	}
	return channel(items.String())
}

func channel(items string) string {
	return `<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" xmlns:dc="http://purl.org/dc/elements/1.1/">` +
		`<channel><title>Harbour</title><link>https://example.org/</link>` + items + `</channel></rss>`
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.AllowUnexported(note{}, validators{}, hold{}, hints{}, lastReturn{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Fatalf("got %q, want it to contain %q", fmt.Sprint(got), want)
	}
}
