package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/feedlatch/feedlatch/store/model"
)

// An Object is a shape that holds settings. Its JSON is that of its members, and not
// of its struct, since the record's own tags say how the settings are stored.
type Object interface{ Members() []Member }

// A Member is one key of an [Object].
type Member struct {
	Name     string
	Target   any    // a pointer to the field, into which the key is read
	Value    any    // what is written, whose type is also the key's in the OpenAPI document
	Shape    string // the name of the shape that declares it
	Optional bool   // the key may be absent
	Omitted  bool   // and is, for this Value
	Nullable bool   // it takes null, whatever its type
	Enum     []string
}

// fields returns the fields of a struct that have a json tag.
func fields(pointer any) []Member {
	v := reflect.ValueOf(pointer).Elem()
	members, shape := make([]Member, 0, v.NumField()), v.Type().Name()
	for field, value := range v.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			members = append(members, Member{
				Name: name, Target: value.Addr().Interface(), Value: value.Interface(), Shape: shape,
				Optional: optional, Omitted: optional && value.IsZero(),
			})
		}
	}
	return members
}

// request returns the settings that the API takes.
func (t Table[In]) request(shape string, in *In) (members []Member) {
	for _, s := range t {
		if !s.FileOnly {
			members = append(members, Member{
				Name: s.Name(), Target: s.Field(in), Value: s.value(in).Interface(), Shape: shape, Enum: s.Enum,
				Optional: !s.Required, Omitted: !s.Required && s.value(in).IsZero(),
			})
		}
	}
	return members
}

// reply returns every setting, in the way of replies: lists and maps are never null, and what else is unset is.
func (t Table[In]) reply(shape string, in *In) []Member {
	members := make([]Member, 0, len(t))
	for _, s := range t {
		value := s.value(in)
		m := Member{Name: s.Name(), Target: s.Field(in), Value: value.Interface(), Shape: shape, Enum: s.Enum}
		switch field := m.Target.(type) {
		case *string:
			if !s.NeverNull {
				m.Value = NullString(*field)
			}
		case **bool:
			m.Value = *field != nil && **field
		case *Duration:
			m.Value = nilIfZero(field)
		case *model.Selectors:
			m.Value = nilIfZero(field)
		case *Waits: // absent for the default, and empty for none
			m.Optional, m.Omitted = true, *field == nil
		case *Hours:
			m.Value = append([]string{}, *field...)
		case *map[string]string:
			if *field == nil {
				m.Value = map[string]string{}
			}
		default:
			if value.Kind() == reflect.Slice && value.IsNil() {
				m.Value = reflect.MakeSlice(value.Type(), 0, 0).Interface()
			}
		}
		members = append(members, m)
	}
	return members
}

func nilIfZero[T comparable](field *T) *T {
	if *field == *new(T) {
		return nil
	}
	return field
}

// flatTypes has, by the type of each [Object], the struct type that [flat] makes for it.
var flatTypes sync.Map

// flat returns a struct for package json to read or write in place of o. It has a field
// for each member, tagged with its name, that holds what pick returns.
func flat(o Object, pick func(Member) any) any {
	members := o.Members()
	t, known := flatTypes.Load(reflect.TypeOf(o))
	if !known {
		var list []reflect.StructField
		for i, m := range members {
			tag := reflect.StructTag(`json:"` + m.Name + `,omitzero"`)
			list = append(list, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[any](), Tag: tag})
		}
		t = reflect.StructOf(list)
		flatTypes.Store(reflect.TypeOf(o), t)
	}
	v := reflect.New(t.(reflect.Type))
	for i, m := range members {
		if picked := pick(m); picked != nil {
			v.Elem().Field(i).Set(reflect.ValueOf(picked))
		}
	}
	return v.Interface()
}

func written(m Member) any {
	if m.Omitted {
		return nil
	}
	return m.Value
}

func target(m Member) any { return m.Target }

func marshal(o Object) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // that is for the caller's encoder to choose
	err := encoder.Encode(flat(o, written))
	return out.Bytes(), err
}

// readRequest refuses an unknown key.
func readRequest(data []byte, o Object) error { return decodeStrictly(data, flat(o, target)) }

// readReply passes over an unknown key, which a newer daemon may send.
func readReply(data []byte, o Object) error { return json.Unmarshal(data, flat(o, target)) }

// Members implements [Object].
func (p *Patch[In]) Members() []Member {
	shape := strings.TrimSuffix(reflect.TypeFor[In]().Name(), "Input") + "Patch"
	members := p.Values.Table().request(shape, &p.Values)
	for i := range members {
		m := &members[i]
		m.Optional, m.Nullable, m.Omitted = true, true, !p.Gives(m.Name)
	}
	return append(members, fields(p)...)
}

// MarshalJSON implements [json.Marshaler].
func (p Patch[In]) MarshalJSON() ([]byte, error) { return marshal(&p) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Patch[In]) UnmarshalJSON(data []byte) error {
	var keys map[string]json.RawMessage
	if err := cmp.Or(readRequest(data, p), json.Unmarshal(data, &keys)); err != nil {
		return err
	}
	// A key that is null has left its field at zero, like one that is absent.
	for key := range keys {
		p.Paused.Given = p.Paused.Given || strings.EqualFold(key, "paused")
		for _, s := range p.Values.Table() {
			if strings.EqualFold(key, s.Name()) {
				p.Given = append(p.Given, s.Name())
			}
		}
	}
	return nil
}

// Members implements [Object].
func (in *FeedInput) Members() []Member { return FeedSettings.request("FeedInput", in) }

// MarshalJSON implements [json.Marshaler].
func (in FeedInput) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *FeedInput) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// Members implements [Object].
func (in *AddFeed) Members() []Member { return append(in.FeedInput.Members(), fields(in)...) }

// MarshalJSON implements [json.Marshaler].
func (in AddFeed) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *AddFeed) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// Members implements [Object]. The settings follow the id.
func (f *Feed) Members() []Member {
	return slices.Insert(fields(f), 1, FeedSettings.reply("Feed", &f.FeedInput)...)
}

// MarshalJSON implements [json.Marshaler].
func (f Feed) MarshalJSON() ([]byte, error) { return marshal(&f) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Feed) UnmarshalJSON(data []byte) error { return readReply(data, f) }

// Members implements [Object].
func (f *AddedFeed) Members() []Member { return append(f.Feed.Members(), fields(f)...) }

// MarshalJSON implements [json.Marshaler].
func (f AddedFeed) MarshalJSON() ([]byte, error) { return marshal(&f) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *AddedFeed) UnmarshalJSON(data []byte) error { return readReply(data, f) }

// Members implements [Object]. A new webhook may be paused from the start.
func (in *WebhookInput) Members() []Member {
	paused := Member{Name: "paused", Target: &in.Paused, Value: in.Paused, Optional: true, Omitted: !in.Paused}
	return append(WebhookSettings.request("WebhookInput", in), paused)
}

// MarshalJSON implements [json.Marshaler].
func (in WebhookInput) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *WebhookInput) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// Members implements [Object]. The settings follow the id.
func (w *Webhook) Members() []Member {
	return slices.Insert(fields(w), 1, WebhookSettings.reply("Webhook", &w.WebhookInput)...)
}

// MarshalJSON implements [json.Marshaler].
func (w Webhook) MarshalJSON() ([]byte, error) { return marshal(&w) }

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Webhook) UnmarshalJSON(data []byte) error { return readReply(data, w) }

// Members implements [Object].
func (w *AddedWebhook) Members() []Member { return append(w.Webhook.Members(), fields(w)...) }

// MarshalJSON implements [json.Marshaler].
func (w AddedWebhook) MarshalJSON() ([]byte, error) { return marshal(&w) }

// UnmarshalJSON implements [json.Unmarshaler].
func (w *AddedWebhook) UnmarshalJSON(data []byte) error { return readReply(data, w) }
