package notifier

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/store"
)

const (
	replyKept   = 1 << 10 // bytes
	replyRead   = 8 << 10 // enough for a service's JSON, and for most connections to be reused
	errorLength = 400     // characters
)

// attempt makes one request for job. Nothing in the outcome's attempt holds a
// secret of the webhook.
func (n *Notifier) attempt(ctx context.Context, t *target, job store.Job) outcome {
	o := outcome{delivery: job.Delivery, url: t.URL, attempt: store.Attempt{At: time.Now(), Status: store.Success}}
	if problem := n.send(ctx, t, job.Events, &o); problem != "" {
		o.attempt.Status, o.attempt.Error = store.Failed, text.Cut(text.Line(t.mask(problem)), errorLength)
	}
	o.attempt.Duration = time.Since(o.attempt.At)
	return o
}

// send notes the reply in o, and returns what went wrong, if anything.
func (n *Notifier) send(ctx context.Context, t *target, events []store.Event, o *outcome) (problem string) {
	s := n.settings.Load()
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	req, err := t.newRequest(ctx, events, s.UserAgent, o.attempt.At)
	if err != nil {
		o.final = finalForMessage
		return "cannot make the request: " + redact.Error(err).Error()
	}

	// Not through an http.Client, which would follow a redirect with a GET.
	resp, err := n.transport(t.permit()).RoundTrip(req)
	if err != nil {
		if o.timedOut = errors.Is(ctx.Err(), context.DeadlineExceeded); o.timedOut {
			return "no reply within " + s.Timeout.String()
		}
		return describeError(err)
	}
	defer resp.Body.Close()

	// The status decides: a body that breaks off or never ends changes nothing.
	// That of a 101 is the bare connection, which the timeout no longer covers.
	code := resp.StatusCode
	var body []byte
	if code != http.StatusSwitchingProtocols {
		body, _ = io.ReadAll(io.LimitReader(resp.Body, replyRead))
	}
	hint := t.format.read(code, resp.Header, body)
	o.final, o.wait = hint.final, max(hint.wait, retryAfter(code, resp.Header, time.Now()))
	o.attempt.Code, o.attempt.Reply = code, t.mask(string(body))
	if reply := o.attempt.Reply; len(reply) > replyKept {
		o.attempt.Reply = strings.ToValidUTF8(reply[:replyKept], "")
	}
	if code >= 200 && code < 300 {
		return ""
	}
	return describeStatus(code, hint.reason)
}

// newRequest renders and signs events. A fault, even a panic, fails only this delivery.
func (t *target) newRequest(ctx context.Context, events []store.Event, userAgent string, now time.Time) (req *http.Request, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	rendered, err := t.format.request(t.Webhook, events, now)
	if err != nil {
		return nil, err
	}
	req, err = http.NewRequestWithContext(ctx, http.MethodPost, rendered.URL, bytes.NewReader(rendered.Body))
	if err != nil {
		return nil, err
	}
	req.Header = rendered.Header
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", userAgent)
	}
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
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

// describeError says why there was no reply, without net/http's chain of operations.
func describeError(err error) string {
	if blocked, ok := errors.AsType[*netguard.BlockedError](err); ok {
		return "blocked: " + blocked.Error()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return "cannot reach the proxy: " + describeError(op.Err)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot look up " + dns.Name + ": " + dns.Err
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the receiver's certificate is not accepted: " + strings.TrimPrefix(certificate.Err.Error(), "x509: ")
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the receiver does not speak TLS on this port"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the receiver closed the connection without a reply"
	case errors.Is(err, context.Canceled):
		return "cancelled before a reply came"
	}
	return redact.Error(err).Error()
}
