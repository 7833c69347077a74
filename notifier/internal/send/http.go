package send

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	replyKept   = 1 << 10 // bytes
	replyRead   = 8 << 10 // enough for a service's JSON, and for most connections to be reused
	errorLength = 400     // characters

	// maxResends bounds how often one attempt moves on to another connection.
	maxResends = 3
)

// Transports hands out the connections that a webhook may use.
type Transports interface {
	For(netguard.Permit) http.RoundTripper
	CloseIdleConnections()
}

// A Client makes attempts. It is safe for concurrent use.
type Client struct {
	Transports Transports
	Relay      Relay
	Timeout    time.Duration // of one attempt
	UserAgent  string
}

// Attempt renders a message and sends it to t.
func (c Client) Attempt(ctx context.Context, t *Target, m format.Message) Outcome {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	began := time.Now()
	o := c.send(ctx, t, m, began)

	a := &o.Attempt
	a.At, a.Duration, a.Status = began, time.Since(began), model.Success
	if o.Kind != Accepted {
		a.Status, a.Error = model.Failed, text.Cut(text.Line(t.mask(a.Error)), errorLength)
	}
	a.Reply = t.mask(a.Reply)
	if len(a.Reply) > replyKept {
		a.Reply = strings.ToValidUTF8(a.Reply[:replyKept], "")
	}
	return o
}

func (c Client) send(ctx context.Context, t *Target, m format.Message, now time.Time) Outcome {
	rendered, err := render(t, m, now)
	if err != nil {
		return unrenderable(err)
	}
	if rendered.Mail != nil {
		return c.overSMTP(ctx, t, rendered.Mail, now)
	}
	return c.overHTTP(ctx, t, rendered)
}

func (c Client) overHTTP(ctx context.Context, t *Target, rendered format.Request) Outcome {
	for {
		req, err := c.newRequest(ctx, rendered)
		if err != nil {
			return unrenderable(err)
		}
		resp, err := roundTrip(c.Transports.For(t.permit()), req)
		if err != nil {
			return c.noReply(ctx, err, "receiver")
		}
		body := readReply(resp, max(rendered.ReplySize, replyRead))
		resp.Body.Close()
		hint := t.Format.Read(resp.StatusCode, resp.Header, body)
		next := rendered.Examine(resp.StatusCode, body, &hint)
		o := OfReply(resp.StatusCode, resp.Header, hint, time.Now())
		next = cmp.Or(next, rendered.Next(o.Kind == Accepted, hint))
		if next != nil {
			rendered = *next
			continue
		}
		o.Attempt.Reply = cmp.Or(hint.Note, string(body[:min(len(body), replyRead)]))
		if o.Kind == Accepted {
			o.Attempt.Posted = rendered.Posted(hint)
		}
		return o
	}
}

// render renders and signs a message. A fault, even a panic, fails only this delivery.
func render(t *Target, m format.Message, now time.Time) (r format.Request, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	return t.Format.Render(t.Webhook, m, now)
}

func unrenderable(err error) Outcome {
	return failure(Rejected, "cannot make the request: "+redact.Error(err).Error())
}

func failure(kind Kind, problem string) Outcome {
	return Outcome{Kind: kind, Attempt: model.Attempt{Error: problem}}
}

func (c Client) newRequest(ctx context.Context, r format.Request) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header = r.Header
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", c.UserAgent)
	}
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
}

// roundTrip does without an http.Client, which would follow a redirect with a GET.
//
// A receiver may close an idle connection just as we write to it. net/http does
// not repeat a POST then, so this does: the repeat has the same id, and would
// otherwise come a minute later, out of order.
func roundTrip(transport http.RoundTripper, req *http.Request) (*http.Response, error) {
	var reused, replied atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
		GotFirstResponseByte: func() { replied.Store(true) },
	})
	for resends := 0; ; resends++ {
		reused.Store(false)
		try := req.WithContext(ctx)
		try.Body, _ = req.GetBody() // a bytes.Reader's cannot fail
		resp, err := transport.RoundTrip(try)
		if err == nil || !reused.Load() || replied.Load() || ctx.Err() != nil || resends == maxResends {
			return resp, err
		}
	}
}

func (c Client) noReply(ctx context.Context, err error, peer string) Outcome {
	if blocked, ok := errors.AsType[*netguard.BlockedError](err); ok {
		return failure(Unavailable, "blocked: "+blocked.Error())
	}
	cause, _ := httpfail.Describe(err, peer)
	file, badFile := errors.AsType[*netguard.FileError](err)
	switch {
	case httpfail.IsShortage(err):
		return failure(Unsent, cause)
	case badFile:
		return failure(Unavailable, file.Error())
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		o := failure(Unavailable, "no reply within "+c.Timeout.String())
		o.TimedOut = true
		return o
	}
	return failure(Unavailable, cause)
}

// readReply returns the start of a body. The status decides, so a body that
// breaks off or never ends is no error.
func readReply(resp *http.Response, size int64) []byte {
	if resp.StatusCode == http.StatusSwitchingProtocols {
		return nil // The body is the bare connection, which the timeout no longer covers.
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, size))
	return body
}

// OfReply returns the outcome of an HTTP reply, given what its format read in it.
func OfReply(status int, header http.Header, hint format.Hint, now time.Time) Outcome {
	status = cmp.Or(hint.Status, status)
	o := Outcome{Wait: hint.Wait, Parts: hint.Parts, Attempt: model.Attempt{Code: status}}
	if wait, told := httpfail.RetryAfter(status, header, now, LongestWait); told {
		o.Wait = max(o.Wait, wait, time.Second)
	}
	switch {
	case status >= 200 && status < 300:
		o.Kind = Accepted
		return o
	case status == http.StatusGone, hint.Final == format.FinalForURL:
		o.Kind = Gone
	case hint.Final == format.FinalForMessage:
		o.Kind = Rejected
	case outOfService(status):
		o.Kind = Unavailable
	case status >= 500, hint.Unavailable:
		o.Kind = Errored
	case status == http.StatusTooManyRequests, o.Wait > 0:
		o.Kind = Throttled
	default:
		o.Kind = Refused
	}
	o.Attempt.Error = describeStatus(status, hint.Reason)
	return o
}

// outOfService reports whether a server, or a proxy in front of it, says that
// the application is not running. Cloudflare uses 520 to 530 for that.
func outOfService(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout || status >= 520 && status <= 530
}

func describeStatus(code int, reason string) string {
	status := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", code, http.StatusText(code)))
	switch {
	case reason != "":
		return status + ": " + reason
	case code >= 300 && code < 400:
		return status + ", and a redirect is not followed; give the webhook the final URL"
	}
	return status
}
