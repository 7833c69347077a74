package notifier

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A rig is a notifier on a real store, with one feed.
type rig struct {
	*Notifier
	store    *faultyStore
	opts     Options
	inMemory bool // requests go to receiver, not to sockets
	t        testing.TB
	dir      string
	feed     int64
	newest   int64 // event
	stop     func()

	mu       sync.Mutex
	logs     strings.Builder
	receiver receiverFunc
	arrivals []arrival
	onCommit func()
}

// What the manual promises.
const (
	downAfter      = 5
	probeInterval  = time.Minute
	longestSleep   = 30 * time.Second
	unsavedPerSlot = 32
	linesPerSecond = 20
	replyKept      = 1 << 10
)

// A faultyStore is a real store, of which a test can make one kind of write fail.
type faultyStore struct {
	*store.Store
	fanOut  func(userID, through int64, r model.Routing) error
	finish  func(url string, r model.Result) <-chan error
	release func(ctx context.Context, webhookID int64) error
}

func (s *faultyStore) SaveRouting(userID, through int64, r model.Routing) error {
	return s.fanOut(userID, through, r)
}

func (s *faultyStore) SaveResult(url string, r model.Result) <-chan error { return s.finish(url, r) }

func (s *faultyStore) Release(ctx context.Context, id int64) error { return s.release(ctx, id) }

// An arrival is a request, as a receiver saw it.
type arrival struct {
	*http.Request
	id   model.DeliveryID
	at   time.Time
	code int // of the reply
}

type receiverFunc func(arrival) (*http.Response, error)

// newRig returns a rig that sends over real sockets.
func newRig(t testing.TB, opts Options) *rig {
	r := &rig{t: t, dir: t.TempDir(), stop: func() {}}
	r.open(opts)
	t.Cleanup(func() {
		r.stop()
		r.must(r.store.Close())
	})
	feed, err := r.store.AddFeed(model.Feed{Name: "news", URL: "https://news.test/feed"}, 0)
	r.must(err)
	r.feed = feed.ID
	return r
}

// inBubble runs test on a fake clock, with a rig whose receiver is a function.
func inBubble(t *testing.T, receiver receiverFunc, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{})
		r.receiver, r.inMemory = receiver, true
		r.configure(Options{})
		test(t, r)
	})
}

func (r *rig) open(opts Options) {
	st, err := store.Open(store.Options{Dir: r.dir, OnCommit: func(time.Duration) {
		r.mu.Lock()
		onCommit := r.onCommit
		r.mu.Unlock()
		if onCommit != nil {
			onCommit()
		}
	}})
	r.must(err)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.NewTextHandler(r, nil)))
	r.Notifier, err = New(st, opts)
	r.must(err)
	r.store = &faultyStore{st, st.SaveRouting, st.SaveResult, st.Release}
	r.Notifier.store = r.store
	r.configure(opts)
}

// reopen stands for a new process on the same data.
func (r *rig) reopen() {
	r.stop()
	r.must(r.store.Close())
	r.open(r.opts)
}

func (r *rig) configure(opts Options) {
	opts.Logger = r.log()
	r.must(r.Configure(opts))
	r.opts = opts
	if r.inMemory {
		s := *r.settings.Load()
		s.Client.Transports = r
		r.settings.Store(&s)
	}
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		r.must(<-done)
	})
}

// pass lets time go by in a bubble, until all that was due has happened.
func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) contains(what, got, want string) {
	r.t.Helper()
	if !strings.Contains(got, want) {
		r.t.Fatalf("%s is %q, want it to contain %q", what, got, want)
	}
}

func (r *rig) addWebhook(w model.Webhook) int64 {
	r.t.Helper()
	w.Name = cmp.Or(w.Name, "hook")
	w.URL = cmp.Or(w.URL, "https://"+w.Name+".test/")
	w.Secret, w.AllFeeds = cmp.Or(w.Secret, NewSecret(w.Format)), true
	w, err := r.store.AddWebhook(w, 0)
	r.must(err)
	return w.ID
}

// addPager adds a webhook for alerts alone, which always answers.
func (r *rig) addPager() int64 {
	return r.addWebhook(model.Webhook{Name: "pager", Events: []model.EventType{model.WebhookFailing}})
}

func (r *rig) edit(id int64, change func(*model.Webhook)) {
	r.t.Helper()
	_, err := r.store.UpdateWebhook(id, func(w *model.Webhook) error { change(w); return nil })
	r.must(err)
}

func (r *rig) webhook(id int64) model.WebhookInfo {
	r.t.Helper()
	info, err := r.store.Webhook(id)
	r.must(err)
	return info
}

func (r *rig) delivery(webhook, event int64) (model.Job, []model.Attempt) {
	r.t.Helper()
	job, attempts, err := r.store.Delivery(model.DeliveryID{Webhook: webhook, Event: event})
	r.must(err)
	return job, attempts
}

// publish records a poll with count new entries, and returns their event numbers.
func (r *rig) publish(count int) (numbers []int64) {
	r.t.Helper()
	entry := model.Entry{Title: "Tide tables", URL: "https://news.test/tides", Summary: "Now online.", ContentHTML: "<p>Now online.</p>"}
	event := model.Event{Type: model.ItemCreated, Feed: model.Source{Name: "news"}, Entry: entry}
	r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: slices.Repeat([]model.Event{event}, count)}))
	for len(numbers) < count {
		events, err := r.store.Events(model.AdminID, r.newest, count)
		r.must(err)
		for _, e := range events {
			numbers, r.newest = append(numbers, e.Number), e.Number
		}
	}
	return numbers
}

// Write collects the log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.String()
}

func (r *rig) For(netguard.Permit) http.RoundTripper { return r }

func (r *rig) CloseIdleConnections() {}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	id, _ := model.ParseDeliveryID(req.Header.Get("Webhook-Id"))
	a := arrival{Request: req, id: id, at: time.Now()}
	r.mu.Lock()
	receiver, index := r.receiver, len(r.arrivals)
	r.arrivals = append(r.arrivals, a)
	r.mu.Unlock()
	if req.Host == "pager.test" {
		receiver = answering(http.StatusOK)
	}
	resp, err := receiver(a)
	if err == nil {
		r.mu.Lock()
		r.arrivals[index].code = resp.StatusCode
		r.mu.Unlock()
	}
	return resp, err
}

// receive changes how requests are answered from now on.
func (r *rig) receive(receiver receiverFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.receiver = receiver
}

// arrived returns the requests so far that keep approves of.
func (r *rig) arrived(keep func(arrival) bool) []arrival {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.arrivals), func(a arrival) bool { return !keep(a) })
}

func (r *rig) requests(webhook int64) []arrival {
	return r.arrived(func(a arrival) bool { return a.id.Webhook == webhook })
}

// sent returns the event of each request to a webhook, in order.
func (r *rig) sent(webhook int64) []int64 { return eventsOf(r.requests(webhook)) }

// accepted is sent, for the requests that got a 200.
func (r *rig) accepted(webhook int64) []int64 {
	return eventsOf(r.arrived(func(a arrival) bool { return a.id.Webhook == webhook && a.code == http.StatusOK }))
}

func eventsOf(arrivals []arrival) (events []int64) {
	for _, a := range arrivals {
		events = append(events, a.id.Event)
	}
	return events
}

// answering returns a receiver with one reply; header is names and values in turn.
func answering(code int, header ...string) receiverFunc {
	return func(arrival) (*http.Response, error) {
		resp := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(""))}
		for pair := range slices.Chunk(header, 2) {
			resp.Header.Set(pair[0], pair[1])
		}
		return resp, nil
	}
}

func unreachable(arrival) (*http.Response, error) { return nil, syscall.ECONNREFUSED }

func hanging(a arrival) (*http.Response, error) {
	<-a.Context().Done()
	return nil, a.Context().Err()
}

func delayed(d time.Duration, receiver receiverFunc) receiverFunc {
	return func(a arrival) (*http.Response, error) {
		time.Sleep(d)
		return receiver(a)
	}
}

// when answers the requests that match with then, and the others with a 200.
func when(match func(arrival) bool, then receiverFunc) receiverFunc {
	return func(a arrival) (*http.Response, error) {
		if match(a) {
			return then(a)
		}
		return answering(http.StatusOK)(a)
	}
}

func isEvent(number int64) func(arrival) bool {
	return func(a arrival) bool { return a.id.Event == number }
}
