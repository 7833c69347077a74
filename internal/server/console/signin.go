package console

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// SignInLink returns a path, such as "/sign-in?link=…", that signs in the owner
// of an API key. It works once, within 15 minutes, and holds nothing of the key.
func (c *Console) SignInLink(key string) (string, error) {
	caller, err := c.admin.Authenticate(key, "")
	if err != nil {
		return "", err
	}
	token, err := c.admin.StartSession(admin.SignInLink, caller)
	return "/sign-in?link=" + token, err
}

// signedIn runs steps for a session's user, and has anyone else sign in.
func signedIn(steps ...handler) handler {
	return func(r *request) error {
		err := r.resume()
		switch {
		case err == nil:
			return r.run(steps)
		case !hasCode(err, wire.CodeUnauthorized):
			return err
		case r.here() == "" || r.here() == "sign-out":
			return r.redirect("sign-in")
		case r.posted():
			return r.keepUnsent()
		}
		return r.redirect("sign-in?" + url.Values{"next": {r.here()}}.Encode())
	}
}

// resume finds this daemon's session among the browser's cookies. It checks
// the session's key at every request, so revoking that acts at once.
func (r *request) resume() error {
	for _, token := range cookieTokens(r.Request) {
		caller, err := r.admin.SessionCaller(admin.BrowserSession, token)
		if !hasCode(err, wire.CodeUnauthorized) {
			r.token, r.caller = token, caller
			return err
		}
	}
	return &wire.Error{Code: wire.CodeUnauthorized, Message: "sign in first"}
}

func (r *request) signInPage() error {
	var linkErr error
	// A HEAD comes from something that checks links, and must not spend one.
	if r.form.Has("link") && r.Method == http.MethodGet {
		caller, err := r.admin.EndSession(admin.SignInLink, r.form.Get("link"))
		if err == nil {
			return r.startSession(caller)
		}
		linkErr = err
	}
	if r.resume() == nil {
		return r.redirect(r.form.Get("next"))
	}
	return r.showForm("sign_in", nil, linkErr)
}

func (r *request) signIn() error {
	caller, err := r.admin.Authenticate(r.form.Get("key"), r.RemoteAddr)
	if err != nil {
		return r.showForm("sign_in", r.unsent(), err)
	}
	return r.startSession(caller)
}

func (r *request) startSession(c admin.Caller) error {
	if r.resume() == nil {
		if err := r.endSession(); err != nil {
			return err
		}
	}
	token, err := r.admin.StartSession(admin.BrowserSession, c)
	if err != nil {
		return err
	}
	r.token, r.caller = token, c
	r.setCookie(int(admin.BrowserSession.Lifetime.Seconds()))
	if unsent := r.unsent(); unsent != nil {
		return r.show("resend", unsent)
	}
	return r.redirect(r.form.Get("next"))
}

// endSession drops the cookie even if the database cannot be written.
func (r *request) endSession() error {
	r.setCookie(-1)
	_, err := r.admin.EndSession(admin.BrowserSession, r.token)
	if hasCode(err, wire.CodeUnauthorized) {
		return nil
	}
	return err
}

func (r *request) signOut() error {
	if err := r.endSession(); err != nil {
		return err
	}
	return r.redirect("sign-in")
}

func hasCode(err error, code wire.Code) bool {
	known, ok := errors.AsType[*wire.Error](err)
	return ok && known.Code == code
}
