package weburl

import (
	"errors"
	"net/url"
	"strings"
)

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
