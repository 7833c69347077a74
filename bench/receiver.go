package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A receiver checks that the webhook gets the posts that it is owed, once each,
// and no others. It does little else, since a slow receiver would hide the
// difference between senders.
type receiver struct {
	mu    sync.Mutex
	owed  map[post]bool
	fault error // the first
	last  message

	arrived, strays int // posts that were owed, and that were not

	mark     []byte // if not nil, what each post should hold
	unmarked int
}

// A message is a request to a webhook.
type message struct {
	Header http.Header
	Body   []byte
	At     time.Time
}

// sinkPath accepts any post. It is for the floor, which repeats one request.
const sinkPath = "/sink"

func newReceiver() *receiver { return &receiver{owed: map[post]bool{}} }

func (r *receiver) expect(p post) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owed[p] = true
}

// missing is nil once all that was expected has arrived.
func (r *receiver) missing() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.owed) > 0 {
		return fmt.Errorf("%d posts have not arrived", len(r.owed))
	}
	return nil
}

// check is nil if exactly what was expected has arrived.
func (r *receiver) check() error {
	missing := r.missing()
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(missing, r.fault)
}

// lookFor has the receiver count from now on the posts that lack mark.
func (r *receiver) lookFor(mark string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mark = []byte(mark)
}

func (r *receiver) withoutMark() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unmarked
}

func (r *receiver) counts() (arrived, strays, owed int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.arrived, r.strays, len(r.owed)
}

func (r *receiver) latest() message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last
}

func (r *receiver) receive(w http.ResponseWriter, req *http.Request) {
	m := message{req.Header, make([]byte, max(req.ContentLength, 0)), time.Now()}
	_, _ = io.ReadFull(req.Body, m.Body) // A body that is cut short names no post that is owed.
	p := postIn(m.Body)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owed[p] {
		r.arrived++
	} else if req.URL.Path != sinkPath {
		r.strays++
		r.fault = cmp.Or(r.fault, fmt.Errorf("the webhook got post %d of feed %d twice, or was not owed it", p.number, p.feed))
	}
	if !bytes.Contains(m.Body, r.mark) {
		r.unmarked++
	}
	delete(r.owed, p)
	r.last = m
	w.WriteHeader(http.StatusNoContent)
}

// postIn returns the post that a JSON body names, or the zero post.
func postIn(body []byte) (p post) {
	_, title, _ := bytes.Cut(body, []byte(`"title":"`+titlePrefix))
	name, _, _ := bytes.Cut(title, []byte(":"))
	feed, number, _ := strings.Cut(string(name), ".")
	p.feed, _ = strconv.Atoi(feed)
	p.number, _ = strconv.Atoi(number)
	return p
}
