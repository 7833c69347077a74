package config

import (
	"errors"
	"log/slog"
	"strings"
)

// Log holds the settings under the key "log".
type Log struct {
	Format LogFormat `yaml:"format"`
	Level  LogLevel  `yaml:"level"`
}

// A LogFormat is "text" or "json". Empty means "text".
type LogFormat string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *LogFormat) UnmarshalText(text []byte) error {
	*f = LogFormat(strings.ToLower(string(text)))
	if *f != "text" && *f != "json" {
		return errors.New("write text or json")
	}
	return nil
}

// A LogLevel is the least that is logged.
type LogLevel slog.Level

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *LogLevel) UnmarshalText(text []byte) error {
	if (*slog.Level)(l).UnmarshalText(text) != nil {
		return errors.New("write debug, info, warn or error")
	}
	return nil
}
