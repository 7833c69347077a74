package netguard

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
)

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
