package console

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A browser sends a host's cookies to all its ports. So each session's cookie
// has a name of its own, and daemons on one host do not overwrite each other's.
const cookiePrefix = "feedlatch_session_"

// triedCookies bounds the sessions that one request may have looked up.
const triedCookies = 32

// cookieTokens returns the tokens that may be this daemon's, the newest first.
func cookieTokens(r *http.Request) []string {
	var tokens []string
	for _, cookie := range slices.Backward(r.Cookies()) {
		if strings.HasPrefix(cookie.Name, cookiePrefix) {
			tokens = append(tokens, cookie.Value)
		}
	}
	return first(tokens, triedCookies)
}

// setCookie names no path, so the browser takes the folder of the page that it
// asked for, which includes a proxy's prefix.
func (r *request) setCookie(maxAge int) {
	http.SetCookie(r.w, &http.Cookie{
		Name: fmt.Sprintf("%s%.4x", cookiePrefix, sha256.Sum256([]byte(r.token))), Value: r.token,
		MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: overTLS(r.Request),
	})
}

// overTLS trusts any sender's headers: a false one only makes its own cookie stricter.
func overTLS(r *http.Request) bool {
	header := func(name string) string { return strings.ToLower(strings.ReplaceAll(r.Header.Get(name), `"`, "")) }
	return r.TLS != nil || strings.HasPrefix(header("Origin"), "https:") ||
		strings.HasPrefix(header("X-Forwarded-Proto"), "https") || strings.Contains(header("Forwarded"), "proto=https")
}
