// Package redact hides the secrets that URLs carry.
package redact

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Mask stands in for whatever is hidden.
const Mask = "***"

var secretParameter = regexp.MustCompile(`(?i)token|key|secret|sig|auth|pass|pwd|code|session|credential|jwt|hash`)

// Origin returns a URL's scheme and host, with a mask for all the rest.
// It is the only form of a URL that is fit for a log or an error.
func Origin(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" {
		return Mask
	}
	origin := u.Scheme + "://" + u.Host
	if u.RequestURI() == "/" {
		return origin
	}
	return origin + "/" + Mask
}

// URL returns a URL as its owner may see it in a listing: without its
// credentials, and without the values of parameters named like secrets.
func URL(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return Mask
	}
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		if name, _, ok := strings.Cut(parameter, "="); ok && secretParameter.MatchString(name) {
			parameters[i] = name + "=" + Mask
		}
	}
	u.RawQuery = strings.Join(parameters, "&")
	if u.User == nil {
		return u.String()
	}
	u.User = nil
	return strings.Replace(u.String(), "://", "://"+Mask+"@", 1)
}

// Error returns err without the URL that net/http wraps around it.
func Error(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return Error(wrapped.Err)
	}
	return err
}
