// Package httpfail reads the failures of HTTP requests, for polls and
// deliveries alike: why there was no reply, whether the fault is this machine's,
// and how long a server asks to be left alone.
package httpfail

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const maxCause = 300 // characters

// ErrShortage says that a request was not made because all the connections that
// the limit on open files allows are in use.
var ErrShortage = errors.New("feedlatch has no open file to spare for another connection")

// IsShortage reports whether a request failed because this machine ran out of
// open files or socket memory. That says nothing about the other end, and must
// not count against it.
func IsShortage(err error) bool {
	if errors.Is(err, ErrShortage) {
		return true
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
		// A DNSError keeps only the text of its cause.
		if errors.Is(err, errno) || isLookup && strings.HasSuffix(lookup.Err, errno.Error()) {
			return true
		}
	}
	return false
}

// Describe says why a request got no reply, and what may mend that, if it knows.
// peer is the word for the other end, such as "server" or "receiver".
//
// A failure reads the same each time it happens, without port numbers or the
// time of day. The words are one line, and hold no more of a URL than its host.
func Describe(err error, peer string) (cause, remedy string) {
	cause, remedy = describe(err, peer)
	return text.Cut(text.Line(cause), maxCause), remedy
}

func describe(err error, peer string) (cause, remedy string) {
	if IsShortage(err) {
		return "this machine is short of open files or socket memory", "raise the limit (ulimit -n, or LimitNOFILE under systemd)"
	}
	op, isOp := errors.AsType[*net.OpError](err)
	if isOp && op.Op == "proxyconnect" {
		cause, _ = describe(op.Err, "proxy")
		return "cannot reach the proxy: " + cause, "check the proxy setting"
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		// What comes before the last colon names the sockets of this one query.
		last := lookup.Err[strings.LastIndex(lookup.Err, ":")+1:]
		return "cannot look up " + lookup.Name + ": " + last, "check the URL and this machine's DNS"
	}
	if cause, remedy = describeTLS(err, peer); cause != "" {
		return cause, remedy
	}
	checkPeer := "check the URL and that the " + peer + " is up"
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error(), checkPeer
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the " + peer + " closed the connection without a reply", ""
	case errors.Is(err, context.Canceled):
		return "cancelled before a reply came", ""
	case isOp:
		return op.Err.Error(), checkPeer
	}
	// net/http quotes what it could not parse, and a server may have echoed the request.
	cause, _, _ = strings.Cut(redact.Error(err).Error(), ` "`)
	return strings.TrimSuffix(cause, ":"), ""
}

// RetryAfter returns the pause, from zero to longest, that a reply's Retry-After
// asks for. ok is false if the header is missing or unreadable, or the status is
// neither 429 nor 503. A date is measured by the server's own clock if the reply
// shows it, and otherwise from now.
func RetryAfter(status int, header http.Header, now time.Time, longest time.Duration) (wait time.Duration, ok bool) {
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := strings.TrimSpace(header.Get("Retry-After"))
	seconds, err := strconv.ParseFloat(value, 64)
	if err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), longest), true
}
