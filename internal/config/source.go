// Package config reads the YAML file, and reports all that is wrong with it at once.
package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

const (
	systemFile    = "/etc/feedlatch/config.yaml"
	systemDataDir = "/var/lib/feedlatch"

	databaseVariable = "$FEEDLATCH_DATABASE"
)

// A Source says where the configuration comes from: the --config and --data-dir
// flags, and the defaults for those that are empty.
type Source struct {
	File    string
	DataDir string

	withoutSecrets bool
	draft          *wire.Draft // notes all that is read, unless it is nil
}

// Load reads and checks the configuration. Having no file is fine, unless one
// was named. The error is an [*Error].
func (s Source) Load() (*Config, error) {
	c, all := s.read()
	var problems []Problem
	for _, p := range all {
		if p.unreachable && s.withoutSecrets {
			cause, _, _ := strings.Cut(p.Message, ";")
			p.Message = "not checked: " + cause
			c.Warnings = append(c.Warnings, p.in(c.Path))
		} else {
			problems = append(problems, p)
		}
	}
	if len(problems) > 0 {
		return nil, &Error{c.Path, problems}
	}
	return c, nil
}

// LoadWithoutSecrets is Load for a check alone. A variable or secret file that is
// out of reach is only a warning, as is an empty variable, which is how CI
// systems withhold a secret.
func (s Source) LoadWithoutSecrets() (*Config, error) {
	s.withoutSecrets = true
	return s.Load()
}

// LoadSettings is Load for a command that can do without the file's feeds and
// webhooks. Where only a variable or secret file is out of reach, as under sudo,
// it gives the settings that could be read, and in skipped what could not.
func (s Source) LoadSettings() (c *Config, skipped, err error) {
	c, problems := s.read()
	if len(problems) == 0 {
		return c, nil, nil
	}
	err = &Error{c.Path, problems}
	for _, p := range problems {
		if !p.unreachable || p.Key == "data_dir" || p.Key == "database" {
			return nil, nil, err
		}
	}
	c.Objects = nil
	return c, err, nil
}

// Dir returns the data directory. It needs no more of the file than data_dir.
func (s Source) Dir() (string, error) {
	if s.DataDir != "" {
		return filepath.Abs(s.DataDir)
	}
	path := s.Path()
	var f struct {
		DataDir string `yaml:"data_dir"`
	}
	d := newDecoder(path)
	d.decodeFile(&f)
	for _, p := range d.problems {
		if p.Key == "" || p.Key == "data_dir" {
			return "", &Error{path, []Problem{p}}
		}
	}
	dir, err := dataDir(d.resolve(f.DataDir))
	if err != nil {
		return "", &Error{path, []Problem{{Message: err.Error()}}}
	}
	return dir, nil
}

// Store returns where the data is. It needs no more of the file than data_dir
// and database, and with --data-dir does without a file that cannot be read.
func (s Source) Store() (store.Options, error) {
	dir, err := s.Dir()
	if err != nil {
		return store.Options{}, err
	}
	var f struct {
		Database string `yaml:"database"`
	}
	d := newDecoder(s.Path())
	d.decodeFile(&f)
	url := d.database(f.Database)
	for _, p := range d.problems {
		if p.Key == "database" || p.Key == databaseVariable {
			return store.Options{}, &Error{d.path, []Problem{p}}
		}
	}
	return store.Options{Dir: dir, URL: url}, nil
}

// database returns the file's URL of PostgreSQL, or else the environment's, or "".
func (d *decoder) database(inFile string) string {
	key, url := "database", strings.TrimSpace(inFile)
	if url == "" {
		key, url = databaseVariable, strings.TrimSpace(os.Getenv(databaseVariable[1:]))
	}
	if url != "" && !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		d.fail(key, "write a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE, or leave it out to keep the data in a file")
	}
	return url
}

// Path returns the file to read, or "" if none is named and none is found.
func (s Source) Path() string {
	if named := cmp.Or(s.File, os.Getenv("FEEDLATCH_CONFIG")); named != "" {
		return named
	}
	candidates := []string{systemFile}
	if dir, err := os.UserConfigDir(); err == nil {
		candidates = []string{filepath.Join(dir, "feedlatch", "config.yaml"), systemFile}
	}
	for _, path := range candidates {
		if _, err := os.Lstat(path); err == nil || path == systemFile && errors.Is(err, fs.ErrPermission) {
			return path
		}
	}
	return ""
}

// IsDefault reports whether there is no file, and nothing names a data directory.
func (s Source) IsDefault() bool { return s.Path() == "" && s.DataDir == "" && stateDirectory() == "" }

// Digest returns a hash of the file. It is "" for no file, and for a pipe, which cannot be read twice.
func (s Source) Digest() string {
	path := s.Path()
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path) // Loading it says what is wrong.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// stateDirectory returns the first of those that systemd made for the service.
func stateDirectory() string {
	first, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	return first
}

func dataDir(given string) (string, error) {
	if dir := cmp.Or(given, stateDirectory()); dir != "" {
		return filepath.Abs(dir)
	}
	if _, err := os.Stat(systemDataDir); err == nil {
		return systemDataDir, nil
	}
	return userDataDir()
}

func userDataDir() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "feedlatch"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for the data (%w); give --data-dir, or set data_dir", err)
	}
	return filepath.Join(home, ".local", "state", "feedlatch"), nil
}
