// Package netguard keeps feeds and webhooks away from addresses that their
// owner may not reach.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

// Rules are the ranges that the configuration opens beyond the public internet.
type Rules struct {
	AdminNetworks []netip.Prefix // allow_networks
	UserNetworks  []netip.Prefix // users.allow_networks
}

// A Permit describes the feed or webhook that a request is made for.
type Permit struct {
	Admin   bool // admin owns it
	Private bool // it has allow_private, which counts only for admin
	Webhook bool // it is a webhook, so http:// needs permission too
}

// A BlockedError says why an address is refused and which setting would open it.
type BlockedError struct{ reason string }

func (e *BlockedError) Error() string { return e.reason }

var (
	// sharedSpace is where Tailscale and carrier NATs put their private hosts.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

	// metadata lists the cloud metadata services that are not link-local.
	metadata = []netip.Addr{
		netip.MustParseAddr("100.100.100.200"),
		netip.MustParseAddr("168.63.129.16"),
		netip.MustParseAddr("fd00:ec2::254"),
	}

	public = ssrf.New()
)

// CheckURL judges all that can be known of a URL without the network.
// Its errors never hold more of the URL than the host.
func (r Rules) CheckURL(p Permit, rawURL string) error {
	u, err := parse(rawURL)
	if err != nil {
		return err
	}
	return r.checkHost(p, u)
}

// Vet is CheckURL, and also judges the addresses that the host has now.
// A name that does not resolve is accepted: every dial is checked again.
func (r Rules) Vet(ctx context.Context, p Permit, rawURL string) error {
	u, err := parse(rawURL)
	if err != nil {
		return err
	}
	if err := r.checkHost(p, u); err != nil {
		return err
	}
	return r.checkResolved(ctx, net.DefaultResolver, p, u)
}

func parse(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not a web address; write one like https://example.org/path")
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		return nil, errors.New("the port must be at most 65535")
	}
	return u, nil
}

func (r Rules) checkHost(p Permit, u *url.URL) error {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = "127.0.0.1"
	}
	plain := p.needsTLS(u)
	if addr, err := netip.ParseAddr(host); err == nil {
		return r.checkAddr(p, plain, addr)
	}
	if plain && len(r.networks(p)) == 0 {
		return blockPlain(p)
	}
	return nil
}

// checkResolved refuses a name when the dialer would refuse each of its addresses.
func (r Rules) checkResolved(ctx context.Context, resolver *net.Resolver, p Permit, u *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	addrs, _ := resolver.LookupNetIP(ctx, "ip", u.Hostname())
	var refusal error
	for _, addr := range addrs {
		if refusal = r.checkAddr(p, p.needsTLS(u), addr); refusal == nil {
			break
		}
	}
	return refusal
}

// needsTLS reports whether u is plain HTTP that only an opened range may receive.
func (p Permit) needsTLS(u *url.URL) bool {
	return p.Webhook && u.Scheme == "http" && (!p.Admin || !p.Private)
}

func (r Rules) networks(p Permit) []netip.Prefix {
	if p.Admin {
		return r.AdminNetworks
	}
	return r.UserNetworks
}

// checkAddr is the guard's one decision.
func (r Rules) checkAddr(p Permit, plain bool, addr netip.Addr) error {
	addr = canonical(addr)
	if slices.ContainsFunc(r.networks(p), func(n netip.Prefix) bool { return n.Contains(addr) }) {
		return nil
	}
	switch {
	case slices.Contains(metadata, addr):
		return blockAddr(p, addr, "a cloud metadata", false)
	case addr.IsLoopback(), addr.IsPrivate(), sharedSpace.Contains(addr):
		if p.Admin && p.Private {
			return nil
		}
		if addr.IsLoopback() {
			return blockAddr(p, addr, "a loopback", true)
		}
		return blockAddr(p, addr, "a private", true)
	case addr.IsLinkLocalUnicast():
		return blockAddr(p, addr, "a link-local", false)
	case public.SafeAddr(addr) != nil:
		return blockAddr(p, addr, "a reserved", false)
	case plain:
		return blockPlain(p)
	}
	return nil
}

// canonical returns the IPv4 address that a mapped or NAT64 address stands for.
func canonical(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		b := addr.As16()
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return addr
}

func blockAddr(p Permit, addr netip.Addr, kind string, private bool) error {
	remedy := "use a public address, or ask the operator to list its range in users.allow_networks"
	switch {
	case p.Admin && private:
		remedy = "to permit it, set allow_private (--allow-private) or list its range in allow_networks"
	case p.Admin:
		remedy = "only listing its range in allow_networks permits it"
	}
	return &BlockedError{fmt.Sprintf("%s is %s address; %s", addr, kind, remedy)}
}

func blockPlain(p Permit) error {
	remedy := "http:// works only for the ranges that the operator lists in users.allow_networks"
	if p.Admin {
		remedy = "to permit http://, set allow_private (--allow-private) or list the host's range in allow_networks"
	}
	return &BlockedError{"a webhook URL must start with https://; " + remedy}
}
