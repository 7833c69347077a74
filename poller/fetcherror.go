package poller

import (
	"compress/flate"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

const (
	maxHold     = 6 * time.Hour
	defaultHold = time.Minute // after a 429 that does not say how long
)

// A statusError is an answer that is neither a document nor a redirect.
type statusError struct {
	code       int
	retryAfter time.Duration // negative if the server did not say
}

func newStatusError(resp *http.Response, now time.Time) *statusError {
	return &statusError{resp.StatusCode, retryAfter(resp.Header, now)}
}

func (e *statusError) Error() string {
	remedy := askPublisher
	switch e.code {
	case http.StatusUnauthorized:
		remedy = "; check the feed's username, password and headers"
	case http.StatusForbidden:
		remedy = "; check the feed's credentials, or try another User-Agent in its headers"
	case http.StatusNotFound:
		remedy = "; check the URL"
	case http.StatusGone:
		remedy = ", so polling has stopped; change the URL, or resume the feed to try again"
	case http.StatusTooManyRequests:
		remedy = "; give the site's feeds a longer schedule"
	}
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))) + remedy
}

// hold returns for how long the site is to be left alone.
func (e *statusError) hold() time.Duration {
	if e.retryAfter < 0 && e.code == http.StatusTooManyRequests {
		return defaultHold
	}
	return max(e.retryAfter, 0)
}

// retryAfter measures a date by the server's own clock, if it shows it.
func retryAfter(h http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxHold.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return -1
	}
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		now = date
	}
	return min(max(until.Sub(now), 0), maxHold)
}

// networkError words a failure so that it reads the same each time it happens,
// without the port numbers that differ from one connection to the next.
func networkError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if held, ok := errors.AsType[*heldError](err); ok {
		return held
	}
	if blocked, ok := errors.AsType[*netguard.BlockedError](err); ok {
		return blocked
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot find the address of %s; check the URL and this machine's DNS", clip(dns.Name, maxName))
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, _, _ := strings.Cut(cert.Err.Error(), ": current time")
		return fmt.Errorf("the server's certificate is refused (%s); check this machine's clock and CA certificates, or tell the publisher", clip(cause, maxName))
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		if inner, ok := errors.AsType[*net.OpError](op.Err); ok { // a proxy's
			return fmt.Errorf("cannot reach the proxy (%w); check the proxy setting", inner.Err)
		}
		return fmt.Errorf("the connection failed (%w); check the URL and that the server is up", op.Err)
	}
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case corrupt, errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return errors.New("the document's gzip compression is damaged" + askPublisher)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutOff
	case errors.Is(err, io.EOF):
		return errors.New("the server closed the connection without an answer" + askPublisher)
	}
	// net/http quotes what it could not parse, and a server may have echoed the request.
	cause, _, _ := strings.Cut(err.Error(), ` "`)
	return errors.New(clip(strings.TrimSuffix(cause, ":"), 300))
}
