package httpfail

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	const none, longest = -1, 6 * time.Hour
	now := time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)
	for header, want := range map[[2]string]time.Duration{
		{" 120 "}:                         2 * time.Minute,
		{"0"}:                             0,
		{"99999999999999999999"}:          longest,
		{"Mon, 02 Mar 2026 08:05:00 GMT"}: 5 * time.Minute,
		{"Mon, 02 Mar 2026 07:05:00 GMT"}: 0,
		{"Mon, 02 Mar 2026 07:05:00 GMT", "Mon, 02 Mar 2026 07:04:00 GMT"}: time.Minute,
		{"soon"}: none, {"-5"}: none, {"NaN"}: none, {""}: none,
	} {
		for status, heeded := range map[int]bool{429: true, 503: true, 500: false, 403: false} {
			got, ok := RetryAfter(status, http.Header{"Retry-After": {header[0]}, "Date": {header[1]}}, now, longest)
			if ok != (heeded && want != none) || ok && got != want {
				t.Errorf("%d with %q: got %v, %t", status, header, got, ok)
			}
		}
	}
}

func dialError(cause error) error {
	return &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{Port: 54321}, Err: cause}
}

func TestDescribe(t *testing.T) {
	refused := dialError(os.NewSyscallError("connect", syscall.ECONNREFUSED))
	expired := errors.New("x509: certificate has expired: current time 2026-03-02 is after 2026-01-01")
	for want, err := range map[string]error{
		"connection refused":                         &url.Error{Op: "Post", URL: "https://a.test/s3cret", Err: refused},
		"cannot reach the proxy: connection refused": &net.OpError{Op: "proxyconnect", Err: refused},
		"cannot look up typo.test: no such host":     dialError(&net.DNSError{Name: "typo.test", Err: "no such host"}),
		"cannot look up a.test: i/o timeout":         &net.DNSError{Name: "a.test", Err: "read udp 127.0.0.1:54321->127.0.0.1:53: i/o timeout"},
		"i/o timeout":                                dialError(os.ErrDeadlineExceeded),
		"malformed HTTP response":                    errors.New(`malformed HTTP response "/s3cret"`),

		"the server's certificate is not accepted: certificate has expired": &tls.CertificateVerificationError{Err: expired},
		"the server closed the connection without a reply":                  fmt.Errorf("read: %w", io.EOF),
	} {
		if got, _ := Describe(err, "server"); got != want || IsShortage(err) {
			t.Errorf("got %q (shortage: %t), want %q", got, IsShortage(err), want)
		}
	}
}

func TestShortage(t *testing.T) {
	noFile := dialError(os.NewSyscallError("socket", syscall.EMFILE))
	for _, err := range []error{
		ErrShortage, noFile,
		&net.OpError{Op: "proxyconnect", Err: noFile},
		dialError(&net.DNSError{Name: "a.test", Err: noFile.Error()}),
	} {
		if !IsShortage(err) {
			t.Errorf("%v is not taken for a shortage", err)
		}
	}
}
