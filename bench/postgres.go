package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// findPostgres returns the directory that holds all the programs needed: the
// given one, or else Debian's or one in $PATH.
func findPostgres(given string) (string, error) {
	dirs := []string{given}
	if given == "" {
		dirs, _ = filepath.Glob("/usr/lib/postgresql/*/bin")
		dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	}
	for _, dir := range dirs {
		if !slices.ContainsFunc([]string{"initdb", "postgres", "psql"}, func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err != nil
		}) {
			return filepath.Abs(dir)
		}
	}
	return "", errors.New("-miniflux needs PostgreSQL; install it, or give -postgres the directory of initdb, postgres and psql")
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
