package wire

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// These write docs/openapi.json, docs/reference/settings.md, and the feeds' and webhooks' keys
// in config.schema.json; and then the table of commands, which is made from the settings' page.
//go:generate go test ../cli ../server/api -run "SettingsReference|ShapesArePinned" -update
//go:generate go test ../cli -run CommandReference -update

// An Input is a [FeedInput] or a [WebhookInput].
type Input[In any] interface{ Table() Table[In] }

// A Table lists the settings of a feed or of a webhook. The configuration file,
// the API, the commands and the console all follow it, so a field of the record
// that has no row can be neither given nor shown.
type Table[In any] []Setting[In]

// A Setting is one row of a [Table].
type Setting[In any] struct {
	// Key is the setting's name in the configuration file. The API spells it in camelCase.
	Key string
	// Field returns a pointer to the setting. The pointer's type decides how each surface
	// reads and writes it; [Setting.Lines] lists the types that they know.
	Field func(*In) any

	About   string   // its description in the manual and the file's schema, in Markdown
	Default any      // what holds while it is unset, for the same two
	Enum    []string // the only values that it takes, if they are few

	Required  bool // an input must give it
	NeverNull bool // a reply has its Default, or an empty string, while it is unset
	Secret    bool // a reply has a mask for its value, or for each value of a map
	FileOnly  bool
	NotInFile bool

	Separator string // between a name and its value, in a command's line for a map

	Show string // the label of its line in `show`; empty for no line
	Flag Flag
	Form Form
}

// A Flag is how `add` and `update` take a setting.
type Flag struct {
	Name      string   // if it is not the key with hyphens
	Usage     string   // empty for no flag
	FileUsage string   // of a second flag, NAME-file, which reads the value from a file
	Suggest   []string // for the shell to complete, in place of the Enum
	Off       bool     // the word "off" clears a duration
	Preview   bool     // `feeds preview` takes it too
}

// A Form is how the console takes and shows a setting.
type Form struct {
	Label       string // empty for no input
	Placeholder string // for a checkbox, the value that it sends, if not "true"
	Hint        string

	Section string // of the form; empty if the page places the input itself
	Order   int    // from 1, to come before the other inputs of the section
	Half    bool   // it shares its line with a neighbour
	Control string // the template that draws it, if its type's own does not fit

	Fact string // its label on the feed's or webhook's page; empty if the page words it itself
}

// APIName returns a key of the configuration file as the API spells it.
func APIName(key string) string {
	before, after, found := strings.Cut(key, "_")
	if !found || after == "" {
		return key
	}
	return before + strings.ToUpper(after[:1]) + APIName(after[1:])
}

// Name returns the setting's name in the API and in the console's forms.
func (s Setting[In]) Name() string { return APIName(s.Key) }

// FlagName returns the name of the setting's flag.
func (s Setting[In]) FlagName() string {
	return cmp.Or(s.Flag.Name, strings.ReplaceAll(s.Key, "_", "-"))
}

// Lines returns the setting as text, or nil if it is unset or is the default that a reply has filled in.
func (s Setting[In]) Lines(in *In) []string {
	if value := s.value(in); value.IsZero() || s.NeverNull && reflect.DeepEqual(value.Interface(), s.Default) {
		return nil
	}
	switch field := s.Field(in).(type) {
	case *string, *int, *bool, *Duration, *Moment:
		return []string{fmt.Sprint(s.value(in))}
	case **bool:
		return []string{fmt.Sprint(**field)}
	case *[]string:
		return commaLine(*field)
	case *[]model.EventType:
		return commaLine(*field)
	case *Waits:
		return []string{field.String()}
	case *Hours:
		return *field
	case *[]Ref:
		return linesOf(*field, func(ref Ref) string { return string(ref) })
	case *[]Rule:
		return linesOf(*field, Rule.Spelling)
	case *[]Mention:
		return linesOf(*field, Mention.Spelling)
	case *map[string]string:
		return PairLines(*field, s.Separator)
	case model.Group:
		return PartLines(field)
	case **TLS:
		return []string{(*field).Summary()}
	}
	panic(s.UnknownType())
}

// UnknownType words the mistake of a row whose Field has a type that a surface does not know.
func (s Setting[In]) UnknownType() string {
	return fmt.Sprintf("the setting %s has the unknown type %T", s.Key, s.Field(new(In)))
}

func linesOf[T any](list []T, line func(T) string) (lines []string) {
	for _, item := range list {
		lines = append(lines, line(item))
	}
	return lines
}

func commaLine[S ~string](list []S) []string {
	if len(list) == 0 {
		return nil
	}
	return []string{strings.Join(linesOf(list, func(s S) string { return string(s) }), ", ")}
}

// PairLines returns a line for each name and value, in the order of the names.
func PairLines(pairs map[string]string, separator string) []string {
	return linesOf(slices.Sorted(maps.Keys(pairs)), func(name string) string { return name + separator + pairs[name] })
}

// PartLines returns KEY=VALUE for each part that is set, as its flag takes it.
func PartLines(g model.Group) (lines []string) {
	for _, part := range g.Parts() {
		if value := part.String(); value != "" {
			lines = append(lines, part.Key+"="+value)
		}
	}
	return lines
}

func (s Setting[In]) value(in *In) reflect.Value { return reflect.ValueOf(s.Field(in)).Elem() }

// Named returns the row that has a name in the API. It panics if there is none.
func (t Table[In]) Named(name string) Setting[In] {
	return t[slices.IndexFunc(t, func(s Setting[In]) bool { return s.Name() == name })]
}

// Shown returns what a reply may hold of in: its settings alone, with the secret ones masked.
func (t Table[In]) Shown(in In) In {
	var shown In
	for _, s := range t {
		value := s.value(&in)
		if value.IsZero() && s.NeverNull && s.Default != nil {
			value = reflect.ValueOf(s.Default)
		}
		s.value(&shown).Set(value)
		if s.Secret {
			s.mask(&shown)
		}
	}
	return shown
}

func (s Setting[In]) mask(in *In) {
	mask := func(secret string) string {
		if secret == "" {
			return ""
		}
		return redact.Mask
	}
	switch field := s.Field(in).(type) {
	case *string:
		*field = mask(*field)
	case *map[string]string:
		masked := map[string]string{}
		for name, value := range *field {
			masked[name] = mask(value)
		}
		*field = masked
	default:
		panic(s.UnknownType())
	}
}

// unmask puts back the secrets of old for which in has a mask.
func (s Setting[In]) unmask(in, old *In) {
	switch field := s.Field(in).(type) {
	case *string:
		if stored := *s.Field(old).(*string); *field == redact.Mask && stored != "" {
			*field = stored
		}
	case *map[string]string:
		*field = maps.Clone(*field)
		for name, value := range *field {
			for storedName, stored := range *s.Field(old).(*map[string]string) {
				if value == redact.Mask && strings.EqualFold(strings.TrimSpace(name), storedName) {
					(*field)[name] = stored
				}
			}
		}
	}
}

// A Patch changes some of the settings of a feed or webhook. In JSON a setting that is
// absent stays, null restores its default, and a list or map replaces the whole of the old one.
type Patch[In Input[In]] struct {
	Values In
	Given  []string // the API's names of the settings in Values that count

	Paused Optional[bool] `json:"paused,omitzero"` // false also resumes what feedlatch has disabled

	// KeepCredentials lets the stored headers and password go to a URL at another origin.
	KeepCredentials bool `json:"keepCredentials,omitempty"`
	// IfMatch is the request's If-Match header: the ETag that the edit is based on.
	IfMatch string
}

// Gives reports whether p sets the setting with this name in the API.
func (p Patch[In]) Gives(name string) bool { return slices.Contains(p.Given, name) }

// Overlay returns old with the settings that p gives. A secret that p has as a reply masked it stays as it was.
func (p Patch[In]) Overlay(old In) In {
	in := old
	for _, name := range p.Given {
		s := old.Table().Named(name)
		s.value(&in).Set(s.value(&p.Values))
		if s.Secret {
			s.unmask(&in, &old)
		}
	}
	return in
}

// Differences returns the keys of the settings in which two inputs differ.
func (t Table[In]) Differences(a, b In) []string {
	keys := []string{}
	for _, s := range t {
		if !slices.Equal(s.Lines(&a), s.Lines(&b)) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}
