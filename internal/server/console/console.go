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

// publicRoutes are all that answers without a session.
var publicRoutes = map[string]handler{
	"GET /sign-in":     (*request).signInPage,
	"POST /sign-in":    (*request).signIn,
	"GET /console.css": asset("console.css"),
}

var routes = map[string]handler{
	"/":               (*request).notFound,
	"GET /console.js": asset("console.js"),
	"POST /sign-out":  (*request).signOut,
	"GET /{$}":        (*request).overview,
	"GET /why":        (*request).why,
	"GET /entries":    (*request).items,

	"GET /webhooks":                   (*request).webhooks,
	"GET /webhooks/new":               (*request).newWebhook,
	"POST /webhooks/new":              (*request).addWebhook,
	"POST /webhooks/preview":          (*request).previewText,
	"GET /webhooks/{webhook}":         with(findWebhook, (*request).webhook),
	"POST /webhooks/{webhook}":        with(findWebhook, (*request).testWebhook),
	"GET /webhooks/{webhook}/edit":    with(findWebhook, (*request).editWebhook),
	"POST /webhooks/{webhook}/edit":   with(findWebhook, (*request).updateWebhook),
	"POST /webhooks/{webhook}/pause":  (*request).pauseWebhook,
	"GET /webhooks/{webhook}/rotate":  with(findWebhook, (*request).rotateSecret),
	"POST /webhooks/{webhook}/rotate": with(findWebhook, (*request).rotateSecret),
	"GET /webhooks/{webhook}/cancel":  with(findWebhook, (*request).cancelPending),
	"POST /webhooks/{webhook}/cancel": with(findWebhook, (*request).cancelPending),
	"GET /webhooks/{webhook}/replay":  with(findWebhook, (*request).askToReplay),
	"POST /webhooks/{webhook}/replay": with(findWebhook, (*request).confirmReplay),
	"GET /webhooks/{webhook}/remove":  with(findWebhook, (*request).removeWebhook),
	"POST /webhooks/{webhook}/remove": with(findWebhook, (*request).removeWebhook),

	"GET /deliveries":                     (*request).deliveries,
	"GET /deliveries/retry":               with(findFailures, (*request).retryFailed),
	"POST /deliveries/retry":              with(findFailures, (*request).retryFailed),
	"GET /deliveries/dismiss":             with(findFailures, (*request).dismissFailed),
	"POST /deliveries/dismiss":            with(findFailures, (*request).dismissFailed),
	"POST /deliveries/{delivery}/dismiss": (*request).dismissDelivery,
	"GET /deliveries/{delivery}":          (*request).delivery,
	"POST /deliveries/{delivery}/retry":   (*request).retryDelivery,
	"POST /deliveries/{delivery}/cancel":  (*request).cancelDelivery,

	"GET /feeds":                 (*request).feeds,
	"GET /feeds/new":             (*request).newFeed,
	"POST /feeds/new":            (*request).addFeed,
	"GET /feeds/import":          (*request).importPage,
	"POST /feeds/import":         (*request).importFeeds,
	"GET /feeds/export":          (*request).exportFeeds,
	"POST /feeds/dismiss":        (*request).dismissGaps,
	"GET /feeds/{feed}":          (*request).feed,
	"GET /feeds/{feed}/edit":     with(findFeed, (*request).editFeed),
	"POST /feeds/{feed}/edit":    with(findFeed, (*request).updateFeed),
	"POST /feeds/{feed}/poll":    (*request).pollFeed,
	"POST /feeds/{feed}/pause":   (*request).pauseFeed,
	"POST /feeds/{feed}/dismiss": (*request).dismissGap,
	"GET /feeds/{feed}/remove":   with(findFeed, (*request).removeFeed),
	"POST /feeds/{feed}/remove":  with(findFeed, (*request).removeFeed),

	"GET /keys":               with(findKeys, (*request).keys),
	"POST /keys":              with(findKeys, (*request).addKey),
	"GET /keys/{key}/revoke":  with(findKeys, (*request).revokeKey),
	"POST /keys/{key}/revoke": with(findKeys, (*request).revokeKey),

	"GET /users":                           (*request).users,
	"POST /users":                          (*request).addUser,
	"GET /users/{user}/quota":              with(findLimitedUser, (*request).editQuota),
	"POST /users/{user}/quota":             with(findLimitedUser, (*request).updateQuota),
	"POST /users/{user}/disable":           (*request).disableUser,
	"GET /users/{user}/remove":             (*request).removeUser,
	"POST /users/{user}/remove":            (*request).removeUser,
	"GET /users/{user}/keys":               with(findKeys, (*request).keys),
	"POST /users/{user}/keys":              with(findKeys, (*request).addKey),
	"GET /users/{user}/keys/{key}/revoke":  with(findKeys, (*request).revokeKey),
	"POST /users/{user}/keys/{key}/revoke": with(findKeys, (*request).revokeKey),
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
	for pattern, h := range routes {
		c.mux.Handle(pattern, c.serve(signedIn((*request).readForm, h)))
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
		r := &request{Request: req, w: w, Console: c}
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
	form   form
}

func (r *request) run(steps []handler) error {
	for _, step := range steps {
		if err := step(r); err != nil {
			return err
		}
	}
	return nil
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
