package record

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/store/model"
)

var errCutShort = errors.New("a record is cut short")

// zeroSeconds makes the zero time, the commonest, pack into the fewest bytes.
var zeroSeconds = time.Time{}.Unix()

// pack writes the values that fields point to, one after the other and without
// names. A number is a varint, and a string or list starts with its length.
func pack(fields []any) []byte { return appendPacked(make([]byte, 0, 64), fields...) }

func appendPacked(b []byte, fields ...any) []byte {
	for _, field := range fields {
		switch v := field.(type) {
		case *int:
			b = binary.AppendVarint(b, int64(*v))
		case *int64:
			b = binary.AppendVarint(b, *v)
		case *uint64:
			b = binary.AppendVarint(b, int64(*v))
		case *bool:
			var n int64
			if *v {
				n = 1
			}
			b = binary.AppendVarint(b, n)
		case *string:
			valid := *v
			if !utf8.ValidString(valid) { // A reply can be any bytes.
				valid = strings.ToValidUTF8(valid, "\uFFFD")
			}
			b = binary.AppendVarint(b, int64(len(valid)))
			b = append(b, valid...)
		case *[]byte:
			b = binary.AppendVarint(b, int64(len(*v)))
			b = append(b, *v...)
		case *time.Time:
			b = binary.AppendVarint(b, v.Unix()-zeroSeconds)
			b = binary.AppendVarint(b, int64(v.Nanosecond()))
		case *[]int64:
			b = binary.AppendVarint(b, int64(len(*v)))
			for _, n := range *v {
				b = binary.AppendVarint(b, n)
			}
		case *[]string:
			b = binary.AppendVarint(b, int64(len(*v)))
			for i := range *v {
				b = appendPacked(b, &(*v)[i])
			}
		case *[]model.Media:
			b = binary.AppendVarint(b, int64(len(*v)))
			for i := range *v {
				b = appendPacked(b, mediaFields(&(*v)[i])...)
			}
		default:
			panic("a field's type cannot be packed")
		}
	}
	return b
}

// unpack reads what [pack] wrote, and returns what follows it. Times are in UTC.
func unpack(data []byte, fields []any) (rest []byte, err error) {
	r := reader{rest: data}
	r.read(fields...)
	return r.rest, r.err
}

// A reader returns zero for what the data lacks, and notes the error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) read(fields ...any) {
	for _, field := range fields {
		switch v := field.(type) {
		case *int:
			*v = int(r.number())
		case *int64:
			*v = r.number()
		case *uint64:
			*v = uint64(r.number())
		case *bool:
			*v = r.number() != 0
		case *string:
			n := r.length()
			*v = string(r.rest[:n])
			r.rest = r.rest[n:]
		case *[]byte:
			n := r.length()
			*v = append([]byte(nil), r.rest[:n]...)
			r.rest = r.rest[n:]
		case *time.Time:
			seconds := r.number() + zeroSeconds
			*v = time.Unix(seconds, r.number()).UTC()
		case *[]int64:
			for range r.length() {
				*v = append(*v, r.number())
			}
		case *[]string:
			for i := range r.length() {
				*v = append(*v, "")
				r.read(&(*v)[i])
			}
		case *[]model.Media:
			for i := range r.length() {
				*v = append(*v, model.Media{})
				r.read(mediaFields(&(*v)[i])...)
			}
		default:
			panic("a field's type cannot be unpacked")
		}
	}
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.err = errCutShort
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// length reads a number that cannot exceed the bytes left.
func (r *reader) length() int {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.err = errCutShort
		return 0
	}
	return int(n)
}
