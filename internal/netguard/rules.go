// Package netguard is the subsystem that makes the connections of feeds and
// webhooks, and keeps them away from addresses that their owner may not reach.
//
// [Rules] decide what a [Permit] may reach. [Transports] apply them to each
// address as it is dialled. They also hold the proxy, the TLS settings, the TLS
// sessions and the limit on open connections. A [Network] replaces the machine's
// network in tests.
package netguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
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

	HasRelay        bool     // smtp is set
	UserMailDomains []string // users.mail_domains
}

// A Permit describes the feed or webhook that a request is made for.
type Permit struct {
	Admin   bool // admin owns it
	Private bool // it has allow_private, which counts only for admin
	Webhook bool // it is a webhook, so http:// needs permission too

	redirected bool // it has lost Private; see [Transports.AfterRedirect]

	tls  TLS // see [Permit.WithTLS]
	home string
}

// A BlockedError says why an address is refused and which setting would open it.
type BlockedError struct{ reason string }

func (e *BlockedError) Error() string { return e.reason }

var (
	// sharedSpace is where Tailscale and carrier NATs put their private hosts.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

	// metadata lists where clouds hand out credentials. A range that contains
	// one of these does not open it: it must be listed by itself.
	metadata = []netip.Addr{
		netip.MustParseAddr("169.254.169.254"),
		netip.MustParseAddr("169.254.42.42"),
		netip.MustParseAddr("169.254.170.2"),
		netip.MustParseAddr("169.254.170.23"),
		netip.MustParseAddr("100.100.100.200"),
		netip.MustParseAddr("168.63.129.16"),
		netip.MustParseAddr("fd00:42::42"),
		netip.MustParseAddr("fd00:a9fe:a9fe::1"),
		netip.MustParseAddr("fd00:c1::a9fe:a9fe"),
		netip.MustParseAddr("fd00:ec2::23"),
		netip.MustParseAddr("fd00:ec2::254"),
		netip.MustParseAddr("fd20:ce::254"),
	}

	// endsInNumber matches 2130706433, 127.1 and 0x7f.0.0.1, which C libraries,
	// and so most proxies, read as addresses.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

	public = ssrf.New()
)

// CheckURL judges all that can be known of a URL without the network.
// Its errors never hold more of the URL than the host.
func (r Rules) CheckURL(p Permit, rawURL string) error {
	u, err := parse(rawURL)
	if err != nil {
		return err
	}
	_, err = r.checkHost(p, u)
	return err
}

// Vet is CheckURL, and also refuses a name if the dialer would refuse each of
// the addresses that it has now. A name that does not resolve is accepted:
// every dial is checked again.
func (r Rules) Vet(ctx context.Context, p Permit, rawURL string) error {
	return r.vet(ctx, net.DefaultResolver, p, rawURL)
}

func (r Rules) vet(ctx context.Context, resolver *net.Resolver, p Permit, rawURL string) error {
	u, err := parse(rawURL)
	if err != nil {
		return err
	}
	name, err := r.checkHost(p, u)
	if err != nil || name == "" {
		return err
	}
	return r.checkAny(p, p.forbidsPlain(u), lookUp(ctx, resolver, name)...)
}

// checkProxied judges a request that a proxy will dial. The proxy may pick any
// of a name's addresses, so all must pass.
func (r Rules) checkProxied(ctx context.Context, resolver *net.Resolver, p Permit, u *url.URL) error {
	name, err := r.checkHost(p, u)
	if err != nil || name == "" {
		return err
	}
	addrs, plain := lookUp(ctx, resolver, name), p.forbidsPlain(u)
	if len(addrs) == 0 && plain {
		return blockPlain(p)
	}
	for _, addr := range addrs {
		if err := r.checkAddr(p, plain, addr); err != nil {
			return err
		}
	}
	return nil
}

// lookUp asks ctx's network, or else the machine's resolver.
func lookUp(ctx context.Context, resolver *net.Resolver, name string) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	look := resolver.LookupNetIP
	if n := networkOf(ctx); n != nil {
		look = n.LookupNetIP
	}
	addrs, _ := look(ctx, "ip", name)
	return addrs
}

func parse(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not a web address; write one like https://example.org/path")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("the port must be from 1 to 65535")
	}
	return u, nil
}

// checkHost judges a host without a lookup. If that cannot decide, it returns
// the name to look up.
func (r Rules) checkHost(p Permit, u *url.URL) (name string, err error) {
	// As net/http does, which turns full-width digits into an address.
	name = Hostname(u)
	host, plain := strings.TrimSuffix(name, "."), p.forbidsPlain(u)
	if addr, err := netip.ParseAddr(host); err == nil {
		return "", r.checkAddr(p, plain, addr)
	}
	switch {
	case host == "localhost" || strings.HasSuffix(host, ".localhost"):
		return "", r.checkAny(p, plain, netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback())
	case endsInNumber.MatchString(host):
		return "", &BlockedError{fmt.Sprintf("%q is neither a name nor an address in its usual form, such as 203.0.113.7", host)}
	case plain && len(r.networks(p)) == 0:
		return "", blockPlain(p)
	}
	return name, nil
}

// checkAny returns the refusal of the first address, unless one of them passes.
func (r Rules) checkAny(p Permit, plain bool, addrs ...netip.Addr) error {
	var first error
	for _, addr := range addrs {
		err := r.checkAddr(p, plain, addr)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// forbidsPlain reports whether u is an http:// URL that p may use only within the allowed networks.
func (p Permit) forbidsPlain(u *url.URL) bool {
	return p.Webhook && u.Scheme == "http" && (!p.Admin || !p.Private)
}

func (r Rules) networks(p Permit) []netip.Prefix {
	if p.Admin {
		return r.AdminNetworks
	}
	return r.UserNetworks
}

// checkAddr decides whether p may connect to addr. Every other check ends in it.
// plain is the result of [Permit.forbidsPlain].
func (r Rules) checkAddr(p Permit, plain bool, addr netip.Addr) error {
	addr = canonical(addr)
	isMetadata := slices.Contains(metadata, addr)
	opens := func(n netip.Prefix) bool { return n.Contains(addr) && (!isMetadata || n.IsSingleIP()) }
	switch {
	case slices.ContainsFunc(r.networks(p), opens):
		return nil
	case isMetadata:
		return blockMetadata(p, addr)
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
	case p.redirected && private:
		remedy = "allow_private does not cover a redirect from a public host, so use the final URL or list its range in allow_networks"
	case p.Admin && private:
		remedy = "to permit it, set allow_private (--allow-private) or list its range in allow_networks"
	case p.Admin:
		remedy = "only listing its range in allow_networks permits it"
	}
	return &BlockedError{fmt.Sprintf("%s is %s address; %s", addr, kind, remedy)}
}

func blockMetadata(p Permit, addr netip.Addr) error {
	kind, setting := "a cloud metadata", "users.allow_networks"
	if addr.IsLinkLocalUnicast() {
		kind = "a link-local cloud metadata"
	}
	if p.Admin {
		setting = "allow_networks"
	}
	return &BlockedError{fmt.Sprintf("%s is %s address; only listing %s/%d in %s permits it", addr, kind, addr, addr.BitLen(), setting)}
}

func blockPlain(p Permit) error {
	remedy := "http:// works only for the ranges that the operator lists in users.allow_networks"
	if p.Admin {
		remedy = "to permit http://, set allow_private (--allow-private) or list the host's range in allow_networks"
	}
	return &BlockedError{"a webhook URL must start with https://; " + remedy}
}

// CheckMail returns a [*BlockedError] unless a webhook may send mail to a
// domain. Domains must be in lower case and in ASCII.
func (r Rules) CheckMail(p Permit, domain string) error {
	switch {
	case !r.HasRelay:
		return &BlockedError{"there is no relay to send mail through; set smtp.url, such as smtp://user:password@mail.example.org:587, and smtp.from in the configuration file"}
	case !p.Admin && !slices.Contains(r.UserMailDomains, domain):
		return &BlockedError{"users may not send mail to " + domain + "; ask the operator to list it in users.mail_domains"}
	}
	return nil
}
