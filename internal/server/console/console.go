// Package console serves the web pages. They are rendered on the server, over
// the operations of package admin, which alone decides what is valid and allowed.
//
// Every link and redirect is relative, so a proxy may serve them under any
// prefix. Links name an object by its id, since a name may be that of a page.
//
// It reaches the store only through admin.
package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; " +
	"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"

// A handler answers one request. An error that it returns is shown as a page.
type handler func(*request) error

// with returns a handler that finds what a request is about, and passes that to h.
func with[T any](find func(*request) (T, error), h func(*request, T) error) handler {
	return func(r *request) error {
		found, err := find(r)
		if err != nil {
			return err
		}
		return h(r, found)
	}
}

// A Console is the [http.Handler] of the pages. It keeps nothing between requests.
type Console struct {
	admin   *admin.Admin
	mux     http.ServeMux
	origins http.CrossOriginProtection
}

// New returns the console of a. It starts nothing.
func New(a *admin.Admin) *Console {
	c := &Console{admin: a}
	for pattern, h := range publicRoutes {
		c.mux.Handle(pattern, c.serve((*request).readForm, h))
	}
	for pattern, rt := range routes {
		c.mux.Handle(pattern, c.serve(signedIn(rt.admit, (*request).takeTurn, (*request).readForm, rt.beginAudit, rt.handler)))
	}
	return c
}

// ServeHTTP implements [http.Handler].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentSecurityPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	// With no-referrer, browsers would leave their own origin out of a post too.
	h.Set("Referrer-Policy", "same-origin")
	c.mux.ServeHTTP(w, r)
}

func (c *Console) serve(steps ...handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r := &request{Request: req, w: w, Console: c, done: func() {}}
		defer func() { r.done() }()
		if c.origins.Check(req) != nil {
			r.showError(&wire.Error{Code: wire.CodeForbidden, Message: "the form was sent from another site, so nothing was changed; " +
				"if a proxy stands before feedlatch, have it pass on the Host header"})
			return
		}
		if err := r.run(steps); err != nil {
			r.showError(err)
		}
	}
}

// A request is one exchange with a browser.
type request struct {
	*http.Request
	*Console
	w http.ResponseWriter

	token  string       // of the session, if there is one
	caller admin.Caller // zero without a session
	audit  *admin.Audit // nil on a route that changes nothing
	form   form
	done   func() // ends its turn
}

func (r *request) run(steps []handler) error {
	for _, step := range steps {
		if err := step(r); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) takeTurn() (err error) {
	r.caller, r.done, err = r.admin.TakeTurn(r.Context(), r.caller)
	return err
}

// readForm reads a post's body, or any other request's query.
func (r *request) readForm() error {
	if !r.posted() {
		r.form.Values = r.URL.Query()
		return nil
	}
	limit, advice := int64(wire.MaxBody), "a form may hold at most 1 MB"
	if r.URL.Path == "/feeds/import" {
		limit, advice = wire.MaxOPML+wire.MaxBody, "an OPML file may have at most 20 MB; split it"
	}
	const copies = 3 // while a form is read and decoded
	expected := min(r.ContentLength, limit)
	if expected < 0 {
		expected = limit
	}
	if err := r.caller.Need(copies * int(expected)); err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, limit)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(limit)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &wire.Error{Code: wire.CodeTooLarge, Message: advice}
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return &wire.Error{Code: wire.CodeInvalid, Message: "the form did not arrive whole; go back and send it again"}
	}
	r.form.Values = r.PostForm
	return nil
}

func (r *request) posted() bool { return r.Method == http.MethodPost }

// root returns the way from the requested page to the overview.
func (r *request) root() string {
	return "./" + strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0))
}

// here returns the way from the overview to the requested page.
func (r *request) here() string { return strings.TrimPrefix(r.URL.RequestURI(), "/") }

// redirect leads to a page of the console. Since root comes first, no path can
// name another site. [http.Redirect] would make it absolute, and lose a proxy's prefix.
func (r *request) redirect(path string) error {
	r.w.Header().Set("Location", r.root()+path)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (r *request) notFound() error {
	return &wire.Error{Code: wire.CodeNotFound, Message: "there is no page at this address"}
}
