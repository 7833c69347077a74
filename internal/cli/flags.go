package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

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

// single is [required] for a flag that selects, where a second value must not silently replace the first.
func single(to *string) flagFunc {
	return func(s string) error {
		if *to != "" {
			return errors.New("it takes one value, and is given twice")
		}
		return required(to)(s)
	}
}

// setting is a flag for a value that stays absent unless it is given.
func setting[T any](to *wire.Optional[T], parse func(string) (T, error)) flagFunc {
	return func(s string) error {
		v, err := parse(s)
		*to = wire.Set(v)
		return err
	}
}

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

// limitFlag defines --limit, which is never negative.
func limitFlag(cmd *cobra.Command, to *int, initial int, usage string) {
	*to = initial
	cmd.Flags().Func("limit", fmt.Sprintf("%s (default %d)", usage, initial), func(s string) (err error) {
		*to, err = number(s)
		return err
	})
}
