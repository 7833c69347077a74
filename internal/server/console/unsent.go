package console

import (
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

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
