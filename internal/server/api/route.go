package api

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	jsonType    = "application/json"
	opmlType    = "text/x-opml; charset=utf-8"
	healthPath  = "/healthz"
	previewPath = "/v1/preview"
)

// A route is one operation, with all that the OpenAPI document says of it.
type route struct {
	method, path string
	id, summary  string
	query        []parameter
	scope        wire.Scope // the least that a key needs
	handler
}

// needs returns r with another scope than [on] gave it.
func (r route) needs(scope wire.Scope) route {
	r.scope = scope
	return r
}

// A parameter is in the query, with a JSON type as its kind, unless the kind is inHeader.
type parameter struct {
	name, kind, about string
}

const inHeader = "header"

// A tagged reply also gives its ETag in a header.
type tagged interface{ EntityTag() string }

// A handler serves a route. Its types come from its function's own signature,
// so the document cannot name others than those that are used.
type handler struct {
	status  int
	in, out body
	serve   func(*call) error
}

// A body is absent, JSON of some shape, or of another media type.
type body struct {
	media string
	shape reflect.Type
}

func jsonBody[T any]() body { return body{jsonType, reflect.TypeFor[T]()} }

// on returns a route. It is open to keys that only read if it is a GET, and else to none but full ones.
func on(pattern, id, summary string, h handler, query ...parameter) route {
	method, path, _ := strings.Cut(pattern, " ")
	serve := h.serve
	h.serve = func(c *call) error {
		// Health checkers add query parameters of their own.
		if err := checkQuery(c.URL.RawQuery, query); err != nil && path != healthPath {
			return err
		}
		// Where no body is taken, every field is unknown.
		if h.in.media == "" && method != http.MethodGet {
			if err := c.decode(&struct{}{}); err != nil {
				return err
			}
		}
		return serve(c)
	}
	scope := wire.ScopeFull
	if method == http.MethodGet {
		scope = wire.ScopeRead
	}
	return route{method, path, id, summary, query, scope, h}
}

// gives replies with JSON.
func gives[Out any](do func(*call) (Out, error)) handler { return givesStatus(http.StatusOK, do) }

func givesStatus[Out any](status int, do func(*call) (Out, error)) handler {
	return handler{status: status, out: jsonBody[Out](), serve: func(c *call) error {
		out, err := do(c)
		if err != nil {
			return err
		}
		c.audit.Done(out)
		if t, ok := any(out).(tagged); ok {
			c.w.Header().Set("ETag", t.EntityTag())
		}
		c.reply(status, out)
		return nil
	}}
}

// takes reads JSON and replies with JSON.
func takes[In, Out any](status int, do func(*call, In) (Out, error)) handler {
	h := givesStatus(status, func(c *call) (out Out, err error) {
		var in In
		if err := c.decode(&in); err != nil {
			return out, err
		}
		c.audit.Given(in)
		return do(c, in)
	})
	h.in = jsonBody[In]()
	return h
}

// removes replies with nothing.
func removes(do func(*call) error) handler {
	return handler{status: http.StatusNoContent, serve: func(c *call) error {
		err := do(c)
		if err == nil {
			c.w.WriteHeader(http.StatusNoContent)
		}
		return err
	}}
}

// streams replies with what do writes.
func streams(media string, do func(*call) error) handler {
	return handler{status: http.StatusOK, out: body{media: media}, serve: func(c *call) error {
		c.w.Header().Set("Content-Type", media)
		return do(c)
	}}
}
