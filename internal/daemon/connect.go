package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"github.com/feedlatch/feedlatch/internal/config"
)

// A Conn carries API requests, as admin, whatever host their URLs name.
type Conn struct {
	Running bool // a daemon runs on the database, here or on another node

	transport http.Transport
	stop      func() error
}

// Connect reaches the daemon of a data directory. If there is none, it opens
// the store and serves the same routes itself until Close. A file that cannot
// be applied just now is reported to warn, and what is stored is used.
func Connect(ctx context.Context, source config.Source, warn func(string)) (*Conn, error) {
	dir, err := source.Dir()
	if err != nil {
		return nil, err
	}
	if !Answers(ctx, dir) {
		conn, err := connectInProcess(ctx, source, warn)
		if !errors.Is(err, ErrRunning) {
			return conn, err
		}
	}
	conn := &Conn{Running: true, stop: func() error { return nil }}
	conn.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, dir) }
	return conn, nil
}

func connectInProcess(ctx context.Context, source config.Source, warn func(string)) (*Conn, error) {
	c, skipped, err := source.LoadSettings()
	if err != nil {
		return nil, err
	}
	options := Options{Config: c, Logger: slog.New(slog.DiscardHandler)}
	d, err := Open(ctx, options)
	if _, conflict := errors.AsType[*config.Error](err); conflict {
		// This command may be the one that removes the conflict.
		skipped, c.Objects = err, nil
		d, err = Open(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	if skipped != nil {
		warn("the file's feeds and webhooks are used as they were last applied, because of this:\n" + skipped.Error())
	}
	if d.hasOtherFile {
		warn(otherFileWarning)
	}
	// A daemon would have done so already, and the command should see the same queues.
	if err := d.notifier.FanOut(ctx); err != nil {
		warn("some new entries are not queued yet: " + err.Error())
	}
	pipes := &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	ctx, cancel := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- d.serve(ctx, pipes, d.localHandler()) }()
	conn := &Conn{Running: d.Admin.HasNodes(), stop: func() error { cancel(); return errors.Join(<-served, d.Close()) }}
	conn.transport.DialContext = pipes.dial
	return conn, nil
}

// RoundTrip implements [http.RoundTripper].
func (c *Conn) RoundTrip(req *http.Request) (*http.Response, error) {
	return c.transport.RoundTrip(req)
}

// Close releases the store, if this process has it.
func (c *Conn) Close() error {
	c.transport.CloseIdleConnections()
	return c.stop()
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
