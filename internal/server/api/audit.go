package api

import (
	"net/http"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// mayChange reports whether a route is audited. Every route is, unless it is known to leave nothing behind.
func (r route) mayChange() bool {
	return r.method != http.MethodGet && r.scope == wire.ScopeFull && r.path != previewPath
}

// audited returns r with the audit around its handler. That is inside
// [server.serveOnce], so a repeated request does not reach it.
func (s *server) audited(r route) route {
	if !r.mayChange() {
		return r
	}
	via := "api"
	if s.local {
		via = "local"
	}
	serve := r.serve
	r.serve = func(c *call) error {
		c.audit = s.admin.BeginAudit(c.caller, via, r.id, c.named)
		if err := serve(c); err != nil {
			c.audit.Failed(err)
			return err
		}
		c.audit.Done(nil) // unless the handler has said more, before its reply
		return nil
	}
	return r
}

// named returns the name or id that the path gives for a kind of object, or "".
func (c *call) named(kind string) string {
	if kind == "delivery" {
		kind = "id"
	}
	return c.PathValue(kind)
}
