package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// nobody runs PostgreSQL for root, which it refuses to run as.
const nobody = 65534

// A postgres is a new cluster with its default settings, fsync among them. It
// listens only on a socket in its own directory.
type postgres struct {
	*process
	programs, dir string
}

// startPostgres returns a server that must be closed.
func (b *bench) startPostgres(ctx context.Context) (_ *postgres, err error) {
	p := &postgres{programs: b.postgres}
	if p.programs == "" {
		if p.programs, err = findPostgres(); err != nil {
			return nil, err
		}
	}
	// Beside the benchmark's directory, which only its owner may enter.
	if p.dir, err = os.MkdirTemp(filepath.Dir(b.dir), "feedlatch-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if os.Geteuid() == 0 {
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	data := filepath.Join(p.dir, "data")
	if _, err := output(p.command(ctx, "initdb", "-D", data, "-U", "bench", "-A", "trust", "-E", "UTF8")); err != nil {
		return nil, err
	}
	server := p.command(context.WithoutCancel(ctx), "postgres", "-D", data, "-k", p.dir, "-c", "listen_addresses=")
	if p.process, err = start(server, p.dir); err != nil {
		return nil, err
	}
	return p, p.await(ctx, 50*time.Millisecond, func() error { return p.execute(ctx, "SELECT 1") })
}

func findPostgres() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	if versions, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(versions) > 0 {
		return filepath.Dir(versions[len(versions)-1]), nil
	}
	return "", errors.New("-miniflux needs PostgreSQL; install it, or give the directory of its initdb with -postgres")
}

func (p *postgres) close() {
	p.stop()
	os.RemoveAll(p.dir)
}

func (p *postgres) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.Env = p.dir, []string{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (p *postgres) address() string {
	return "host='" + p.dir + "' user=bench dbname=postgres sslmode=disable"
}

func (p *postgres) execute(ctx context.Context, sql string) error {
	_, err := output(p.command(ctx, "psql", "-X", "-d", p.address(), "-c", sql))
	return err
}
