// Package weburl checks and compares web addresses as people type, export and share them.
// It imports no other package of feedlatch.
package weburl

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"
)

// bareHost matches the start of an address that has a host but no scheme.
var bareHost = regexp.MustCompile(`^(([\pL\pM\d-]+\.)+\pL[\pL\pM\d-]+|localhost|\d+(\.\d+){3}|\[[\da-fA-F:]+\])(:\d+)?([/?#]|$)`)

// WithScheme puts https:// before an address such as example.org/blog, and
// returns any other text as it is, trimmed.
func WithScheme(address string) string {
	address = strings.TrimSpace(address)
	if bareHost.MatchString(address) {
		return "https://" + address
	}
	return address
}

// IsAddress tells a web address, with or without a scheme, from a file's name
// such as feed.xml.
func IsAddress(text string) bool {
	if strings.Contains(text, "://") {
		return true
	}
	host := bareHost.FindStringSubmatch(strings.TrimSpace(text))
	if host == nil {
		return false
	}
	dot := strings.LastIndexByte(host[1], '.')
	_, topLevel := publicsuffix.PublicSuffix(strings.ToLower(host[1][dot+1:]))
	named := host[2] != ""
	return topLevel || !named
}

// An Address is a URL without the differences that leave it the same page: its
// scheme, "www.", a default port, a trailing slash, percent-encoding, the order
// of its parameters and those that only track the reader.
type Address struct {
	Host       string // in lower case and in its own script, with any port
	user, path string
	parameters []string // sorted, each as name=value
	fragment   string   // which only SamePage looks at
}

// Parse reports whether text is a web address, with or without a scheme.
func Parse(text string) (Address, bool) {
	u, err := url.Parse(WithScheme(text))
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "feed"}, u.Scheme) {
		return Address{}, false
	}
	host := strings.ToLower(u.Host)
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443")
	host, _ = idna.ToUnicode(host) // A label that is not valid stays as it is.
	a := Address{
		Host: norm.NFC.String(strings.TrimPrefix(host, "www.")),
		user: u.User.String(),
		path: norm.NFC.String(strings.TrimRight(u.Path, "/")),

		fragment: u.Fragment,
	}
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		decoded, _ := url.QueryUnescape(parameter)
		if parameter != "" && !IsTracking(parameter) {
			a.parameters = append(a.parameters, cmp.Or(decoded, parameter))
		}
	}
	slices.Sort(a.parameters)
	return a, true
}

// IsTracking reports whether a query's parameter, as name=value, only tracks the
// reader or names a session. The stored hashes of links leave these out, so a
// change to the list would make remembered entries look new.
func IsTracking(parameter string) bool {
	name, _, _ := strings.Cut(strings.ToLower(parameter), "=")
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mc_") ||
		name == "fbclid" || name == "gclid" || name == "phpsessid" || name == "jsessionid"
}

// Key returns text that is equal for two spellings of one address, and for
// nothing else. What is not an address is its own key.
func Key(text string) string {
	a, ok := Parse(text)
	if !ok {
		return text
	}
	return strings.Join(append([]string{a.user, a.Host, a.path}, a.parameters...), "\x00")
}

// SamePage is looser than equal keys, for a link that was shared: either
// address may have gained parameters, as long as it kept all of the other's.
func (a Address) SamePage(b Address) bool {
	if a.Host != b.Host || !strings.EqualFold(a.path, b.path) {
		return false
	}
	if a.fragment != "" && b.fragment != "" && a.fragment != b.fragment {
		return false // two entries of one page, as in a changelog
	}
	if a.path == "" && min(len(a.parameters), len(b.parameters)) == 0 {
		// A site's front page is not its post at /?p=12.
		return len(a.parameters) == len(b.parameters)
	}
	return containsAll(a.parameters, b.parameters) || containsAll(b.parameters, a.parameters)
}

func containsAll(list, wanted []string) bool {
	for _, parameter := range wanted {
		if _, found := slices.BinarySearch(list, parameter); !found {
			return false
		}
	}
	return true
}

// Base checks a URL that paths are to be added to, and returns it without a slash
// at its end. An empty one stays empty.
func Base(raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "", strings.Contains(raw, " "):
		return "", errors.New("write a whole address, such as https://feeds.example.org")
	case u.User != nil, strings.ContainsAny(raw, "?#"):
		return "", errors.New("write the address without credentials, a query or a fragment")
	}
	return strings.TrimRight(raw, "/"), nil
}

// WithoutSecrets returns u without its credentials, query and fragment, so that
// they cannot end up in the links that are resolved against it.
func WithoutSecrets(u *url.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}
