// Package hubtest is a WebSub hub for tests, written from the W3C Recommendation.
// Like WordPress.com's, it needs hub.verify too.
package hubtest

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Hub takes subscriptions, verifies them after it has answered, and ends them
// with their leases.
type Hub struct {
	Client *http.Client  // that reaches subscribers
	Lease  time.Duration // that it grants

	VerifiesFirst bool // and only then answers, as WordPress.com's does even if asked not to

	mu            sync.Mutex
	subscriptions []Subscription
	modes         []string
}

// A Subscription is one that a subscriber has confirmed.
type Subscription struct {
	Topic, Callback, Secret string
	Until                   time.Time
}

// ServeHTTP takes a request to subscribe or unsubscribe (section 5.1).
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mode := r.PostFormValue("hub.mode")
	s := Subscription{Topic: r.PostFormValue("hub.topic"), Callback: r.PostFormValue("hub.callback"), Secret: r.PostFormValue("hub.secret")}
	if mode != "subscribe" && mode != "unsubscribe" || s.Topic == "" || s.Callback == "" || len(s.Secret) >= 200 {
		http.Error(w, "the request is not valid", http.StatusBadRequest)
		return
	}
	if r.PostFormValue("hub.verify") == "" {
		http.Error(w, "hub.verify is empty", http.StatusBadRequest)
		return
	}
	h.mu.Lock()
	h.modes = append(h.modes, mode)
	h.mu.Unlock()
	if h.VerifiesFirst {
		h.verify(mode, s)
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.WriteHeader(http.StatusAccepted)
	go h.verify(mode, s)
}

// verify changes nothing unless the subscriber echoes the challenge (section 5.3).
func (h *Hub) verify(mode string, s Subscription) {
	challenge := rand.Text()
	s.Until = time.Now().Add(h.Lease)
	status, body := h.Ask(s.Callback, url.Values{
		"hub.mode": {mode}, "hub.topic": {s.Topic}, "hub.challenge": {challenge}, "hub.lease_seconds": {strconv.Itoa(int(h.Lease.Seconds()))},
	})
	if status/100 != 2 || body != challenge {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscriptions = slices.DeleteFunc(h.subscriptions, func(old Subscription) bool { return old.Topic == s.Topic && old.Callback == s.Callback })
	if mode == "subscribe" {
		h.subscriptions = append(h.subscriptions, s)
	}
}

// Ask sends a GET to a callback. The status is zero if there is no answer.
func (h *Hub) Ask(callback string, query url.Values) (status int, body string) {
	return h.send(http.MethodGet, callback+"?"+query.Encode(), "", "")
}

// Push sends content to a subscription, signed with its secret (sections 7 and 7.1).
func (h *Hub) Push(s Subscription, content string) (status int) {
	mac := hmac.New(sha256.New, []byte(s.Secret))
	mac.Write([]byte(content))
	status, _ = h.send(http.MethodPost, s.Callback, fmt.Sprintf("sha256=%x", mac.Sum(nil)), content)
	return status
}

// Publish pushes content to a topic's subscriptions, and returns how many took it.
func (h *Hub) Publish(topic, content string) (taken int) {
	for _, s := range h.Subscriptions(topic) {
		if h.Push(s, content)/100 == 2 {
			taken++
		}
	}
	return taken
}

func (h *Hub) send(method, target, signature, content string) (status int, body string) {
	req, err := http.NewRequestWithContext(context.Background(), method, target, strings.NewReader(content))
	if err != nil {
		return 0, ""
	}
	if signature != "" {
		req.Header.Set("X-Hub-Signature", signature)
	}
	resp, err := h.Client.Do(req)
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body) // A part of it matches no challenge.
	return resp.StatusCode, string(data)
}

// Subscriptions returns those of a topic whose leases are in force.
func (h *Hub) Subscriptions(topic string) []Subscription {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.subscriptions), func(s Subscription) bool { return s.Topic != topic || !time.Now().Before(s.Until) })
}

// TakeRequests returns the modes of the requests since the last call.
func (h *Hub) TakeRequests() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	modes := h.modes
	h.modes = nil
	return modes
}
