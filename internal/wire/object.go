package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Member is one key in the JSON of a shape.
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

// Members returns the keys in the JSON of the struct to which shape points. A feed's or
// webhook's settings come from their table, since the record's own tags say how they are stored.
func Members(shape any) (members []Member) {
	switch s := shape.(type) {
	case *FeedInput:
		return FeedSettings.request("FeedInput", s)
	case *WebhookInput: // A new webhook may be paused from the start.
		paused := Member{Name: "paused", Target: &s.Paused, Value: s.Paused, Optional: true, Omitted: !s.Paused}
		return append(WebhookSettings.request("WebhookInput", s), paused)
	case *FeedPatch:
		return s.members("FeedPatch")
	case *WebhookPatch:
		return s.members("WebhookPatch")
	case *Feed: // The settings follow the id.
		return slices.Insert(fields(s), 1, FeedSettings.reply("Feed", &s.FeedInput)...)
	case *Webhook:
		return slices.Insert(fields(s), 1, WebhookSettings.reply("Webhook", &s.WebhookInput)...)
	}
	for field, value := range reflect.ValueOf(shape).Elem().Fields() {
		if field.Anonymous {
			members = append(members, Members(value.Addr().Interface())...)
		}
	}
	return append(members, fields(shape)...)
}

// fields returns the fields of a struct that have a name in JSON.
func fields(pointer any) []Member {
	v := reflect.ValueOf(pointer).Elem()
	members, shape := make([]Member, 0, v.NumField()), v.Type().Name()
	for field, value := range v.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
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
		case *Moment:
			m.Value = nilIfZero(field)
		case *model.Selectors:
			m.Value = nilIfZero(field)
		case *model.ArticleSelectors:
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

// flatTypes has, by the type of each shape, the struct type that [flat] makes for it.
// Making that each time would more than double the cost of a list of feeds.
var flatTypes sync.Map

// flat returns a struct for package json to read or write in place of shape. It has a field
// for each member, tagged with its name, that holds what pick returns.
func flat(shape any, pick func(Member) any) any {
	members := Members(shape)
	t, known := flatTypes.Load(reflect.TypeOf(shape))
	if !known {
		var list []reflect.StructField
		for _, m := range members {
			tag := reflect.StructTag(`json:"` + m.Name + `,omitzero"`)
			list = append(list, reflect.StructField{Name: "F" + m.Name, Type: reflect.TypeFor[any](), Tag: tag})
		}
		t = reflect.StructOf(list)
		flatTypes.Store(reflect.TypeOf(shape), t)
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

func marshal(shape any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // that is for the caller's encoder to choose
	err := encoder.Encode(flat(shape, written))
	return out.Bytes(), err
}

// readRequest refuses an unknown key. Of a key that is given twice, the last counts.
func readRequest(data []byte, shape any) error {
	// Decoding an earlier null would clear the pointer through which the later value is read.
	var last map[string]json.RawMessage
	if json.Unmarshal(data, &last) == nil {
		data, _ = json.Marshal(last) // It was JSON a moment ago.
	}
	return decodeStrictly(data, flat(shape, target))
}

// readReply passes over an unknown key, which a newer daemon may send.
func readReply(data []byte, shape any) error { return json.Unmarshal(data, flat(shape, target)) }

func (p *Patch[In]) members(shape string) []Member {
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

// Each shape that embeds settings needs both methods, or it would get those of what it embeds.

// MarshalJSON implements [json.Marshaler].
func (in FeedInput) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *FeedInput) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// MarshalJSON implements [json.Marshaler].
func (in AddFeed) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *AddFeed) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// MarshalJSON implements [json.Marshaler].
func (f Feed) MarshalJSON() ([]byte, error) { return marshal(&f) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Feed) UnmarshalJSON(data []byte) error { return readReply(data, f) }

// MarshalJSON implements [json.Marshaler].
func (f AddedFeed) MarshalJSON() ([]byte, error) { return marshal(&f) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *AddedFeed) UnmarshalJSON(data []byte) error { return readReply(data, f) }

// MarshalJSON implements [json.Marshaler].
func (in WebhookInput) MarshalJSON() ([]byte, error) { return marshal(&in) }

// UnmarshalJSON implements [json.Unmarshaler].
func (in *WebhookInput) UnmarshalJSON(data []byte) error { return readRequest(data, in) }

// MarshalJSON implements [json.Marshaler].
func (w Webhook) MarshalJSON() ([]byte, error) { return marshal(&w) }

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Webhook) UnmarshalJSON(data []byte) error { return readReply(data, w) }

// MarshalJSON implements [json.Marshaler].
func (w AddedWebhook) MarshalJSON() ([]byte, error) { return marshal(&w) }

// UnmarshalJSON implements [json.Unmarshaler].
func (w *AddedWebhook) UnmarshalJSON(data []byte) error { return readReply(data, w) }
