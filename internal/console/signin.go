package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	cookieName      = "feedlatch_session"
	sessionLifetime = 7 * 24 * time.Hour
	linkLifetime    = 15 * time.Minute
)

// SignInLink returns a path, such as "/sign-in?link=…", that signs in the owner
// of an API key. It works once, within 15 minutes, and holds nothing of the key.
func (c *Console) SignInLink(key string) (string, error) {
	caller, err := c.admin.Authenticate(key, "")
	if err != nil {
		return "", err
	}
	return "/sign-in?link=" + c.links.start(caller, linkLifetime), nil
}

// signedIn runs steps for a session's user, and sends anyone else to sign in.
func signedIn(steps ...handler) handler {
	return func(r *request) error {
		switch err := r.resume(); {
		case err == nil:
			return r.run(steps)
		case !hasCode(err, wire.CodeUnauthorized):
			return err
		case r.posted() || r.here() == "":
			return r.redirect("sign-in")
		}
		return r.redirect("sign-in?" + url.Values{"next": {r.here()}}.Encode())
	}
}

// resume checks the session's key at every request, so revoking it acts at once.
func (r *request) resume() (err error) {
	if r.caller, err = r.callerOf(r.sessions.find(r.token)); hasCode(err, wire.CodeUnauthorized) {
		r.sessions.end(r.token)
	}
	return err
}

func (r *request) callerOf(s session) (admin.Caller, error) {
	if s.userID == 0 {
		return admin.Caller{}, &wire.Error{Code: wire.CodeUnauthorized, Message: "this link has been used, or has expired; sign in with a key"}
	}
	return r.admin.KeyCaller(s.userID, s.keyID)
}

func (r *request) signInPage() error {
	var err error
	// A HEAD comes from something that checks links, and must not spend one.
	if r.form.Has("link") && r.Method == http.MethodGet {
		var caller admin.Caller
		if caller, err = r.callerOf(r.links.end(r.form.Get("link"))); err == nil {
			return r.startSession(caller)
		}
	}
	if r.resume() == nil {
		return r.redirect(r.form.Get("next"))
	}
	return r.showForm("sign_in", nil, err)
}

func (r *request) signIn() error {
	caller, err := r.admin.Authenticate(r.form.Get("key"), r.RemoteAddr)
	if err != nil {
		return r.showForm("sign_in", nil, err)
	}
	return r.startSession(caller)
}

func (r *request) startSession(c admin.Caller) error {
	r.sessions.end(r.token)
	r.setCookie(r.sessions.start(c, sessionLifetime), int(sessionLifetime.Seconds()))
	return r.redirect(r.form.Get("next"))
}

func (r *request) signOut() error {
	r.sessions.end(r.token)
	r.setCookie("", -1)
	return r.redirect("sign-in")
}

// setCookie names no path, so the browser takes the folder of the page that it
// asked for, which includes a proxy's prefix.
func (r *request) setCookie(token string, maxAge int) {
	http.SetCookie(r.w, &http.Cookie{
		Name: cookieName, Value: token, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: overTLS(r.Request),
	})
}

// overTLS trusts any sender's headers: a false one only makes its own cookie stricter.
func overTLS(r *http.Request) bool {
	header := func(name string) string { return strings.ToLower(strings.ReplaceAll(r.Header.Get(name), `"`, "")) }
	return r.TLS != nil || strings.HasPrefix(header("Origin"), "https:") ||
		strings.HasPrefix(header("X-Forwarded-Proto"), "https") || strings.Contains(header("Forwarded"), "proto=https")
}

func hasCode(err error, code wire.Code) bool {
	known, ok := errors.AsType[*wire.Error](err)
	return ok && known.Code == code
}
