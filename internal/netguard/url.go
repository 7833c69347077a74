package netguard

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
)

// Hostname returns u's host as it is dialled.
func Hostname(u *url.URL) string { return weburl.ASCIIName(u.Hostname()) }

// withEscapedQuery returns req, or a copy whose query is fit for a request line.
// net/url escapes a path, but passes a query on as it was written.
func withEscapedQuery(req *http.Request) *http.Request {
	if !needsEscape.MatchString(req.URL.RawQuery) {
		return req
	}
	escaped := req.Clone(req.Context())
	escaped.URL.RawQuery = needsEscape.ReplaceAllStringFunc(req.URL.RawQuery, url.PathEscape)
	return escaped
}

// needsEscape matches the query percent-encode set of the WHATWG URL Standard.
var needsEscape = regexp.MustCompile(`[^!-~]|["#<>]`)

// SameOrigin reports whether u may get the credentials that were given for home.
// It also accepts the step from http to https on the usual ports.
func SameOrigin(home, u *url.URL) bool {
	return Hostname(home) == Hostname(u) && SameSchemeAndPort(home, u)
}

// SameSchemeAndPort is the part of [SameOrigin] that does not look at the host.
func SameSchemeAndPort(home, u *url.URL) bool {
	if home.Scheme == u.Scheme {
		return port(home) == port(u)
	}
	return u.Scheme == "https" && port(home) == "80" && port(u) == "443"
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
