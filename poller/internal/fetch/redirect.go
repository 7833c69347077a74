package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"golang.org/x/net/publicsuffix"
)

const (
	maxRedirects = 10
	maxLocation  = 8 << 10 // bytes
)

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// follow moves the chain to where a redirect points.
func (c *Chain) follow(resp *http.Response) error {
	if c.redirects == maxRedirects {
		return errTooManyRedirects
	}
	location := resp.Header.Get("Location")
	next, err := c.url.Parse(location)
	if err != nil || location == "" || len(location) > maxLocation || !isWeb(next) {
		return errBadLocation
	}
	next.User, next.Fragment = nil, ""

	if cookies := resp.Cookies(); len(cookies) > 0 {
		if c.jar == nil {
			c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
		}
		c.jar.SetCookies(c.url, cookies)
	}
	if resp.StatusCode != http.StatusMovedPermanently && resp.StatusCode != http.StatusPermanentRedirect {
		c.temporary = true
	}
	if !c.temporary {
		c.movedTo = next.String()
	}
	c.previous, c.url = c.url, next
	c.redirects++
	return nil
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
