package netguard

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/tlstest"
)

// A tlsServer remembers the handshake of its latest request.
type tlsServer struct {
	url    string
	latest atomic.Pointer[tls.ConnectionState]
}

func newTLSServer(t *testing.T, c *tlstest.Certificate, config *tls.Config, http2 bool) *tlsServer {
	s := &tlsServer{}
	ts := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { s.latest.Store(r.TLS) }))
	ts.Config.ErrorLog = log.New(io.Discard, "", 0)
	ts.TLS, ts.EnableHTTP2 = config, http2
	ts.TLS.Certificates = []tls.Certificate{c.Certificate}
	ts.Config.SetKeepAlivesEnabled(false)
	ts.StartTLS()
	t.Cleanup(ts.Close)
	s.url = ts.URL
	return s
}

func TestOnlyPollsResumeAndAllHaveThePostQuantumExchange(t *testing.T) {
	root := tlstest.New(t, "Root", nil)
	me := tlstest.New(t, "me", root)
	s := newTLSServer(t, tlstest.New(t, "host", root), &tls.Config{}, false)
	trusting := TLS{CAFile: root.File}
	feed := adminFeed.WithTLS(trusting, s.url)
	for name, tc := range map[string]struct {
		permit               Permit
		method, path, header string
		resumed              bool
	}{
		"public":        {feed, "GET", "/blog/feed.xml", "If-None-Match", true},
		"password":      {feed, "GET", "/", "Authorization", true},
		"header":        {feed, "GET", "/", "X-Key", true},
		"cookie":        {feed, "GET", "/", "Cookie", true},
		"query":         {feed, "GET", "/?key=1", "Accept", true},
		"token in path": {feed, "GET", "/3f2b8c1e-7d4a-4b9e-a1c6-5e8f0d2b7a94.xml", "Accept", true},
		"private":       {Permit{Admin: true, Private: true}.WithTLS(trusting, s.url), "GET", "/", "Accept", true},
		"certificate":   {adminFeed.WithTLS(TLS{CAFile: root.File, CertFile: me.File, KeyFile: me.KeyFile}, s.url), "GET", "/", "Accept", false},
		"subscription":  {feed, "POST", "/", "Accept", false},
		"delivery":      {adminHook.WithTLS(trusting, s.url), "GET", "/", "Accept", false},
	} {
		transports, _ := newTransports(t, openedOnly, "")
		for range 2 {
			req, _ := http.NewRequest(tc.method, s.url+tc.path, nil)
			req.Header.Set(tc.header, "x")
			resp, err := transports.For(tc.permit).RoundTrip(req)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			resp.Body.Close()
		}
		got := s.latest.Load()
		if got.DidResume != tc.resumed || got.CurveID != tls.X25519MLKEM768 {
			t.Errorf("%s: resumed is %t, with %s", name, got.DidResume, got.CurveID)
		}
	}
}

func TestResumingSkipsNoCheck(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		root := tlstest.New(t, "Root", nil)
		s := newTLSServer(t, tlstest.New(t, "host", root), &tls.Config{MaxVersion: version}, false)
		feed := adminFeed.WithTLS(TLS{CAFile: root.File}, s.url)
		transports, _ := newTransports(t, openedOnly, "")
		wantCause(t, get(transports, feed, s.url), "")
		wantCause(t, get(transports, feed, s.url), "")
		if !s.latest.Load().DidResume {
			t.Fatalf("%s was not resumed", tls.VersionName(version))
		}
		wantCause(t, get(transports, adminFeed, s.url), "unknown authority")
		wantRefusal(t, "user", get(transports, Permit{}.WithTLS(TLS{CAFile: root.File}, s.url), s.url), "loopback")

		for _, pool := range transports.pools {
			pool.TLSClientConfig.Time = func() time.Time { return time.Now().Add(2 * time.Hour) }
		}
		err := get(transports, feed, s.url)
		if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); !ok || invalid.Reason != x509.Expired {
			t.Errorf("after the certificate's last day: %v", err)
		}
	}
}

func TestServersThatNeedTheFullHandshake(t *testing.T) {
	root := tlstest.New(t, "Root", nil)
	host := tlstest.New(t, "host", root)
	for name, config := range map[string]*tls.Config{
		"invalid ticket":    {WrapSession: func(tls.ConnectionState, *tls.SessionState) ([]byte, error) { return nil, nil }},
		"cannot resume":     {UnwrapSession: func([]byte, tls.ConnectionState) (*tls.SessionState, error) { return nil, io.EOF }},
		"post-quantum only": {CurvePreferences: []tls.CurveID{tls.X25519MLKEM768}},
	} {
		for _, http2 := range []bool{false, true} {
			s := newTLSServer(t, host, config.Clone(), http2)
			transports, _ := newTransports(t, openedOnly, "")
			for range 3 {
				if err := get(transports, adminFeed.WithTLS(TLS{CAFile: root.File}, s.url), s.url); err != nil {
					t.Errorf("%s, HTTP/2 %t: %v", name, http2, err)
				}
			}
		}
	}
}

func TestFullSessionCacheKeepsWhatIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 10
		all := newSessions(room * (1000 + sessionOverhead))
		cycle := func(prefix string, hosts, size int) (found int) {
			for i := range hosts {
				key := sessionKey{host: prefix + strconv.Itoa(i)}
				if _, ok := all.get(key); ok {
					found++
				}
				all.replace(key, &session{state: make([]byte, size), stored: time.Now()})
			}
			return found
		}
		for _, hosts := range []string{"first", "a day later"} {
			cycle(hosts, 10*room, 1000)
			if found := cycle(hosts, 10*room, 1000); found != room || len(all.byHost) != room {
				t.Errorf("%s: found %d of %d sessions, want %d", hosts, found, len(all.byHost), room)
			}
			time.Sleep(staleSession + time.Second)
		}
		all = newSessions(maxSessionBytes)
		cycle("huge", 1, maxSessionSize)
		if all.size != 0 {
			t.Errorf("a huge session takes %d bytes", all.size)
		}
	})
}
