// Package config reads the YAML file, and reports all that is wrong with it at once.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	systemFile    = "/etc/feedlatch/config.yaml"
	systemDataDir = "/var/lib/feedlatch"
)

// A Source says where the configuration comes from: the --config and --data-dir
// flags, and the defaults for those that are empty.
type Source struct {
	File    string
	DataDir string
}

// Load reads and checks the configuration. Having no file is fine, unless one
// was named. The error is an [*Error].
func (s Source) Load() (*Config, error) {
	c, problems := s.read()
	if len(problems) > 0 {
		return nil, &Error{c.Path, problems}
	}
	return c, nil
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
		if !p.unreachable || p.Key == "data_dir" {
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
	path := s.path()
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

// path returns the file to read, or "" if none is named and none is found.
func (s Source) path() string {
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
