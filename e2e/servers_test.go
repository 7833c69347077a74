package e2e

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A publisher serves RSS feeds on loopback, each at /NAME. Any other path is a
// file in its directory.
type publisher struct {
	*httptest.Server

	mu     sync.Mutex
	posts  map[string][]post
	status map[string]int
	edits  int
}

type post struct {
	title string
	at    time.Time
}

func newPublisher(t tester, dir string) *publisher {
	p := &publisher{posts: map[string][]post{}, status: map[string]int{}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		p.mu.Lock()
		posts, status := p.posts[name], cmp.Or(p.status[name], http.StatusOK)
		etag := fmt.Sprintf(`"%d"`, len(posts)+p.edits)
		p.mu.Unlock()
		switch {
		case status != http.StatusOK:
			w.WriteHeader(status)
		case posts == nil:
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		case r.Header.Get("If-None-Match") == etag:
			w.Header().Set("ETag", etag)
			w.WriteHeader(http.StatusNotModified)
		default:
			w.Header().Set("Content-Type", "application/rss+xml")
			w.Header().Set("ETag", etag)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(rss(name, posts)))
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func rss(feed string, posts []post) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<rss version="2.0"><channel><title>The %s</title><link>https://example.org/%[1]s</link>`, feed)
	for i, p := range slices.Backward(posts) {
		fmt.Fprintf(&b, `<item><guid>%s-%d</guid><link>https://example.org/%[1]s/%[2]d</link><title>%s</title><pubDate>%s</pubDate></item>`,
			feed, i+1, html.EscapeString(p.title), p.at.Format(time.RFC1123Z))
	}
	return b.String() + `</channel></rss>`
}

// publish adds a post to a feed, which exists from then on.
func (p *publisher) publish(feed, title string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.posts[feed] = append(p.posts[feed], post{title, time.Now()})
}

// retitle gives a feed's newest post another title.
func (p *publisher) retitle(feed, title string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	posts := slices.Clone(p.posts[feed]) // A request may be reading them.
	posts[len(posts)-1].title = title
	p.posts[feed] = posts
	p.edits++
}

// serve makes a feed answer with a status; 200 mends it.
func (p *publisher) serve(feed string, status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status[feed] = status
}

// A receiver takes requests on loopback for any number of hooks, each at /NAME.
type receiver struct {
	*httptest.Server
	t tester

	monitor
	requests map[string][]request
	replies  map[string]reply
}

type request struct {
	header http.Header
	body   []byte
	status int // of the reply
}

type reply struct {
	status int
	body   string
}

func newReceiver(t tester) *receiver {
	r := &receiver{t: t, requests: map[string][]request{}, replies: map[string]reply{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the sender was killed, so this one does not count
		}
		var answer reply
		r.update(func() {
			hook := strings.TrimPrefix(req.URL.Path, "/")
			answer = cmp.Or(r.replies[hook], reply{status: http.StatusOK})
			r.requests[hook] = append(r.requests[hook], request{req.Header, body, answer.status})
		})
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(r.Close)
	return r
}

// reply sets what a hook answers from now on.
func (r *receiver) reply(hook string, status int, body string) {
	r.update(func() { r.replies[hook] = reply{status, body} })
}

// await returns a hook's requests once they are enough.
func (r *receiver) await(hook string, enough func([]request) bool) (requests []request) {
	if !r.until(func() bool { requests = r.requests[hook]; return enough(requests) }) {
		r.t.Fatalf("hook %s has %d requests, and not what the test waits for", hook, len(requests))
	}
	return requests
}
