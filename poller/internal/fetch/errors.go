package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/internal/netguard"
)

// MaxRetryAfter is the longest pause that a server is granted.
const MaxRetryAfter = 6 * time.Hour

const askPublisher = "if it lasts, tell the publisher"

// ErrNoDocument is for a 304 to a caller that has no document which it could stand for.
var ErrNoDocument = errors.New("the server answered 304 Not Modified, but has never sent the document; " + askPublisher)

var (
	errNotWeb           = errors.New("the feed's URL is not a web address; write one like https://example.org/feed.xml")
	errBadLocation      = errors.New("the server redirects to something that is not a web address; " + askPublisher)
	errTooManyRedirects = fmt.Errorf("the server redirects more than the limit of %d times; check the URL in a browser", maxRedirects)
	errCutOff           = errors.New("the document is cut off before its end; " + askPublisher)
)

func errTimeout(d time.Duration) error {
	return fmt.Errorf("the server did not finish answering within %s; raise polling.timeout if it is only slow", d)
}

func errTooLarge(limit int64) error {
	return fmt.Errorf("the document is larger than the limit of %s; raise polling.max_body if it is really a feed", humanize.Bytes(uint64(limit)))
}

func errCompression(coding string) error {
	return fmt.Errorf("the document's %s compression is damaged, or its Content-Encoding is wrong; %s", coding, askPublisher)
}

// A StatusError is an answer that is neither a document nor a redirect.
type StatusError struct {
	Code        int
	RetryAfter  time.Duration // the pause that a 429 or 503 asks for, or zero
	Credentials bool          // the request carried some
}

// NewStatusError describes resp. credentials says whether its request carried any.
func NewStatusError(resp *http.Response, credentials bool) *StatusError {
	wait, _ := httpfail.RetryAfter(resp.StatusCode, resp.Header, time.Now(), MaxRetryAfter)
	return &StatusError{Code: resp.StatusCode, RetryAfter: wait, Credentials: credentials}
}

func (e *StatusError) Error() string {
	remedy := "; " + askPublisher
	switch e.Code {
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
	case http.StatusServiceUnavailable:
		if e.RetryAfter > 0 {
			remedy = ", and asked for a pause; try again later"
		}
	}
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))) + remedy
}

// A describedError replaces the message of its cause.
type describedError struct {
	message string
	cause   error
}

func (e *describedError) Error() string { return e.message }
func (e *describedError) Unwrap() error { return e.cause }

// networkError says why a request got no reply, or not all of one.
func networkError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if blocked, ok := errors.AsType[*netguard.BlockedError](err); ok {
		return blocked
	}
	if file, ok := errors.AsType[*netguard.FileError](err); ok {
		return file
	}
	cause, remedy := httpfail.Describe(err, "server")
	return &describedError{cause + "; " + cmp.Or(remedy, askPublisher), err}
}
