// Package redact hides the secrets that URLs carry. It imports no other package
// of feedlatch.
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Mask stands in for whatever is hidden.
const Mask = "***"

var (
	secretWord = regexp.MustCompile(`(?i)token|key|secret|sig|auth|pass|pwd|code|session|credential|jwt|hash`)

	// ordinaryWord matches the words that hold a secretWord by chance. They are
	// listed, and not the secret ones, so that an unknown name stays masked.
	ordinaryWord = regexp.MustCompile(`(?i)author(?:ed|s|ity|ities)?|key[-_]?(?:word|phrase|note)|hash[-_]?tag|` +
		`(?:sort|order|project|space|topic|category)[-_]?key|(?:mon|tur|hoc|don|whis)key|` +
		`(?:country|lang|language|locale|region|state|area|city|zip|post|postal|currency|category|geo|iso|uni|bar)[-_]?code|` +
		`encoded?|codec|codename|design|assign|insight|signal|significan|passage|passenger|compass`)

	// authorization begins like "author", and is a secret.
	authorization = regexp.MustCompile(`(?i)authori[sz]`)
)

// NamesSecret reports whether a query parameter or a variable is named like a secret.
func NamesSecret(name string) bool {
	return authorization.MatchString(name) || secretWord.MatchString(ordinaryWord.ReplaceAllString(name, " "))
}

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
func URL(rawURL string) string { return mask(rawURL, NamesSecret) }

// Setting is URL for a feed's or webhook's own. masked stands in for it, unless it is empty.
func Setting(rawURL, masked string) string { return URL(cmp.Or(masked, rawURL)) }

// Strictly is URL, but also masks the likes of "author" and "keywords". The names
// of a file's feeds and webhooks are made from it, so its results must not change.
func Strictly(rawURL string) string { return mask(rawURL, secretWord.MatchString) }

func mask(rawURL string, isSecret func(name string) bool) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return Mask
	}
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		if name, _, ok := strings.Cut(parameter, "="); ok && isSecret(name) {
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
