package console

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/reached"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// signedIn runs steps for a session's user, and sends anyone else to the sign-in page.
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

// signInPage only offers to use a link, since chats and mail scanners fetch links too.
func (r *request) signInPage() error {
	var linkErr error
	if r.form.Has("link") {
		caller, err := r.admin.SessionCaller(admin.SignInLink, r.form.Get("link"))
		if err == nil {
			return r.show("sign_in_link", caller.Name)
		}
		linkErr = err
	}
	if r.resume() != nil {
		return r.showForm("sign_in", nil, linkErr)
	}
	if linkErr != nil { // To lead on in silence would pass one user's console off as another's.
		return linkErr
	}
	return r.redirect(r.form.Get("next"))
}

func (r *request) signIn() error {
	caller, err := r.identify()
	if err == nil {
		err = r.startSession(caller)
	}
	if err != nil {
		return r.showForm("sign_in", r.unsent(), err)
	}
	return r.leadOn()
}

// identify returns the caller of the link or the key that was posted. It uses the link up.
func (r *request) identify() (admin.Caller, error) {
	if r.form.Has("link") {
		return r.admin.EndSession(admin.SignInLink, r.form.Get("link"))
	}
	return r.admin.Authenticate(r.form.Get("key"), r.RemoteAddr)
}

// startSession ends the browser's earlier session only once it has the new one.
func (r *request) startSession(c admin.Caller) error {
	token, end, err := r.admin.StartSession(admin.BrowserSession, c)
	if err != nil {
		return err
	}
	if r.resume() == nil {
		if err := r.endSession(); err != nil {
			return err
		}
	}
	r.token, r.caller = token, c
	r.setCookie(max(int(time.Until(end).Seconds()), 1))
	r.admin.BeginAudit(c, "console", "signIn", nil).Done(nil)
	return nil
}

// leadOn takes someone who has just signed in to where they were going.
func (r *request) leadOn() error {
	if unsent := r.unsent(); unsent != nil && r.caller.MayChange() {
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
		MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: reached.OverTLS(r.Request),
	})
}

// keptPrefix sets the inputs of an unsent form apart from those of the sign-in
// form that carries them.
const keptPrefix = "kept."

// An unsentForm was posted after its session had ended. It travels in hidden
// inputs, so nothing is stored for someone who is not signed in. Once they are,
// they confirm it, since the key may be another user's.
type unsentForm struct {
	Path   string
	Values url.Values
}

// keepUnsent answers a post without a session with the sign-in page.
func (r *request) keepUnsent() error {
	ended := &wire.Error{Code: wire.CodeUnauthorized, Message: "your sign-in has ended, so nothing was changed; "}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		// No page can hand a file back to the browser.
		ended.Message += "sign in, and choose the file again"
		r.form.Values = url.Values{"next": {r.here()}}
		return r.showForm("sign_in", nil, ended)
	}
	if err := r.readForm(); err != nil {
		return err
	}
	ended.Message += "what you entered is kept, and you can send it once you have signed in"
	unsent := &unsentForm{r.here(), r.form.Values}
	r.form.Values = nil
	return r.showForm("sign_in", unsent, ended)
}

// unsent returns what the sign-in form carried, or nil.
func (r *request) unsent() *unsentForm {
	if !r.posted() || !r.form.Has("unsent") {
		return nil
	}
	kept := url.Values{}
	for name, values := range r.form.Values {
		if original, ok := strings.CutPrefix(name, keptPrefix); ok {
			kept[original] = values
		}
	}
	return &unsentForm{r.form.Get("unsent"), kept}
}
