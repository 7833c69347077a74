package main

import (
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/pgserver"
)

// A postgres is a new cluster with its default settings, fsync among them.
type postgres struct{ *pgserver.Server }

// startPostgres returns a server that must be closed.
func (b *bench) startPostgres(settings ...string) (*postgres, error) {
	programs, err := findPostgres(b.postgres)
	if err != nil {
		return nil, err
	}
	// Beside the benchmark's directory, which only its owner may enter.
	server, err := pgserver.Start(pgserver.Options{Programs: programs, Parent: filepath.Dir(b.dir), Settings: settings})
	return &postgres{server}, err
}

// findPostgres returns the directory of PostgreSQL's programs.
func findPostgres(given string) (string, error) {
	dir, err := pgserver.Find(given)
	if err != nil {
		return "", fmt.Errorf("%w; install it, or give -postgres the directory of initdb and postgres", err)
	}
	return dir, nil
}

// address is that of the server's socket, the cheapest way to it.
func (p *postgres) address(database string) string {
	_, port, _ := net.SplitHostPort(p.Address)
	return "postgres:///" + database + "?" + url.Values{"host": {p.Dir}, "port": {port}, "user": {"feedlatch"}, "sslmode": {"disable"}}.Encode()
}

// cpu is that of all the server's processes. Without a server it is zero.
func (p *postgres) cpu() (time.Duration, error) {
	if p == nil {
		return 0, nil
	}
	return familyCPU(p.PID())
}

func (p *postgres) execute(sql string) error { return p.Exec("postgres", sql) }
