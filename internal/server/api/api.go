// Package api serves the REST API: it turns requests into calls of package
// admin, and their results into JSON. It also describes itself in OpenAPI.
//
// It reaches the store only through admin.
package api

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// writeTimeout is how long a client has to read a reply once it is ready.
const writeTimeout = 2 * time.Minute

// Options are what the API serves besides package admin.
type Options struct {
	Metrics http.Handler // nil if there are none
}

// New returns the handler for the network. Only /healthz answers without a key.
//
// If a backup fails midway the handler panics with [http.ErrAbortHandler], so
// that part of one is never taken for the whole.
func New(a *admin.Admin, o Options) http.Handler { return newServer(a, o, false) }

// NewLocal is [New] for the unix socket and the CLI's own process, where the
// caller is admin and needs no key.
func NewLocal(a *admin.Admin, o Options) http.Handler { return newServer(a, o, true) }

type server struct {
	admin   *admin.Admin
	options Options
	local   bool
	mux     *http.ServeMux
}

type callerKey struct{}

func newServer(a *admin.Admin, o Options, local bool) *server {
	s := &server{admin: a, options: o, local: local, mux: http.NewServeMux()}
	paths := map[string]map[string]route{"/": nil}
	for _, r := range s.routes() {
		if paths[r.path] == nil {
			paths[r.path] = map[string]route{}
		}
		paths[r.path][r.method] = s.audited(r)
	}
	for path, methods := range paths {
		s.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			caller, _ := r.Context().Value(callerKey{}).(admin.Caller)
			s.dispatch(&call{Request: r, w: w, caller: caller}, methods)
		})
	}
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer") // The address may hold a key.
	caller, err := s.authenticate(r)
	if err != nil {
		s.fail(&call{Request: r, w: w}, err)
		return
	}
	s.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
}

func (s *server) dispatch(c *call, methods map[string]route) {
	method := c.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	route, ok := methods[method]
	switch {
	case methods == nil:
		s.fail(c, &wire.Error{Code: wire.CodeNotFound, Message: "there is no such route; /openapi.json lists them"})
	case !ok:
		allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
		c.w.Header().Set("Allow", allowed)
		s.fail(c, &wire.Error{Code: wire.CodeMethodNotAllowed, Message: "this route takes only " + allowed})
	default:
		// A poll, an import or a backup may outlast the server's write timeout.
		c.writeBy(time.Time{})
		if err := s.serve(c, route); err != nil {
			s.fail(c, err)
		}
	}
}

func (s *server) serve(c *call, r route) error {
	if r.path != healthPath {
		if err := c.caller.RequireScope(r.scope); err != nil {
			return err
		}
		caller, done, err := s.admin.TakeTurn(c.Context(), c.caller)
		defer done()
		if err != nil {
			return err
		}
		c.caller = caller
	}
	// Keeping a reply is a write, which a key that only reads must not cause.
	if r.method == http.MethodPost && c.Header.Values(wire.IdempotencyHeader) != nil && c.caller.MayChange() {
		return s.serveOnce(c, r)
	}
	return r.serve(c)
}

func (s *server) fail(c *call, err error) {
	e := s.admin.Describe(c.caller, err)
	if c.streaming {
		panic(http.ErrAbortHandler)
	}
	if e.Code == wire.CodeUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="feedlatch"`)
		if isFeedOut(c.Request) {
			c.w.Header().Set("WWW-Authenticate", `Basic realm="feedlatch"`)
		}
	}
	if e.RetryAfter > 0 {
		c.w.Header().Set("Retry-After", strconv.Itoa(e.RetryAfter))
	}
	c.reply(e.HTTPStatus(), wire.ErrorReply{Error: e})
}

// A call is one request, with its caller and its reply.
type call struct {
	*http.Request
	w         http.ResponseWriter
	caller    admin.Caller
	audit     *admin.Audit // nil on a route that changes nothing
	streaming bool         // part of the reply has gone out, so an error cannot
}

// begin starts a JSON reply.
func (c *call) begin(status int) {
	c.writeBy(time.Now().Add(writeTimeout))
	c.w.Header().Set("Content-Type", jsonType)
	c.w.WriteHeader(status)
}

func (c *call) reply(status int, body any) {
	c.begin(status)
	encoder := json.NewEncoder(idleWriter{c.w, c.caller})
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // fails only if the client has gone
}

// An idleWriter takes a whole reply at once. A client that is slow to read it then holds no more memory than that.
type idleWriter struct {
	io.Writer
	caller admin.Caller
}

func (w idleWriter) Write(reply []byte) (int, error) {
	w.caller.Idle(cap(reply))
	return w.Writer.Write(reply)
}

// Write streams a reply that is not JSON.
func (c *call) Write(p []byte) (int, error) {
	c.streaming = true
	c.writeBy(time.Now().Add(writeTimeout))
	return c.w.Write(p)
}

// writeBy sets the write deadline, which a call within the process does not have.
func (c *call) writeBy(deadline time.Time) {
	_ = http.NewResponseController(c.w).SetWriteDeadline(deadline)
}
