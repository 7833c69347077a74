package config

import (
	"context"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

// needsPrivate reports whether a URL of the command line leads to a
// private address. Any other stays behind the guard, wherever its name or its
// redirects may lead later.
func needsPrivate(ctx context.Context, rawURL string) bool {
	rawURL = strings.TrimSpace(rawURL)
	return hasLocalName(rawURL) || netguard.Rules{}.Vet(ctx, netguard.Permit{Admin: true}, rawURL) != nil
}

// hasLocalName reports whether a URL's host is a name outside the public DNS, such
// as a container's. It may not resolve yet, if the two were started together.
func hasLocalName(rawURL string) bool {
	u, err := url.Parse(rawURL)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if net.ParseIP(host) != nil {
		return false
	}
	dot := strings.LastIndex(host, ".")
	if dot < 0 || strings.HasSuffix(host, ".home.arpa") {
		return true
	}
	_, public := publicsuffix.PublicSuffix("name" + host[dot:])
	return !public
}
