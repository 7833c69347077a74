package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

var idempotencyKey = parameter{wire.IdempotencyHeader, inHeader, "A random text. For 24 hours, the same request with it gets the first reply again."}

type lifetimeKey struct{}

// BaseContext returns ctx as the base of a server's requests. An idempotent one
// goes on when its client hangs up, and ends only with ctx.
func BaseContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, lifetimeKey{}, ctx)
}

// serveOnce serves a POST that has an Idempotency-Key.
func (s *server) serveOnce(c *call, r route) error {
	data, err := c.body(r.in.media)
	if err != nil {
		return err
	}
	request := admin.IdempotentRequest{
		Key:  c.Header.Get(wire.IdempotencyHeader),
		Hash: fmt.Sprintf("%x %x", sha256.Sum256([]byte(c.URL.RequestURI())), sha256.Sum256(data)),
	}
	if !s.local {
		request.APIKey = bearer(c.Request)
	}
	reply, replayed, err := s.admin.Once(c.Context(), c.caller, request, func() (admin.Reply, error) {
		// A client that timed out will ask again, and must find the work whole.
		ctx, ok := c.Context().Value(lifetimeKey{}).(context.Context)
		if !ok {
			ctx = context.WithoutCancel(c.Context())
		}
		recorded := &recorder{header: http.Header{}}
		detached := &call{Request: c.WithContext(ctx), w: recorded, caller: c.caller}
		detached.Body = io.NopCloser(bytes.NewReader(data))
		err := r.serve(detached)
		return admin.Reply{Status: recorded.status, ETag: recorded.header.Get("ETag"), Body: recorded.Bytes()}, err
	})
	if err != nil {
		return err
	}
	if replayed {
		c.w.Header().Set(wire.ReplayedHeader, "true")
	}
	if reply.ETag != "" {
		c.w.Header().Set("ETag", reply.ETag)
	}
	c.begin(reply.Status)
	_, _ = c.w.Write(reply.Body) // fails only if the client has gone
	return nil
}

// A recorder holds a reply until it is stored.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
