package netguard

import (
	"context"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
)

const (
	// otherFiles is kept for the database, the listeners and the runtime.
	otherFiles = 32

	// A dial that finds all connections in use tries again every connectionPoll, for connectionWait.
	connectionPoll = 50 * time.Millisecond
	connectionWait = 2 * time.Second

	// While more than manyConnections are open, the idle ones are closed once in
	// dialsPerSweep dials. Each holds buffers, and net/http would keep any number for HTTP/2.
	manyConnections = 768
	dialsPerSweep   = 256
)

// MaxConnections returns how many connections one [Transports] keeps open. That
// is a third of the process's limit on open files: one for polls, one for
// deliveries, and one for the API and for name lookups.
func MaxConnections() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for a wrong argument
	return max((int(min(limit.Cur, 1<<20))-otherFiles)/3, 4)
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// limited makes dial keep to the limit on connections. net/http's own limits
// cannot do that: they are for one pool, and leave out HTTP/2.
func (t *Transports) limited(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := t.reserve(ctx); err != nil {
			return nil, err
		}
		release := sync.OnceFunc(func() { <-t.connections })
		conn, err := dial(ctx, network, address)
		if err != nil {
			release()
			return nil, err
		}
		return &countedConn{conn, release}, nil
	}
}

// reserve counts one more connection, and closes the idle ones if it has to.
func (t *Transports) reserve(ctx context.Context) error {
	if t.dials.Add(1)%dialsPerSweep == 0 && len(t.connections) > manyConnections {
		t.CloseIdleConnections()
	}
	select {
	case t.connections <- struct{}{}:
		return nil
	default:
	}
	for range connectionWait / connectionPoll {
		t.CloseIdleConnections()
		select {
		case t.connections <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(connectionPoll):
		}
	}
	return httpfail.ErrShortage
}

type countedConn struct {
	net.Conn
	release func()
}

func (c *countedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
