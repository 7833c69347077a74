package weburl

import (
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Site returns the site that u is on: its registrable domain, or its IP address.
// That goes by the public suffix list, so another release may name another.
func Site(u *url.URL) string {
	host := strings.TrimSuffix(ASCIIName(u.Hostname()), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// SiteOf is [Site] for a URL that is not parsed. It returns "" for an invalid one.
func SiteOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return Site(u)
}

// ASCIIName returns a host's name as it is dialled, in ASCII and lower case, so that
// all spellings of one name are equal.
func ASCIIName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if ascii, err := idna.Lookup.ToASCII(name); err == nil {
			name = ascii
		}
	}
	return strings.ToLower(name)
}
