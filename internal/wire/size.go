package wire

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes, which is written as text, such as "500MB" or "1GiB".
type Size int64

// ParseSize takes a size from 1KB to 1PB. A number without a unit is in bytes.
func ParseSize(s string) (Size, error) {
	if strings.Contains(s, ",") { // The library would read 1,5GB as 15GB.
		return 0, errors.New("not a size, since a comma may mean decimals or thousands; write one like 1.5GB or 1500MB")
	}
	n, err := humanize.ParseBytes(s)
	if err != nil || n < humanize.KByte || n > humanize.PByte {
		return 0, errors.New("not a size between 1KB and 1PB; write one like 500MB or 2GB")
	}
	return Size(n), nil
}

// sizeUnits go from the largest to the smallest.
var sizeUnits = []struct {
	name  string
	bytes Size
}{
	{"TiB", humanize.TiByte}, {"TB", humanize.TByte}, {"GiB", humanize.GiByte}, {"GB", humanize.GByte},
	{"MiB", humanize.MiByte}, {"MB", humanize.MByte}, {"KiB", humanize.KiByte}, {"KB", humanize.KByte},
}

// String spells s exactly, so that a form or a client can send it back unchanged.
func (s Size) String() string {
	for _, unit := range sizeUnits {
		if s > 0 && s%unit.bytes == 0 {
			return strconv.FormatInt(int64(s/unit.bytes), 10) + unit.name
		}
	}
	return strconv.FormatInt(int64(s), 10) + "B"
}

// MarshalText implements [encoding.TextMarshaler].
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return err
}

// UnmarshalJSON implements [json.Unmarshaler]. It also takes a number of bytes.
func (s *Size) UnmarshalJSON(data []byte) error {
	text := string(data)
	if data[0] == '"' && json.Unmarshal(data, &text) != nil || s.UnmarshalText([]byte(text)) != nil {
		return typeError[Size](data)
	}
	return nil
}
