// Package pgserver runs a PostgreSQL server of one's own, for tests and the
// benchmark.
package pgserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// nobody is the user that runs the server if the caller is root, whom PostgreSQL refuses.
const nobody = 65534

// ErrNotInstalled means that PostgreSQL or PgBouncer was not found.
var ErrNotInstalled = errors.New("not installed")

// Find returns the directory that holds initdb and postgres: the given one, or
// else Debian's or one in $PATH.
func Find(given string) (string, error) {
	dirs := []string{given}
	if given == "" {
		dirs, _ = filepath.Glob("/usr/lib/postgresql/*/bin")
		dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	}
	for _, dir := range dirs {
		lacks := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err != nil
		}
		if !slices.ContainsFunc([]string{"initdb", "postgres"}, lacks) {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("PostgreSQL is %w", ErrNotInstalled)
}

// Options configure [Start].
type Options struct {
	Programs string   // from Find
	Parent   string   // where its directory is made; empty for the temporary directory
	Locale   string   // of ICU, by which text is sorted; empty for the order of bytes
	Settings []string // such as "fsync=off"; all others are the defaults
}

// A Server is a new cluster on a free loopback port. Its one user has a random password.
type Server struct {
	Address  string // host and port
	Password string
	Dir      string // has its files, and a socket that needs no password

	options   Options
	cmd       *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// Start returns a server that accepts connections, and must be closed.
func Start(o Options) (*Server, error) {
	dir, err := os.MkdirTemp(o.Parent, "feedlatch-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, Dir: dir, Password: rand.Text()}
	if err := s.create(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) create() error {
	passwordFile := filepath.Join(s.Dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.Password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := errors.Join(os.Chown(s.Dir, nobody, nobody), os.Chown(passwordFile, nobody, nobody)); err != nil {
			return err
		}
	}
	initdb := s.command("initdb", "-D", "data", "-U", "feedlatch", "-E", "UTF8", "--no-sync",
		"--auth-host=scram-sha-256", "--auth-local=trust", "--pwfile", passwordFile)
	if s.options.Locale != "" {
		initdb.Args = append(initdb.Args, "--locale-provider=icu", "--icu-locale="+s.options.Locale)
	}
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	var err error
	if s.Address, err = freeAddress(); err != nil {
		return err
	}
	return s.Resume()
}

func freeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(s.options.Programs, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = s.Dir
	cmd.Env = []string{}
	cmd.SysProcAttr = endingWithParent()
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Resume starts a stopped server again, at the same address.
func (s *Server) Resume() error {
	host, port, _ := strings.Cut(s.Address, ":")
	args := []string{"-D", "data", "-h", host, "-p", port, "-k", s.Dir}
	for _, setting := range s.options.Settings {
		args = append(args, "-c", setting)
	}
	logPath := filepath.Join(s.Dir, "log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command("postgres", args...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	giveUp := time.After(time.Minute)
	for s.Exec("postgres", "SELECT 1") != nil {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-giveUp:
		}
		said, _ := os.ReadFile(logPath)
		return fmt.Errorf("postgres did not start: %s", said)
	}
	return nil
}

// Stop ends the server as a crash would, so that [Server.Resume] recovers from its log.
func (s *Server) Stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(syscall.SIGQUIT)
		<-s.exited
		s.cmd = nil
	}
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.Stop()
	os.RemoveAll(s.Dir)
}

// PID returns the id of the running server's first process, the parent of the others.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// URL returns the URL of a database.
func (s *Server) URL(database string) string {
	return "postgres://feedlatch:" + s.Password + "@" + s.Address + "/" + database + "?sslmode=disable"
}

// NewDatabase creates an empty database and returns its name.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprint("db", s.databases.Add(1))
	return name, s.Exec("postgres", "CREATE DATABASE "+name)
}

// Exec runs statements in a database.
func (s *Server) Exec(database, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.URL(database))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}
