package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// maxSocketPath is the least that any supported system allows.
const maxSocketPath = 103

func socketPath(dir string) string { return filepath.Join(dir, "feedlatch.sock") }

// withSocketPath gives use a name for the socket of dir that is short enough
// for a socket address, through a temporary link if need be.
func withSocketPath[T any](dir string, use func(path string) (T, error)) (none T, _ error) {
	if path := socketPath(dir); len(path) <= maxSocketPath {
		return use(path)
	}
	// $TMPDIR may be as long as dir.
	short, err := os.MkdirTemp("/tmp", "feedlatch")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "d")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	return use(socketPath(link))
}

// listenSocket replaces any socket in dir. The caller holds the store's lock, so that one is stale.
func listenSocket(dir string) (net.Listener, error) {
	if err := os.Remove(socketPath(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l, err := withSocketPath(dir, func(path string) (net.Listener, error) { return net.Listen("unix", path) })
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socketPath(dir), 0o600); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func dialSocket(ctx context.Context, dir string) (net.Conn, error) {
	return withSocketPath(dir, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// Answers reports whether a daemon listens in dir.
func Answers(ctx context.Context, dir string) bool {
	conn, err := dialSocket(ctx, dir)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
