package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A receiver checks that each webhook gets the posts that it is owed, once
// each, and no others. It does little else, since a slow receiver would hide
// the difference between senders.
type receiver struct {
	origin string
	delay  atomic.Int64 // of each reply, in nanoseconds

	mu       sync.Mutex
	owed     map[delivery]bool
	fault    error // the first
	requests int
	lastAt   time.Time
	last     message
}

type delivery struct {
	hook int
	post
}

// A message is a request to a webhook.
type message struct {
	Header http.Header
	Body   []byte
}

// sink is the webhook that takes anything, for the floor's one body.
const sink = -1

var messageBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newReceiver(origin string) *receiver {
	return &receiver{origin: origin, owed: map[delivery]bool{}}
}

func (r *receiver) hookURL(hook int) string { return r.origin + "/hooks/" + strconv.Itoa(hook) }

func (r *receiver) expect(hook int, posts []post) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range posts {
		r.owed[delivery{hook, p}] = true
	}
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
	if err := r.missing(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fault
}

// latest returns how many requests there have been, and the last with its time.
func (r *receiver) latest() (requests int, at time.Time, m message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests, r.lastAt, message{r.last.Header, bytes.Clone(r.last.Body)}
}

func (r *receiver) receive(w http.ResponseWriter, req *http.Request) {
	at, body := time.Now(), messageBuffers.Get().(*bytes.Buffer)
	defer messageBuffers.Put(body)
	body.Reset()
	_, readErr := body.ReadFrom(req.Body)
	hook, err := strconv.Atoi(strings.TrimPrefix(req.URL.Path, "/hooks/"))
	if readErr != nil || err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	d := delivery{hook, postIn(body.Bytes())}
	time.Sleep(time.Duration(r.delay.Load()))

	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.owed[d] && hook != sink && r.fault == nil {
		r.fault = fmt.Errorf("webhook %d got post %d of feed %d twice, or was not owed it", hook, d.number, d.feed)
	}
	delete(r.owed, d)
	r.requests++
	r.lastAt, r.last = at, message{req.Header, append(r.last.Body[:0], body.Bytes()...)}
	w.WriteHeader(http.StatusNoContent)
}

// postIn returns the post that a JSON body names, or one with the number zero.
func postIn(body []byte) (p post) {
	_, title, _ := bytes.Cut(body, []byte(`"title":"`+titlePrefix))
	name, _, _ := bytes.Cut(title, []byte(":"))
	feed, number, _ := strings.Cut(string(name), ".")
	p.feed, _ = strconv.Atoi(feed)
	p.number, _ = strconv.Atoi(number)
	return p
}
