package netguard

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"strconv"
)

// A Network stands in for the machine's: it resolves names and makes
// connections. The guard judges its addresses like any others. Its
// connections count as secure, so https:// adds no TLS to them.
//
// A Network must be comparable, as a pointer is.
type Network interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error)
}

type networkKey struct{}

// WithNetwork returns a context whose requests and lookups use n.
func WithNetwork(ctx context.Context, n Network) context.Context {
	return context.WithValue(ctx, networkKey{}, n)
}

// networkOf returns nil for the machine's own network.
func networkOf(ctx context.Context) Network {
	n, _ := ctx.Value(networkKey{}).(Network)
	return n
}

// DialUnguarded connects to an address that the operator has chosen, on ctx's network.
func DialUnguarded(ctx context.Context, address string) (net.Conn, error) {
	if n := networkOf(ctx); n != nil {
		return dialOn(ctx, n, address, func(netip.Addr) error { return nil })
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// dialOn does on n what a [net.Dialer] with a Control function does: it tries
// each address that check allows, and reports the first failure.
func dialOn(ctx context.Context, n Network, address string, check func(netip.Addr) error) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	addrs, first := n.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		if err := check(addr); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		conn, err := n.Dial(ctx, netip.AddrPortFrom(addr, uint16(port)))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: first}
}
