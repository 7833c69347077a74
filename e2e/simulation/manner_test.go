package simulation

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// latency is the least time that a reply takes, so that requests can overlap.
const latency = 50 * time.Millisecond

// A manner is how a publisher or receiver answers.
type manner struct {
	status     int // zero for the usual reply
	retryAfter string
	delay      time.Duration
	hangsUp    bool // before any reply
	breaksOff  bool // a publisher hangs up within its reply
	garbles    bool // a publisher's document is cut short
}

const forever = 24 * time.Hour

func (m manner) String() string {
	switch {
	case m.hangsUp, m.breaksOff:
		return "hangs up"
	case m.garbles:
		return "cuts its document short"
	case m.delay == forever:
		return "never answers"
	case m.status == 0:
		return fmt.Sprint("answers after ", latency+m.delay)
	}
	return fmt.Sprintf("answers %d after %v, Retry-After: %q", m.status, latency+m.delay, m.retryAfter)
}

func (m manner) works() bool { return m.status == 0 && !m.hangsUp && !m.breaksOff && !m.garbles }

// pause returns how long the reply asks to be left alone, if it does.
func (m manner) pause() (time.Duration, bool) {
	seconds, err := strconv.Atoi(m.retryAfter)
	asks := m.status == http.StatusTooManyRequests || m.status == http.StatusServiceUnavailable && err == nil
	return time.Duration(seconds) * time.Second, asks
}

// wait reports whether the client is still there when the reply is due.
func (m manner) wait(r *http.Request) bool {
	select {
	case <-time.After(latency + m.delay):
		return true
	case <-r.Context().Done():
		return false
	}
}

// refuse gives the reply of a manner that does not work.
func (m manner) refuse(w http.ResponseWriter) {
	if m.retryAfter != "" {
		w.Header().Set("Retry-After", m.retryAfter)
	}
	switch {
	case m.hangsUp:
		panic(http.ErrAbortHandler)
	case m.garbles:
		fmt.Fprint(w, "<rss><channel><item><title>cut sho")
	case m.breaksOff:
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, "<rss>")
	default:
		w.WriteHeader(m.status)
	}
}
