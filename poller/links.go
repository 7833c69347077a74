package poller

import (
	"net/url"
	"strings"
	"unicode"
)

// The limits on URLs in a document, in bytes.
const (
	maxURL  = 8 << 10
	maxBase = 1 << 10
)

func hasScheme(link string, schemes ...string) bool {
	for _, s := range schemes {
		if len(link) > len(s) && strings.EqualFold(link[:len(s)], s) {
			return true
		}
	}
	return false
}

func isWebURL(link string) bool { return hasScheme(link, "http://", "https://") }

// absolute returns ref as a URL that is safe to pass on, or "".
func absolute(base *url.URL, ref string) string { return safeURL(resolve(base, ref)) }

// resolve leaves an absolute URL as its publisher spelt it.
func resolve(base *url.URL, ref string) string {
	ref = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, strings.TrimSpace(ref))
	ref = strings.ReplaceAll(ref, " ", "%20")
	if ref == "" || isWebURL(ref) {
		return ref
	}
	u, err := url.Parse(ref)
	if err != nil || u.IsAbs() || !base.IsAbs() {
		return ref
	}
	return base.ResolveReference(u).String()
}

// safeURL drops what is relative, overlong or could run as a script.
func safeURL(link string) string {
	if len(link) > maxURL || !isWebURL(link) && !hasScheme(link, "magnet:", "ftp://", "mailto:") {
		return ""
	}
	return link
}

// rebase applies an xml:base.
func rebase(base *url.URL, ref string) *url.URL {
	link := resolve(base, ref)
	if len(link) <= maxBase && isWebURL(link) {
		if u, err := url.Parse(link); err == nil {
			return u
		}
	}
	return base
}

// canonicalURL returns a link without the differences that leave it the same
// page: the scheme, "www.", a trailing slash, tracking parameters and session ids.
func canonicalURL(link string) (host, rest string) {
	if !isWebURL(link) {
		return "", link
	}
	_, link, _ = strings.Cut(link, "://")
	link, fragment, _ := strings.Cut(link, "#")
	link, query, _ := strings.Cut(link, "?")
	host, path, _ := strings.Cut(link, "/")
	path, _, _ = strings.Cut(path, ";jsessionid=")
	host = strings.TrimPrefix(strings.ToLower(host), "www.")
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}

	var b strings.Builder
	b.WriteString("/" + strings.TrimRight(path, "/"))
	separator := "?"
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter != "" && !isTracking(parameter) {
			b.WriteString(separator + parameter)
			separator = "&"
		}
	}
	if fragment != "" {
		b.WriteString("#" + fragment)
	}
	return host, b.String()
}

func isTracking(parameter string) bool {
	name, _, _ := strings.Cut(strings.ToLower(parameter), "=")
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mc_") ||
		name == "fbclid" || name == "gclid" || name == "phpsessid" || name == "jsessionid"
}
