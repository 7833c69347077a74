// Package reached says how a client sees the server, which may be through a reverse proxy.
//
// It trusts any sender's headers, so its answers may go only to that sender.
package reached

import (
	"net/http"
	"net/url"
	"strings"
)

// OverTLS reports whether the client made r over HTTPS.
func OverTLS(r *http.Request) bool {
	header := func(name string) string { return strings.ToLower(strings.ReplaceAll(r.Header.Get(name), `"`, "")) }
	return r.TLS != nil || strings.HasPrefix(header("X-Forwarded-Proto"), "https") || strings.Contains(header("Forwarded"), "proto=https") ||
		strings.HasPrefix(header("Origin"), "https:")
}

// At returns the client's address for the server's root, without a slash at its end. If r
// is for the host of publicURL, that is publicURL, whose scheme and path a proxy may have hidden.
func At(r *http.Request, publicURL string) string {
	if public, err := url.Parse(publicURL); err == nil && publicURL != "" && strings.EqualFold(public.Host, r.Host) {
		return publicURL
	}
	root := url.URL{Scheme: "http", Host: r.Host, Path: strings.TrimRight(r.Header.Get("X-Forwarded-Prefix"), "/")}
	if OverTLS(r) {
		root.Scheme = "https"
	}
	return root.String()
}
