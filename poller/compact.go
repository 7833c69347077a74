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
// bit for each field that is not zero, followed by those fields. Before it come the
// time of the last poll and the place, which are used without the rest.
type compactFeed string

// A place is what a feed is queued by.
type place struct {
	site    string // of its first request
	request int64  // see requestHash
}

func compact(info *model.FeedInfo) compactFeed {
	rest := *info
	rest.Status.LastPollAt = time.Time{}
	b := appendTime(make([]byte, 0, 512), info.Status.LastPollAt)
	b = appendString(b, firstSite(info))
	b = binary.AppendVarint(b, requestHash(info))
	return compactFeed(appendValue(b, reflect.ValueOf(&rest).Elem()))
}

// polledAt returns the feed with another LastPollAt, which is all that most polls change.
func (f compactFeed) polledAt(t time.Time) compactFeed {
	r := compactReader{string(f)}
	r.time()
	return compactFeed(string(appendTime(make([]byte, 0, 2*binary.MaxVarintLen64), t)) + r.rest)
}

func (f compactFeed) place() place {
	r := compactReader{string(f)}
	r.time()
	return r.place()
}

// expand returns what was given to compact, with its times in UTC.
func (f compactFeed) expand() *model.FeedInfo {
	info := &model.FeedInfo{}
	r := compactReader{string(f)}
	polledAt := r.time()
	r.place()
	r.value(reflect.ValueOf(info).Elem())
	info.Status.LastPollAt = polledAt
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
		return appendString(b, v.String())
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

func appendTime(b []byte, t time.Time) []byte {
	return binary.AppendVarint(binary.AppendVarint(b, t.Unix()), int64(t.Nanosecond()))
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendVarint(b, int64(len(s))), s...)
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
		return appendTime(b, t)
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

func (r *compactReader) place() place { return place{site: r.string(), request: r.int()} }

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
		*t = r.time()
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

func (r *compactReader) time() time.Time { return time.Unix(r.int(), r.int()).UTC() }

func (r *compactReader) string() string {
	size := r.int()
	s := r.rest[:size]
	r.rest = r.rest[size:]
	return s
}
