package config

import (
	"encoding"
	"errors"
	"log/slog"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/feedlatch/feedlatch/internal/wire"
)

var curlyQuoted = regexp.MustCompile(`^[“„‘].*[”“’]$`)

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func isScalar(v reflect.Value) bool {
	_, fromText := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	return fromText || v.Kind() == reflect.String || v.Kind() == reflect.Bool || v.CanInt()
}

// decodeScalar takes a value as it is spelt, whatever type YAML would give it.
func (d *decoder) decodeScalar(key string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.ScalarNode {
		d.fail(key, "this must be a single value; put it in quotes if it holds : { or [")
		return
	}
	if n.Style == 0 && curlyQuoted.MatchString(n.Value) {
		d.fail(key, `YAML takes curly quotes as part of the value; type plain ones, as in "text"`)
	}
	if err := setScalar(v, d.expand(key, n.Value)); err != nil {
		d.fail(key, "%v", err)
	}
}

func setScalar(v reflect.Value, s string) error {
	if d, ok := reflect.TypeAssert[*time.Duration](v.Addr()); ok {
		v = reflect.ValueOf((*wire.Duration)(d)).Elem()
	}
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return u.UnmarshalText([]byte(strings.TrimSpace(s)))
	}
	switch v.Kind() {
	case reflect.Bool:
		b, ok := booleans[strings.ToLower(strings.TrimSpace(s))]
		if !ok {
			return errors.New("write true or false")
		}
		v.SetBool(b)
	case reflect.Int:
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || n < 0 {
			return errors.New("write a whole number, 0 or more")
		}
		v.SetInt(int64(n))
	default:
		v.SetString(s)
	}
	return nil
}

// A network is a range, or one address.
type network struct{ netip.Prefix }

func (n *network) UnmarshalText(text []byte) error {
	prefix, err := netip.ParsePrefix(string(text))
	if addr, addrErr := netip.ParseAddr(string(text)); addrErr == nil {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	if err != nil {
		return errors.New("not an address range; write one like 10.0.0.0/8, 192.168.1.20 or fd00::/8")
	}
	n.Prefix = prefix.Masked()
	return nil
}

func prefixes(networks []network) (all []netip.Prefix) {
	for _, n := range networks {
		if n.IsValid() {
			all = append(all, n.Prefix)
		}
	}
	return all
}

// A size is a number of bytes.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	n, err := wire.ParseSize(string(text))
	if err != nil || n > math.MaxInt32 {
		return errors.New("not a size between 1KB and 2GB; write one like 50MB, with no comma")
	}
	*s = size(n)
	return nil
}

// A positive is a duration above zero.
type positive time.Duration

func (p *positive) UnmarshalText(text []byte) error {
	d, err := wire.ParseDuration(string(text))
	*p = positive(d)
	if err == nil && d == 0 {
		return errors.New("write a duration above zero, such as 30s, 12h or 30d")
	}
	return err
}

// durations keeps the difference between no list and an empty one.
func durations(list []positive) []time.Duration {
	if list == nil {
		return nil
	}
	all := make([]time.Duration, len(list))
	for i, p := range list {
		all[i] = time.Duration(p)
	}
	return all
}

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
