package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/server/api"
)

// A Conn carries API requests, one at a time and as admin, whatever host their URLs name.
type Conn struct {
	Running bool // a daemon runs on the database, here or on another node; known after a request

	ctx    context.Context //nolint:containedctx // It bounds the work in this process, which outlasts a request.
	source config.Source
	dir    string
	digest string // of the file
	warn   func(string)

	socket  http.Transport
	answers bool // a daemon listens on the socket

	local    *Daemon      // stands in for one that does not; nil while nothing is open
	handler  http.Handler // local's
	access   access       // what local was opened for
	warnings []string
}

// Connect reaches the daemon of a data directory. If there is none, the Conn opens
// the store as far as each request needs, and serves the same routes itself. Only a
// request that changes something creates or upgrades a database, or applies the file.
// Close tells warn of a file that differs from what is stored, or cannot be applied.
func Connect(ctx context.Context, source config.Source, warn func(string)) (*Conn, error) {
	dir, err := source.Dir()
	if err != nil {
		return nil, err
	}
	c := &Conn{ctx: ctx, source: source, dir: dir, digest: source.Digest(), warn: warn}
	c.socket.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, dir) }
	return c, nil
}

// Prepare opens what req needs, unless that is open. RoundTrip does so too, but
// its errors cannot be told from those of the connection.
func (c *Conn) Prepare(req *http.Request) error {
	need := accessOf(req)
	if c.answers || c.local != nil && c.access >= need {
		return nil
	}
	if err := c.closeLocal(); err != nil {
		return err
	}
	if !Answers(c.ctx, c.dir) {
		if err := c.openLocal(req, need); !errors.Is(err, ErrRunning) {
			return err
		}
	}
	c.Running, c.answers, c.warnings = true, true, nil
	return nil
}

// RoundTrip implements [http.RoundTripper]. Without a daemon it calls the API's
// handler, and holds the whole reply in memory.
func (c *Conn) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set(fileHeader, c.digest)
	if err := c.Prepare(req); err != nil {
		return nil, err
	}
	if c.answers {
		return c.socket.RoundTrip(req)
	}
	return c.serve(req)
}

func (c *Conn) serve(req *http.Request) (_ *http.Response, err error) {
	defer func() {
		if fault := recover(); fault != nil { // as when a handler aborts its reply
			err = fmt.Errorf("the reply broke off: %v", fault)
		}
	}()
	if req.Body == nil {
		req.Body = http.NoBody
	}
	defer req.Body.Close()
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, req.WithContext(progress.With(api.BaseContext(c.ctx), progress.From(req.Context()))))
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return reply.Result(), nil
}

// Close releases the store, if this process has it.
func (c *Conn) Close() error {
	c.socket.CloseIdleConnections()
	err := c.closeLocal()
	for _, warning := range c.warnings {
		c.warn(warning)
	}
	return err
}

func (c *Conn) openLocal(req *http.Request, need access) (err error) {
	var founded string
	if need == writeAccess {
		if founded, err = checkFounding(c.source, req); err != nil {
			return err
		}
	}
	d, warnings, err := openCommand(c.ctx, c.source, need, c.warn)
	if err != nil {
		return err
	}
	if founded != "" {
		c.warn(founded)
	}
	c.local, c.handler, c.access = d, d.localHandler(), need
	c.Running, c.warnings = d.Admin.HasNodes(), warnings
	c.fanOut()
	return nil
}

func (c *Conn) closeLocal() error {
	d := c.local
	if d == nil {
		return nil
	}
	c.fanOut()
	c.local = nil
	err := d.Close()
	if c.access == writeAccess && d.hadConflict {
		// The command may have removed the file's conflict. If not, the next one warns of it.
		if again, _, err := openCommand(c.ctx, c.source, writeAccess, c.warn); err == nil {
			again.Close()
		}
	}
	return err
}

// fanOut queues new entries, as a daemon would at once. A writing command does so before
// and after its requests, so that it and later commands see the same deliveries.
func (c *Conn) fanOut() {
	if c.access != writeAccess {
		return
	}
	if err := c.local.notifier.FanOut(c.ctx); err != nil && c.ctx.Err() == nil {
		c.warnings = append(c.warnings, "some new entries are not queued yet: "+err.Error())
	}
}
