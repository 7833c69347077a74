package netguard

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Transports hands out guarded round trippers. Those with different
// permissions never share a connection, since a reused one skips the check.
// Proxy variables in the environment are ignored.
type Transports struct {
	rules    Rules
	proxy    *url.URL
	resolver *net.Resolver

	mu    sync.Mutex
	pools map[poolKey]*http.Transport
}

type poolKey struct {
	permit Permit
	plain  bool
}

// NewTransports returns transports that obey rules. With a proxy the guard
// cannot see the address that is dialled, so it judges the host by this
// machine's own resolver, and trusts the proxy.
func NewTransports(rules Rules, proxy string) (*Transports, error) {
	t := &Transports{rules: rules, resolver: net.DefaultResolver, pools: map[poolKey]*http.Transport{}}
	if proxy == "" {
		return t, nil
	}
	u, err := url.Parse(proxy)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("not a proxy address; write one like http://proxy.example.org:3128 or socks5://127.0.0.1:1080")
	}
	t.proxy = u
	return t, nil
}

// For returns the round tripper for p. It refuses a request with a *BlockedError.
func (t *Transports) For(p Permit) http.RoundTripper { return guarded{t, p} }

// CloseIdleConnections closes the connections that are kept for reuse.
func (t *Transports) CloseIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, pool := range t.pools {
		pool.CloseIdleConnections()
	}
}

type guarded struct {
	*Transports
	permit Permit
}

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	if g.proxy != nil {
		if err := g.rules.checkProxied(req.Context(), g.resolver, g.permit, req.URL); err != nil {
			if req.Body != nil {
				req.Body.Close()
			}
			return nil, err
		}
	}
	return g.pool(poolKey{g.permit, g.permit.needsTLS(req.URL)}).RoundTrip(req)
}

func (t *Transports) pool(key poolKey) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pool := t.pools[key]; pool != nil {
		return pool
	}
	dialer := &net.Dialer{Timeout: 30 * time.Second, Resolver: t.resolver}
	pool := &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    30 * time.Second,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConns:           512,
		MaxIdleConnsPerHost:    64,
		MaxResponseHeaderBytes: 256 << 10,
	}
	if t.proxy != nil {
		pool.Proxy = http.ProxyURL(t.proxy)
	} else {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return t.rules.checkAddr(key.permit, key.plain, target.Addr())
		}
	}
	t.pools[key] = pool
	return pool
}
