package netguard

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
)

var domainName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// A proxy carries all requests but those to its exceptions.
type proxy struct {
	url      *url.URL // nil for none
	domains  []string
	networks []netip.Prefix
}

func parseProxy(address string, exceptions []string) (proxy, error) {
	var p proxy
	for _, exception := range exceptions {
		if err := p.except(strings.TrimSpace(exception)); err != nil {
			return p, err
		}
	}
	if address == "" {
		return p, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return p, errors.New("not a proxy address; write one like http://proxy.example.org:3128 or socks5://127.0.0.1:1080")
	}
	p.url = u
	return p, nil
}

func (p *proxy) except(exception string) error {
	if addr, err := netip.ParseAddr(exception); err == nil {
		p.networks = append(p.networks, netip.PrefixFrom(addr, addr.BitLen()))
		return nil
	}
	if network, err := netip.ParsePrefix(exception); err == nil {
		p.networks = append(p.networks, network)
		return nil
	}
	domain := weburl.ASCIIName(strings.Trim(strings.TrimPrefix(exception, "*."), "."))
	if !domainName.MatchString(domain) || endsInNumber.MatchString(domain) {
		return errors.New("not a domain, address or range; write one like example.org, 192.168.1.20 or 10.0.0.0/8, without a scheme or port")
	}
	p.domains = append(p.domains, domain)
	return nil
}

// carries reports whether a request to u goes through the proxy. Names are not
// resolved, so an excepted range applies only to a host written as an address.
func (p *proxy) carries(u *url.URL) bool {
	if p.url == nil {
		return false
	}
	host := strings.TrimSuffix(Hostname(u), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return !slices.ContainsFunc(p.networks, func(n netip.Prefix) bool { return n.Contains(canonical(addr)) })
	}
	return !slices.ContainsFunc(p.domains, func(d string) bool { return host == d || strings.HasSuffix(host, "."+d) })
}
