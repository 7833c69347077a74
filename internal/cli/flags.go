package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A flagFunc is a flag that is acted on as it is read.
type flagFunc func(string) error

func (f flagFunc) Set(s string) error { return f(s) }
func (flagFunc) String() string       { return "" }
func (flagFunc) Type() string         { return "value" }

// required is a text flag that refuses an empty value. An unset shell variable
// must not turn "--feed $F" into all feeds, or "--user $U" into admin.
func required[S ~string](to *S) flagFunc {
	return func(s string) error {
		*to = S(strings.TrimSpace(s))
		if *to == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
}

// setting is a flag for one field of a patch, which stays absent unless it is given.
func setting[T any](to *wire.Optional[T], parse func(string) (T, error)) flagFunc {
	return func(s string) error {
		v, err := parse(s)
		*to = wire.Set(v)
		return err
	}
}

// switchFlag defines a boolean setting, which --name=false turns off.
func switchFlag(flags *pflag.FlagSet, to *wire.Optional[bool], name, usage string) {
	flags.BoolFunc(name, usage, setting(to, func(s string) (bool, error) {
		on, err := strconv.ParseBool(s)
		if err != nil {
			return false, errors.New("write true or false")
		}
		return on, nil
	}))
}

// listSetting is a repeatable flag. An empty value adds nothing, and so alone gives an empty list.
func listSetting[T any](to *wire.Optional[[]T], parse func(string) ([]T, error)) flagFunc {
	return func(s string) error {
		if !to.Given {
			*to = wire.Set([]T{})
		}
		if strings.TrimSpace(s) == "" {
			return nil
		}
		more, err := parse(s)
		to.Value = append(to.Value, more...)
		return err
	}
}

// mapSetting is [listSetting] for names with values, such as form "NAME=VALUE" with sep "=".
func mapSetting(to *wire.Optional[map[string]string], sep, form string) flagFunc {
	return func(s string) error {
		if !to.Given {
			*to = wire.Set(map[string]string{})
		}
		if strings.TrimSpace(s) == "" {
			return nil
		}
		name, value, ok := strings.Cut(s, sep)
		name = strings.TrimSpace(name)
		if _, repeated := to.Value[name]; repeated {
			return fmt.Errorf("%q is given twice", name)
		}
		if !ok || name == "" {
			return fmt.Errorf("write it as %s", form)
		}
		to.Value[name] = strings.TrimSpace(value)
		return nil
	}
}

func verbatim(s string) (string, error) { return s, nil }

func number(s string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(s), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number from 0 up", s)
	}
	return int(n), nil
}

func duration(s string) (wire.Duration, error) {
	d, err := wire.ParseDuration(s)
	return wire.Duration(d), err
}

// durationOrNone lets an empty value clear a setting.
func durationOrNone(s string) (wire.Duration, error) {
	if s == "" {
		return 0, nil
	}
	return duration(s)
}

// words splits a list at its commas.
func words[S ~string](s string) ([]S, error) { //nolint:unparam // the shape that listSetting takes
	var list []S
	for word := range strings.SplitSeq(s, ",") {
		word = strings.TrimSpace(word)
		if word != "" {
			list = append(list, S(word))
		}
	}
	return list, nil
}

// retries reads "15s,1m", "none", or "default", for which it returns nil.
func retries(s string) ([]wire.Duration, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "", "default":
		return nil, nil
	case "none":
		return []wire.Duration{}, nil
	}
	var waits []wire.Duration
	for word := range strings.SplitSeq(s, ",") {
		wait, err := duration(word)
		if err != nil {
			return nil, fmt.Errorf("%q is %w", word, err)
		}
		waits = append(waits, wait)
	}
	return waits, nil
}

// limitFlag defines --limit, which is never negative.
func limitFlag(cmd *cobra.Command, to *int, initial int, usage string) {
	*to = initial
	cmd.Flags().Func("limit", fmt.Sprintf("%s (default %d)", usage, initial), func(s string) (err error) {
		*to, err = number(s)
		return err
	})
}
