package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/server/api"
	"github.com/feedlatch/feedlatch/internal/server/console"
)

// shutdownWait is for replies that are being written. Work that a request
// waits for ends sooner, with the request's context.
const shutdownWait = time.Second

func (d *Daemon) listen(c *config.Config) (err error) {
	if d.socket == nil {
		d.socket, err = listenSocket(c.DataDir)
	}
	if err != nil {
		return fmt.Errorf("cannot make the control socket: %w", err)
	}
	if c.Listen == "" {
		return nil
	}
	if d.public == nil {
		d.public, err = net.Listen("tcp", c.Listen)
	}
	if err != nil {
		return fmt.Errorf("%w; free that address, or change `listen`", err)
	}
	if c.Certificate != nil {
		d.certificate.Store(c.Certificate)
		d.public = tls.NewListener(d.public, &tls.Config{
			NextProtos:     []string{"h2", "http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return d.certificate.Load(), nil },
		})
	}
	return nil
}

// URL returns where the API and the console are served, or "".
func (d *Daemon) URL() string {
	switch {
	case d.public == nil:
		return ""
	case d.first.Certificate != nil:
		return "https://" + d.public.Addr().String()
	}
	return "http://" + d.public.Addr().String()
}

// listenURL returns the address of the console for a browser on this machine, or "".
// A command has no listener, and goes by the configuration.
func (d *Daemon) listenURL() string {
	address := d.first.Listen
	if d.public != nil {
		address = d.public.Addr().String()
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return ""
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if d.first.Certificate != nil {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (d *Daemon) localHandler() http.Handler {
	return notingFile(api.NewLocal(d.Admin, api.Options{Metrics: d.metricsHandler()}))
}

func (d *Daemon) publicHandler() http.Handler {
	routes, mux := api.New(d.Admin, api.Options{Metrics: d.metricsHandler()}), http.NewServeMux()
	for _, path := range []string{"/v1", "/v1/", "/healthz", "/metrics", "/openapi.json"} {
		mux.Handle(path, routes)
	}
	mux.Handle("/websub/", d.poller.WebSub())
	mux.Handle("/", console.New(d.Admin))
	return mux
}

func (d *Daemon) serve(ctx context.Context, l net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return api.BaseContext(ctx) },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownWait)
	defer cancel()
	if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
		server.Close()
	}
	return nil
}
