package daemon

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/feedlatch/feedlatch/internal/config"
)

// A Conn carries API requests, one at a time and as admin, whatever host their URLs name.
type Conn struct {
	Running bool // a daemon runs on the database, here or on another node; known after a request

	ctx    context.Context //nolint:containedctx // It bounds the server in this process, which outlasts a request.
	source config.Source
	dir    string
	digest string // of the file
	warn   func(string)

	transport http.Transport
	access    access
	stop      func() error // nil while nothing is open
	warnings  []string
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
	return &Conn{ctx: ctx, source: source, dir: dir, digest: source.Digest(), warn: warn}, nil
}

// Prepare opens what req needs, unless that is open. RoundTrip does so too, but
// its errors cannot be told from those of the connection.
func (c *Conn) Prepare(req *http.Request) error {
	need := accessOf(req)
	if c.stop != nil && c.access >= need {
		return nil
	}
	if err := c.release(); err != nil {
		return err
	}
	if !Answers(c.ctx, c.dir) {
		if err := c.serveInProcess(need); !errors.Is(err, ErrRunning) {
			return err
		}
	}
	c.Running, c.access, c.warnings = true, writeAccess, nil
	c.stop = func() error { return nil }
	c.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, c.dir) }
	return nil
}

func (c *Conn) serveInProcess(need access) error {
	d, warnings, err := openCommand(c.ctx, c.source, need)
	if err != nil {
		return err
	}
	c.Running, c.access, c.warnings = d.Admin.HasNodes(), need, warnings
	// A daemon would fan out new entries at once. A writing command does so before
	// and after its requests, so that it and later commands see the same deliveries.
	fanOut := func() {
		if need != writeAccess {
			return
		}
		if err := d.notifier.FanOut(c.ctx); err != nil && c.ctx.Err() == nil {
			c.warnings = append(c.warnings, "some new entries are not queued yet: "+err.Error())
		}
	}
	fanOut()
	pipes := &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	ctx, cancel := context.WithCancel(c.ctx)
	served := make(chan error, 1)
	go func() { served <- d.serve(ctx, pipes, d.localHandler()) }()
	c.transport.DialContext = pipes.dial
	c.stop = func() error {
		cancel()
		err := <-served
		fanOut()
		err = errors.Join(err, d.Close())
		if need == writeAccess && d.hadConflict {
			c.applyFile()
		}
		return err
	}
	return nil
}

// applyFile tries the file again after a command that may have removed its conflict.
// If that fails, the next command warns of it.
func (c *Conn) applyFile() {
	if d, _, err := openCommand(c.ctx, c.source, writeAccess); err == nil {
		d.Close()
	}
}

// RoundTrip implements [http.RoundTripper].
func (c *Conn) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set(fileHeader, c.digest)
	if err := c.Prepare(req); err != nil {
		return nil, err
	}
	return c.transport.RoundTrip(req)
}

// Close releases the store, if this process has it.
func (c *Conn) Close() error {
	err := c.release()
	for _, warning := range c.warnings {
		c.warn(warning)
	}
	return err
}

func (c *Conn) release() error {
	stop := c.stop
	if stop == nil {
		return nil
	}
	c.stop = nil
	c.transport.CloseIdleConnections()
	return stop()
}

// A pipeListener joins a client to a server in one process.
type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.accepted <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { close(l.closed); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
