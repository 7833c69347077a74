package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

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
func fields(pointer any) (members []Member) {
	v := reflect.ValueOf(pointer).Elem()
	for field, value := range v.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			members = append(members, Member{
				Name: name, Target: value.Addr().Interface(), Value: value.Interface(), Shape: v.Type().Name(),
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
func (t Table[In]) reply(shape string, in *In) (members []Member) {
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

func marshal(o Object) ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false) // that is for the caller's encoder to choose
	for _, m := range o.Members() {
		if m.Omitted {
			continue
		}
		if out.Len() > 1 {
			out.WriteByte(',')
		}
		fmt.Fprintf(out, `"%s":`, m.Name)
		if err := encoder.Encode(m.Value); err != nil {
			return nil, err
		}
	}
	return append(out.Bytes(), '}'), nil
}

// unmarshal reads an object as package json reads a struct, with the same errors,
// and returns the names of the members that it had.
func unmarshal(data []byte, o Object, strict bool) (given []string, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if strict {
		decoder.DisallowUnknownFields()
	}
	if start, _ := decoder.Token(); start != json.Delim('{') && string(data) != null {
		return nil, typeError[Object](data)
	}
	members := o.Members()
	for decoder.More() {
		token, _ := decoder.Token() // the caller's decoder has checked the syntax
		name, _ := token.(string)
		m := Member{Target: new(json.RawMessage)}
		if i := slices.IndexFunc(members, func(m Member) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
			m = members[i]
		} else if strict {
			return nil, fmt.Errorf("json: unknown field %q", name)
		}
		if err := decoder.Decode(m.Target); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				wrong.Field = strings.TrimSuffix(m.Name+"."+wrong.Field, ".")
			}
			return nil, err
		}
		given = append(given, m.Name)
	}
	return given, nil
}

// readRequest refuses an unknown key.
func readRequest(data []byte, o Object) error {
	_, err := unmarshal(data, o, true)
	return err
}

// readReply passes over an unknown key, which a newer daemon may send.
func readReply(data []byte, o Object) error {
	_, err := unmarshal(data, o, false)
	return err
}

// Shape returns FeedPatch or WebhookPatch.
func (p *Patch[In]) Shape() string {
	return strings.TrimSuffix(reflect.TypeFor[In]().Name(), "Input") + "Patch"
}

// Members implements [Object].
func (p *Patch[In]) Members() []Member {
	members := p.Values.Table().request(p.Shape(), &p.Values)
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
	given, err := unmarshal(data, p, true)
	for _, s := range p.Values.Table() {
		if slices.Contains(given, s.Name()) {
			p.Given = append(p.Given, s.Name())
		}
	}
	return err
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
