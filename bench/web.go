package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// roundTrip delays each answer of the name server, each handshake and each reply.
const roundTrip = 10 * time.Millisecond

// A web publishes farms over HTTPS, each feed on a host of its own. It takes
// the usual ports on every address, so it needs a private network namespace.
type web struct {
	names  net.PacketConn
	server http.Server
	chains []tls.Certificate // of each host
	farms  []*farm           // of each host

	refusing            atomic.Int64 // of every five hosts, how many resume no session
	handshakes, resumed atomic.Int64

	mu   sync.Mutex
	open map[*tls.Conn]bool
}

// newWeb returns a farm of each size. The web must be closed, and closes them.
func newWeb(rootFile string, sizes ...int) (w *web, farms []*farm, err error) {
	w = &web{open: map[*tls.Conn]bool{}}
	for _, feeds := range sizes {
		f, err := newFarm(feeds, 0) // Its own listener is left with the webhooks.
		if err != nil {
			return nil, nil, err
		}
		for range feeds {
			f.origins = append(f.origins, "https://"+hostName(len(w.farms)))
			w.farms = append(w.farms, f)
		}
		farms = append(farms, f)
	}
	if w.chains, err = issueCertificates(len(w.farms), rootFile); err != nil {
		return nil, nil, err
	}
	if w.names, err = net.ListenPacket("udp", nameServerAddress+":53"); err != nil {
		return nil, nil, err
	}
	listener, err := tls.Listen("tcp4", ":443", &tls.Config{GetConfigForClient: w.configFor})
	if err != nil {
		return nil, nil, err
	}
	w.server.Handler, w.server.ConnState, w.server.ErrorLog = w, w.track, log.New(io.Discard, "", 0)
	go serveNames(w.names)
	go func() { _ = w.server.Serve(listener) }() // until close
	return w, farms, nil
}

func (w *web) close() {
	w.server.Close()
	w.names.Close()
	for _, f := range w.farms {
		f.close()
	}
}

// configFor has two hosts in three speak HTTP/2.
func (w *web) configFor(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	host, ok := hostNumber(hello.ServerName)
	if !ok || host >= len(w.chains) {
		return nil, fmt.Errorf("no host %q", hello.ServerName)
	}
	config := &tls.Config{
		Certificates:           w.chains[host : host+1],
		SessionTicketsDisabled: int64(host%5) < w.refusing.Load(),
		NextProtos:             []string{"h2", "http/1.1"},
		VerifyConnection:       w.count,
	}
	if host%3 == 0 {
		config.NextProtos = []string{"http/1.1"}
	}
	time.Sleep(roundTrip)
	return config, nil
}

func (w *web) count(state tls.ConnectionState) error {
	w.handshakes.Add(1)
	if state.DidResume {
		w.resumed.Add(1)
	}
	return nil
}

func (w *web) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	host, _ := hostNumber(r.TLS.ServerName) // configFor has checked it
	time.Sleep(roundTrip)
	w.farms[host].ServeHTTP(rw, r)
}

func (w *web) track(conn net.Conn, state http.ConnState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch state {
	case http.StateNew:
		w.open[conn.(*tls.Conn)] = true
	case http.StateClosed:
		delete(w.open, conn.(*tls.Conn))
	}
}

// hangUp ends every connection, and returns when the clients have closed theirs.
func (w *web) hangUp(ctx context.Context) error {
	for {
		w.mu.Lock()
		for conn := range w.open {
			_ = conn.CloseWrite() // It may be closing already.
		}
		left := len(w.open)
		w.mu.Unlock()
		if left == 0 {
			return nil
		}
		select {
		case <-time.After(roundTrip):
		case <-ctx.Done():
			return fmt.Errorf("%d connections stay open: %w", left, context.Cause(ctx))
		}
	}
}
