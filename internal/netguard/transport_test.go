package netguard

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// Every address that the tests in this file use is on loopback. Opening only
// the first of these two makes the second stand for any that is refused.
const (
	opened = "127.0.0.1"
	closed = "127.0.0.2"
)

var openedOnly = Rules{AdminNetworks: prefixes(opened + "/32")}

// nameServer answers A queries on loopback, with answers that can change.
type nameServer struct {
	resolver *net.Resolver
	records  sync.Map
}

func newNameServer(t *testing.T) *nameServer {
	conn, err := net.ListenPacket("udp", opened+":0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	ns := &nameServer{resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}}
	go func() {
		buf := make([]byte, 1500)
		for {
			n, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(ns.answer(buf[:n]), from)
		}
	}()
	return ns
}

func (ns *nameServer) set(name string, addrs ...string) { ns.records.Store(name+".", addrs) }

func (ns *nameServer) answer(query []byte) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil {
		return nil
	}
	q := m.Questions[0]
	m.Response, m.Authoritative, m.Additionals = true, true, nil
	if addrs, ok := ns.records.Load(q.Name.String()); !ok {
		m.RCode = dnsmessage.RCodeNameError
	} else if q.Type == dnsmessage.TypeA {
		for _, addr := range addrs.([]string) {
			m.Answers = append(m.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(addr).As4()},
			})
		}
	}
	reply, _ := m.Pack()
	return reply
}

// server counts the connections that reach it.
type server struct {
	url, port   string
	connections atomic.Int32
}

func newServer(t *testing.T, address string, handler http.Handler) *server {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Skipf("this system cannot listen on %s: %v", address, err)
	}
	s := &server{}
	ts := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}}}
	ts.Start()
	t.Cleanup(ts.Close)
	s.url = ts.URL
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	return s
}

func (s *server) wantConnections(t *testing.T, want int32) {
	t.Helper()
	if got := s.connections.Load(); got != want {
		t.Errorf("%s had %d connections, want %d", s.url, got, want)
	}
}

var accept = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})

func newTransports(t *testing.T, rules Rules, proxy string) (*Transports, *nameServer) {
	transports, err := NewTransports(rules, proxy)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(transports.CloseIdleConnections)
	ns := newNameServer(t)
	transports.resolver = ns.resolver
	return transports, ns
}

func get(transports *Transports, p Permit, url string) error {
	resp, err := (&http.Client{Transport: transports.For(p)}).Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func TestDialsAreJudged(t *testing.T) {
	s := newServer(t, opened+":0", accept)
	transports, ns := newTransports(t, Rules{}, "")
	ns.set("inside.test", opened)
	for _, host := range []string{opened, "[::ffff:127.0.0.1]", "inside.test"} {
		for _, scheme := range []string{"http://", "https://"} {
			wantRefusal(t, host, get(transports, adminFeed, scheme+host+":"+s.port), "loopback")
		}
	}
	s.wantConnections(t, 0)
	wantRefusal(t, "allow_private", get(transports, privateHook, "http://inside.test:"+s.port), "")
}

func TestNameThatChangesItsAnswer(t *testing.T) {
	good := newServer(t, opened+":0", accept)
	bad := newServer(t, closed+":"+good.port, accept)
	transports, ns := newTransports(t, openedOnly, "")
	url := "http://fickle.test:" + good.port

	ns.set("fickle.test", opened)
	wantRefusal(t, "adding", openedOnly.vet(t.Context(), ns.resolver, adminHook, url), "")
	ns.set("fickle.test", closed)
	wantRefusal(t, "after the change", get(transports, adminHook, url), closed)
	ns.set("fickle.test", closed, opened)
	wantRefusal(t, "with both addresses", get(transports, adminHook, url), "")
	good.wantConnections(t, 1)
	bad.wantConnections(t, 0)
}

func TestVet(t *testing.T) {
	ns := newNameServer(t)
	ns.set("inside.test", closed)
	ns.set("xn--bcher-kva.test", closed)
	ns.set("both.test", closed, opened)
	for host, refusal := range map[string]string{"inside.test": closed, "bücher.test": closed, "both.test": "", "not-yet.test": ""} {
		wantRefusal(t, host, openedOnly.vet(t.Context(), ns.resolver, adminHook, "https://"+host), refusal)
	}
}

func TestRedirectsAreJudged(t *testing.T) {
	bad := newServer(t, closed+":0", accept)
	good := newServer(t, opened+":0", http.RedirectHandler(bad.url, http.StatusFound))
	transports, _ := newTransports(t, openedOnly, "")
	wantRefusal(t, "redirect", get(transports, adminFeed, good.url), closed)
	bad.wantConnections(t, 0)
}

func TestConnectionsAreReusedOnlyUnderOnePermit(t *testing.T) {
	s := newServer(t, opened+":0", accept)
	transports, _ := newTransports(t, Rules{}, "")
	for range 2 {
		wantRefusal(t, "allow_private", get(transports, privateHook, s.url), "")
		wantRefusal(t, "admin", get(transports, adminHook, s.url), "loopback")
		wantRefusal(t, "user", get(transports, userHook, s.url), "loopback")
	}
	s.wantConnections(t, 1)
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	proxy, s := newServer(t, opened+":0", accept), newServer(t, opened+":0", accept)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		t.Setenv(name, proxy.url)
		t.Setenv(strings.ToUpper(name), proxy.url)
	}
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	transports, ns := newTransports(t, openedOnly, "")
	// Names, because net/http would never proxy a loopback address.
	ns.set("open.test", opened)
	ns.set("inside.test", opened)
	wantRefusal(t, "admin", get(transports, adminFeed, "http://open.test:"+s.port), "")
	wantRefusal(t, "user", get(transports, userHook, "https://inside.test:"+s.port), "loopback")
	proxy.wantConnections(t, 0)
	s.wantConnections(t, 1)
}

func TestConfiguredProxy(t *testing.T) {
	var forwarded atomic.Int32
	proxy := newServer(t, opened+":0", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { forwarded.Add(1) }))
	transports, ns := newTransports(t, openedOnly, proxy.url)
	ns.set("open.test", opened)
	ns.set("inside.test", closed)
	ns.set("both.test", opened, closed)
	for _, tc := range []struct {
		permit        Permit
		host, refusal string
	}{
		{adminHook, "open.test", ""},
		{adminFeed, "only-the-proxy-knows.test", ""},
		{adminHook, "only-the-proxy-knows.test", "https://"},
		{adminFeed, "inside.test", closed},
		{adminFeed, "both.test", closed},
		{adminFeed, closed, closed},
		{adminFeed, "１２７.０.０.２", closed},
		{adminFeed, "127.2", "usual form"},
	} {
		wantRefusal(t, tc.host, get(transports, tc.permit, "http://"+tc.host), tc.refusal)
		if reached := forwarded.Swap(0) > 0; reached != (tc.refusal == "") {
			t.Errorf("%s: reached the proxy: %t", tc.host, reached)
		}
	}
}

func TestBadProxyIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, proxy := range []string{"proxy.test:3128", "ftp://u:s3cret@proxy.test", "http://u:s3cret@", "http://u:s3cret@[x"} {
		if _, err := NewTransports(Rules{}, proxy); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", proxy, err)
		}
	}
}
