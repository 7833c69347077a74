// Package memnet is a network in memory, with names, for tests. Unlike sockets,
// its connections let the clock of a [testing/synctest] bubble run on. Give it
// to netguard.WithNetwork.
package memnet

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A Network has hosts, each of which serves the same on all its ports.
type Network struct {
	t testing.TB

	mu        sync.Mutex
	last      netip.Addr // that Handle gave out
	names     map[string]netip.Addr
	listeners map[netip.Addr]*Listener
}

// New returns a network without hosts. Its connections are closed when t ends.
func New(t testing.TB) *Network {
	return &Network{
		t:         t,
		last:      netip.MustParseAddr("11.0.0.0"),
		names:     map[string]netip.Addr{},
		listeners: map[netip.Addr]*Listener{},
	}
}

// Handle serves a name at an address of its own, which counts as public.
// The name "*" stands for every name that has no other.
func (n *Network) Handle(name string, handler http.Handler) *http.Server {
	return n.HandleAt(name, n.nextAddr(), handler)
}

// Listen gives a name an address of its own, for a server that does not speak HTTP.
func (n *Network) Listen(name string) *Listener { return n.listenAt(name, n.nextAddr()) }

func (n *Network) nextAddr() netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.last = n.last.Next()
	return n.last
}

// HandleAt serves a name at addr. Once the server is closed, connections are refused.
func (n *Network) HandleAt(name string, addr netip.Addr, handler http.Handler) *http.Server {
	listener := n.listenAt(name, addr)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends only by Close.
	n.t.Cleanup(func() { server.Close() })
	return server
}

func (n *Network) listenAt(name string, addr netip.Addr) *Listener {
	listener := NewListener()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = addr
	n.listeners[addr] = listener
	return listener
}

// LookupNetIP returns the address of a name, in the manner of [net.Resolver].
func (n *Network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, name := range []string{strings.ToLower(host), "*"} {
		if addr, ok := n.names[name]; ok {
			return []netip.Addr{addr}, nil
		}
	}
	return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
}

// Dial connects to the host at an address.
func (n *Network) Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	n.mu.Lock()
	listener := n.listeners[to.Addr()]
	n.mu.Unlock()
	if listener == nil {
		return nil, errRefused
	}
	return listener.Dial(ctx)
}

var errRefused = os.NewSyscallError("connect", syscall.ECONNREFUSED)

// A Listener accepts the connections that its Dial makes.
type Listener struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// NewListener returns a listener that is on no network.
func NewListener() *Listener {
	return &Listener{accepted: make(chan net.Conn), closed: make(chan struct{})}
}

// Dial returns a connection once it has been accepted.
func (l *Listener) Dial(ctx context.Context) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.accepted <- server:
		return client, nil
	case <-l.closed:
		return nil, errRefused
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept implements [net.Listener].
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close implements [net.Listener].
func (l *Listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

// Addr implements [net.Listener].
func (l *Listener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
