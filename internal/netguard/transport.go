package netguard

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const handshakeTimeout = 30 * time.Second

// Transports hands out guarded round trippers. Those with different permissions
// or TLS settings never share a connection, since a reused one skips the checks.
// Proxy variables in the environment are ignored.
type Transports struct {
	rules    Rules
	proxy    proxy
	resolver *net.Resolver

	connections chan struct{} // an element for each that is open, in any pool
	dials       atomic.Uint64
	sessions    *sessions

	mu    sync.Mutex
	pools map[poolKey]*http.Transport
}

type poolKey struct {
	permit  Permit
	plain   bool // see [Permit.forbidsPlain]
	proxied bool
	resume  bool    // TLS sessions
	network Network // nil for the machine's
}

// NewTransports returns transports that obey rules. With a proxy the guard
// cannot see the address that is dialled, so it judges the host by this
// machine's own resolver, and trusts the proxy. The domains, addresses and
// ranges in noProxy are dialled directly, and judged as without one.
func NewTransports(rules Rules, proxyURL string, noProxy ...string) (*Transports, error) {
	proxy, err := parseProxy(proxyURL, noProxy)
	if err != nil {
		return nil, err
	}
	return &Transports{
		rules: rules, proxy: proxy, resolver: net.DefaultResolver, sessions: newSessions(maxSessionBytes),
		connections: make(chan struct{}, MaxConnections()), pools: map[poolKey]*http.Transport{},
	}, nil
}

// For returns the round tripper for p. It refuses a request with a
// *BlockedError or *FileError, or with httpfail.ErrShortage if all connections stay in use.
func (t *Transports) For(p Permit) http.RoundTripper { return guarded{t, p} }

// CloseIdleConnections closes the connections that are kept for reuse.
func (t *Transports) CloseIdleConnections() {
	t.mu.Lock()
	pools := slices.Collect(maps.Values(t.pools))
	t.mu.Unlock()
	for _, pool := range pools { // Closing TLS can block.
		pool.CloseIdleConnections()
	}
}

type guarded struct {
	*Transports
	permit Permit
}

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	if !mayResume(g.permit, req) {
		return g.roundTrip(req, false)
	}
	var resumeFailed atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { resumeFailed.Store(mayBeResumeFailure(err)) },
	})
	resp, err := g.roundTrip(req.WithContext(ctx), true)
	if err != nil && (resumeFailed.Load() || mayBeBadTicket(err)) {
		return g.roundTrip(req, false)
	}
	return resp, err
}

func (g guarded) roundTrip(req *http.Request, resume bool) (*http.Response, error) {
	pool, err := g.poolFor(req, resume)
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	return pool.RoundTrip(withEscapedQuery(req))
}

func (g guarded) poolFor(req *http.Request, resume bool) (*http.Transport, error) {
	key := poolKey{
		permit:  g.permit.toward(req.URL),
		plain:   g.permit.forbidsPlain(req.URL),
		proxied: g.proxy.carries(req.URL),
		resume:  resume,
		network: networkOf(req.Context()),
	}
	if key.proxied {
		if err := g.rules.checkProxied(req.Context(), g.resolver, g.permit, req.URL); err != nil {
			return nil, err
		}
	}
	g.mu.Lock()
	pool := g.pools[key]
	g.mu.Unlock()
	if pool != nil {
		return pool, nil
	}

	config, err := key.permit.tls.Config() // without the lock, since it reads files
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pools[key] == nil {
		g.pools[key] = g.newPool(key, config)
	}
	return g.pools[key], nil
}

func (t *Transports) newPool(key poolKey, config *tls.Config) *http.Transport {
	if key.resume {
		config.ClientSessionCache = &poolSessions{t.sessions}
	}
	dialer := &net.Dialer{Timeout: 30 * time.Second, Resolver: t.resolver}
	pool := &http.Transport{
		DialContext:            t.limited(dialer.DialContext),
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    handshakeTimeout,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConns:           512,
		MaxIdleConnsPerHost:    64,
		MaxResponseHeaderBytes: 256 << 10,
	}
	check := func(addr netip.Addr) error { return t.rules.checkAddr(key.permit, key.plain, addr) }
	if key.proxied {
		pool.Proxy = http.ProxyURL(t.proxy.url)
		pool.DialTLSContext = withDefaultTLS(pool.DialContext, t.proxy.url.Hostname())
		check = func(netip.Addr) error { return nil } // Only the proxy is dialled.
	}
	dialer.Control = func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(target.Addr())
	}
	if key.network != nil {
		pool.DialContext = t.limited(func(ctx context.Context, _, address string) (net.Conn, error) {
			return dialOn(ctx, key.network, address, check)
		})
		pool.DialTLSContext = pool.DialContext
	}
	return pool
}

// AfterRedirect returns the permit for following a redirect. allow_private is
// given for a feed's own host. It passes to another only from a private one, so
// that no public server can send a request into the network behind the guard.
func (t *Transports) AfterRedirect(ctx context.Context, p Permit, from, to *url.URL) Permit {
	if !p.Admin || !p.Private || Hostname(from) == Hostname(to) {
		return p
	}
	addrs := lookUp(ctx, t.resolver, Hostname(from))
	isPublic := func(addr netip.Addr) bool { return Rules{}.checkAddr(Permit{}, false, addr) == nil }
	if len(addrs) == 0 || slices.ContainsFunc(addrs, isPublic) {
		p.Private, p.redirected = false, true
	}
	return p
}
