package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A tenant is an ordinary user with a key, and a farm for their feeds and webhooks.
type tenant struct {
	api
	b    *bench
	d    *daemon
	name string
	farm *farm

	bodies []string // that a load has prepared
	notes  string   // that its row must add

	mu       sync.Mutex
	requests int
	answered []seconds         // how long each success took
	refused  map[int][]seconds // by status
}

func (b *bench) addTenant(ctx context.Context, d *daemon, name string) (*tenant, error) {
	if err := d.post(ctx, "/v1/users", `{"name": %q}`, name); err != nil {
		return nil, err
	}
	client, err := d.signInAs(ctx, name)
	return &tenant{api: client, b: b, d: d, name: name, refused: map[int][]seconds{}}, err
}

// setQuota takes members of a JSON object.
func (t *tenant) setQuota(ctx context.Context, format string, args ...any) error {
	return t.d.send(ctx, http.MethodPatch, "/v1/users/"+t.name, `{"quota": {`+fmt.Sprintf(format, args...)+`}}`, io.Discard)
}

// allowRequests lifts the quota that would pace the tenant's polls.
func (t *tenant) allowRequests(ctx context.Context) error {
	return t.setQuota(ctx, `"requestsPerMinute": 10000`)
}

type usage struct {
	Feeds, Webhooks, PendingDeliveries int
	Storage                            float64
}

// usage asks as admin, so that it does not wait behind the tenant's own requests.
func (t *tenant) usage(ctx context.Context) (usage, error) {
	var user struct{ Usage usage }
	err := t.d.decode(ctx, http.MethodGet, "/v1/users/"+t.name, &user)
	return user.Usage, err
}

// A feedState is how a feed's last poll went.
type feedState struct {
	Entries   int
	LastError string
}

func (f feedState) String() string { return cmp.Or(f.LastError, comma(f.Entries)+" entries") }

func (t *tenant) feedStates(ctx context.Context) ([]feedState, error) {
	var page struct{ Data []feedState }
	err := t.d.as(t.name).decode(ctx, http.MethodGet, "/v1/feeds", &page)
	return page.Data, err
}

func (t *tenant) serve(s farmSetup) (err error) {
	t.farm, err = t.b.startFarm(s)
	return err
}

// follow serves feeds, and adds each with the given members of a JSON object.
func (t *tenant) follow(ctx context.Context, s farmSetup, settings ...string) error {
	if err := t.serve(s); err != nil {
		return err
	}
	return inParallel(s.feeds, 1, func(feed int) error { return t.post(ctx, "/v1/feeds", "%s", t.feed(feed, settings...)) })
}

// feed returns the body that adds a feed.
func (t *tenant) feed(feed int, settings ...string) string {
	own := fmt.Sprintf(`"name": %q, "url": %q`, feedName(feed), t.farm.url(feed))
	return "{" + strings.Join(append([]string{own}, settings...), ", ") + "}"
}

// addWebhooks adds so many, which take any post.
func (t *tenant) addWebhooks(ctx context.Context, n int, paused bool) error {
	return inParallel(n, 4, func(i int) error {
		return t.post(ctx, "/v1/webhooks", `{"name": "hook-%d", "url": "%s?%[1]d", "paused": %[3]t}`, i, t.farm.sinkURL(), paused)
	})
}

// request makes one request of a load, and notes its end. Neither a 429, a 413 nor the end of ctx is an error.
func (t *tenant) request(ctx context.Context, method, path, body string) error {
	const pauseIfRefused = 100 * time.Millisecond
	began := time.Now()
	err := t.send(ctx, method, path, body, io.Discard)
	status := statusOf(err)
	refused := status == http.StatusTooManyRequests || status == http.StatusRequestEntityTooLarge

	t.mu.Lock()
	t.requests++
	if refused {
		t.refused[status] = append(t.refused[status], since(began))
	} else if err == nil {
		t.answered = append(t.answered, since(began))
	}
	t.mu.Unlock()

	if refused {
		time.Sleep(pauseIfRefused)
	}
	if !refused && ctx.Err() == nil {
		return err
	}
	return nil
}

// burst makes so many requests at once, with each of the bodies in turn.
func (t *tenant) burst(ctx context.Context, n int, method, path string, bodies ...string) error {
	return inParallel(n, n, func(i int) error { return t.request(ctx, method, path, bodies[i%len(bodies)]) })
}

func (t *tenant) bodySize(i int) megabytes { return megabytes(len(t.bodies[i])) / 1e6 }

func (t *tenant) successes() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.answered)
}

// replies says what became of the load's requests.
func (t *tenant) replies() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	parts, open := []string{fmt.Sprintf("%d sent", t.requests)}, t.requests
	add := func(what string, times []seconds) {
		if len(times) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (median %s, worst %s)", len(times), what, median(times), slices.Max(times)))
			open -= len(times)
		}
	}
	add("answered", t.answered)
	add("got 429", t.refused[http.StatusTooManyRequests])
	add("got 413", t.refused[http.StatusRequestEntityTooLarge])
	if open > 0 {
		parts = append(parts, fmt.Sprintf("%d unanswered at the end", open))
	}
	return strings.Join(parts, ", ")
}
