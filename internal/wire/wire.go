// Package wire holds the JSON shapes of the REST API, which are also those of
// the CLI's --json. A shape may gain fields, but never loses or changes one.
// It also holds the tables of a feed's and a webhook's settings; see [Table].
//
// In a reply, lists and maps are never null, and what is unknown is null.
// The comment of each type names its routes, in which a feed, webhook, user or
// key is given by name or id. GET /v1/backup streams the database file.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"time"
)

// UserHeader names the user as whom admin acts.
const UserHeader = "Feedlatch-User"

// A POST with an IdempotencyHeader is done once, and the reply to a repeat has ReplayedHeader.
const (
	IdempotencyHeader = "Idempotency-Key"
	ReplayedHeader    = "Idempotency-Replayed"
)

// ProgressHeader asks, with any value, for a 102 now and then while the work goes on.
// In such a reply it has the share that is done, in percent.
const ProgressHeader = "Feedlatch-Progress"

// WarningHeader has a warning for which a reply without a body has no other place.
const WarningHeader = "Feedlatch-Warning"

// The limits of a request.
const (
	MaxBody     = 1 << 20
	MaxOPML     = 20 << 20
	MaxDraft    = 100 << 20
	MaxPageSize = 1000
)

const null = "null"

// A List is one page of a listing. Next is the "after" of the following page.
type List[T any] struct {
	Data []T        `json:"data"`
	Next NullString `json:"next"`
}

// A Page selects part of a listing, by the query parameters "after" and "limit".
type Page struct {
	After string
	Limit int // zero means 100
}

// Values returns p as query parameters.
func (p Page) Values() url.Values {
	v := url.Values{}
	set(v, "after", p.After)
	set(v, "limit", p.Limit)
	return v
}

// set adds a parameter, unless its value is zero.
func set[T string | int | bool](v url.Values, name string, value T) {
	var zero T
	if value != zero {
		v.Set(name, fmt.Sprint(value))
	}
}

// A Time is written in UTC with milliseconds, or as null if it is zero.
type Time struct{ time.Time }

// At returns t as a Time.
func At(t time.Time) Time { return Time{t.UTC().Truncate(time.Millisecond)} }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte(null), nil
	}
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// A NullString is written as null if it is empty.
type NullString string

// MarshalJSON implements [json.Marshaler].
func (s NullString) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte(null), nil
	}
	return json.Marshal(string(s))
}

// A NullInt is written as null if it is zero.
type NullInt int64

// MarshalJSON implements [json.Marshaler].
func (n NullInt) MarshalJSON() ([]byte, error) {
	if n == 0 {
		return []byte(null), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// A Ref is the name or the id of a feed. In JSON an id may be a number.
type Ref string

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Ref) UnmarshalJSON(data []byte) error {
	if _, err := strconv.ParseUint(string(data), 10, 63); err == nil {
		*r = Ref(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(r))
}

// An Optional is a field of a patch. One that is absent changes nothing, and
// null restores the default.
type Optional[T any] struct {
	Value T
	Given bool
}

// Set returns an Optional that changes its field to v.
func Set[T any](v T) Optional[T] { return Optional[T]{v, true} }

// IsZero reports whether o is to be left out of the JSON.
func (o Optional[T]) IsZero() bool { return !o.Given }

// MarshalJSON implements [json.Marshaler].
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Given = true
	return json.Unmarshal(data, &o.Value)
}

func decodeStrictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// typeError is the one kind of error to which package json adds the field's name.
func typeError[T any](data []byte) error {
	return &json.UnmarshalTypeError{Value: string(data), Type: reflect.TypeFor[T]()}
}
