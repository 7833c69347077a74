package poller

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A compactFeed is a feed's settings and status in one string. The poller keeps
// one for every feed, where the struct would take three times the memory. It
// never leaves the process, so its layout may change.
//
// It is written by reflection, so a new setting needs no code here. A struct is a
// bit for each field that is not zero, followed by those fields.
type compactFeed string

func compact(info *model.FeedInfo) compactFeed {
	return compactFeed(appendValue(make([]byte, 0, 512), reflect.ValueOf(info).Elem()))
}

// expand returns what was given to compact, with its times in UTC.
func (f compactFeed) expand() *model.FeedInfo {
	info := &model.FeedInfo{}
	r := compactReader{string(f)}
	r.value(reflect.ValueOf(info).Elem())
	return info
}

var timeType = reflect.TypeFor[time.Time]()

func appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			return binary.AppendVarint(b, 1)
		}
		return binary.AppendVarint(b, 0)
	case reflect.Int, reflect.Int64:
		return binary.AppendVarint(b, v.Int())
	case reflect.String:
		return append(binary.AppendVarint(b, int64(v.Len())), v.String()...)
	case reflect.Pointer:
		return appendValue(b, v.Elem())
	case reflect.Slice:
		return appendSlice(b, v)
	case reflect.Map:
		b = binary.AppendVarint(b, int64(v.Len()))
		for key, value := range v.Seq2() {
			b = appendValue(appendValue(b, key), value)
		}
		return b
	}
	return appendStruct(b, v)
}

func appendSlice(b []byte, v reflect.Value) []byte {
	b = binary.AppendVarint(b, int64(v.Len()))
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return append(b, v.Bytes()...)
	}
	for i := range v.Len() {
		b = appendValue(b, v.Index(i))
	}
	return b
}

func appendStruct(b []byte, v reflect.Value) []byte {
	if v.Type() == timeType {
		t, _ := reflect.TypeAssert[time.Time](v)
		b = binary.AppendVarint(b, t.Unix())
		return binary.AppendVarint(b, int64(t.Nanosecond()))
	}
	var set uint64
	for i := range v.NumField() {
		if !v.Field(i).IsZero() {
			set |= 1 << i
		}
	}
	b = binary.AppendVarint(b, int64(set))
	for i := range bits.Len64(set) {
		if set&(1<<i) != 0 {
			b = appendValue(b, v.Field(i))
		}
	}
	return b
}

// A compactReader reads what appendValue wrote. Its strings are parts of the
// compact feed, and so take no allocation.
type compactReader struct{ rest string }

func (r *compactReader) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.int() == 1)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.int())
	case reflect.String:
		v.SetString(r.string())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.value(v.Elem())
	case reflect.Slice:
		r.slice(v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range r.int() {
			key := r.newValue(v.Type().Key())
			v.SetMapIndex(key, r.newValue(v.Type().Elem()))
		}
	default:
		r.structure(v)
	}
}

func (r *compactReader) newValue(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	r.value(v)
	return v
}

func (r *compactReader) slice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes([]byte(r.string()))
		return
	}
	length := int(r.int())
	v.Set(reflect.MakeSlice(v.Type(), length, length))
	for i := range length {
		r.value(v.Index(i))
	}
}

func (r *compactReader) structure(v reflect.Value) {
	if v.Type() == timeType {
		t, _ := reflect.TypeAssert[*time.Time](v.Addr())
		*t = time.Unix(r.int(), r.int()).UTC()
		return
	}
	set := uint64(r.int())
	for i := range bits.Len64(set) {
		if set&(1<<i) != 0 {
			r.value(v.Field(i))
		}
	}
}

func (r *compactReader) int() int64 {
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.rest = r.rest[size:]
	return n
}

func (r *compactReader) string() string {
	size := r.int()
	s := r.rest[:size]
	r.rest = r.rest[size:]
	return s
}
