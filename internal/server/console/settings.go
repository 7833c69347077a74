package console

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// This file reads, fills in and lays out the inputs of a feed's or webhook's settings, from their table.

// readSettings returns the form as a patch. It gives only the settings that have an input, so the others stay.
func readSettings[In wire.Input[In]](f *form) wire.Patch[In] {
	p := wire.Patch[In]{IfMatch: f.Get("etag"), KeepCredentials: f.on("keepCredentials")}
	for _, s := range p.Values.Table() {
		if s.Form.Label != "" {
			readSetting(f, s, &p.Values)
			p.Given = append(p.Given, s.Name())
		}
	}
	return p
}

func readSetting[In any](f *form, s wire.Setting[In], in *In) {
	name := s.Name()
	switch field := s.Field(in).(type) {
	case *string:
		*field = strings.ReplaceAll(f.Get(name), "\r\n", "\n") // Browsers send a line break as CRLF.
		if name == "url" {
			*field = strings.TrimSpace(*field)
		}
	case *int:
		*field = f.integer(name)
	case *bool:
		*field = f.on(name)
	case **bool:
		*field = new(f.on(name))
	case *wire.Duration:
		*field = *cmp.Or(f.duration(name), new(wire.Duration))
	case *wire.Moment:
		*field = f.moment(name)
	case *wire.Waits:
		*field = f.waits(name)
	case *[]string:
		*field = f.list(name, ",")
	case *[]model.EventType:
		*field = convert[model.EventType](f.Values[name])
	case *[]wire.Ref:
		*field = convert[wire.Ref](f.list(name, "\n"))
	case *wire.Hours:
		*field = f.list(name, "\n")
	case *[]wire.Rule:
		*field = f.rules(name)
	case *[]wire.Mention:
		*field = f.mentions(name)
	case *map[string]string:
		*field = f.pairs(name)
	case model.Group:
		for _, part := range field.Parts() {
			if input := partInput(name, part); part.Switch != nil {
				*part.Switch = f.on(input)
			} else {
				*part.Text = f.Get(input)
			}
		}
	default:
		panic(s.UnknownType())
	}
}

// settingValues returns what the inputs of an edit form start with.
func settingValues[In wire.Input[In]](in In, etag string) url.Values {
	v := url.Values{"etag": {etag}}
	for _, s := range in.Table() {
		if s.Form.Label == "" {
			continue
		}
		name := s.Name()
		switch field := s.Field(&in).(type) {
		case *[]model.EventType:
			v[name] = convert[string](*field)
		case *[]wire.Rule:
			for _, rule := range *field {
				addRule(v, name, rule)
			}
		case *[]wire.Mention:
			for _, mention := range *field {
				addRule(v, name, mention.Rule())
				v.Add(name+".who", mention.Mention)
			}
		case *map[string]string:
			v.Set(name, strings.Join(wire.PairLines(*field, ": "), "\n"))
		case model.Group:
			setParts(v, name, field)
		default:
			v.Set(name, strings.Join(s.Lines(&in), "\n"))
		}
	}
	return v
}

func partInput(setting string, part model.Part) string { return setting + "." + wire.APIName(part.Key) }

func setParts(v url.Values, setting string, g model.Group) {
	for _, part := range g.Parts() {
		v.Set(partInput(setting, part), part.String())
	}
}

// convert never returns nil.
func convert[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, s := range list {
		converted[i] = To(s)
	}
	return converted
}

func (f *form) waits(name string) (waits wire.Waits) {
	if strings.EqualFold(f.trimmed(name), wire.NoWaits) {
		return wire.Waits{}
	}
	for _, wait := range f.list(name, ", ") {
		waits = append(waits, time.Duration(f.parseDuration(name, wait)))
	}
	return waits
}

// A control is the input of a setting, for the template "control".
type control struct {
	field
	Kind string    // the template that draws it
	Rows []ruleRow // of rules or mentions

	Options []string // of a select
	Default string   // the option that a blank value stands for

	section string
	order   int
	half    bool
	used    bool
}

// controls are those of a form, in the order of their table.
type controls []control

// FeedControls returns the inputs of a feed's settings.
func (f form) FeedControls() controls { return controlsOf(f, wire.FeedSettings) }

// WebhookControls returns the inputs of a webhook's settings.
func (f form) WebhookControls() controls { return controlsOf(f, wire.WebhookSettings) }

func controlsOf[In any](f form, table wire.Table[In]) (list controls) {
	for _, s := range table {
		c := control{
			field: f.Field(s.Name(), s.Form.Label, s.Form.Placeholder, s.Form.Hint), Kind: "input",
			section: s.Form.Section, order: cmp.Or(s.Form.Order, math.MaxInt), half: s.Form.Half, used: f.Any(s.Name()),
		}
		switch s.Field(new(In)).(type) {
		case *bool:
			c.Kind, c.Placeholder = "checkbox", "true"
		case *[]wire.Ref, *wire.Hours, *map[string]string:
			c.Kind = "textarea"
		case *[]wire.Rule:
			c.setRows("rules", f.rows(c.Name))
		case *[]wire.Mention:
			c.setRows("mentions", f.rows(c.Name))
		}
		if s.Enum != nil {
			c.Kind, c.Options, c.Default = "select", s.Enum, fmt.Sprint(s.Default)
			c.used = f.Get(c.Name) != c.Default && c.used || c.Error != ""
		}
		c.Kind = cmp.Or(s.Form.Control, c.Kind)
		list = append(list, c)
	}
	return list
}

// Named returns one input, for a page that places it itself.
func (list controls) Named(name string) control {
	return list[slices.IndexFunc(list, func(c control) bool { return c.Name == name })]
}

// A section is a part of a form, for the template "section".
type section struct {
	Groups []group
	Used   bool // one of its inputs has a value or an error, and so must be in view
}

// A group is inputs that follow one another and have the same width.
type group struct {
	Half     bool
	Controls []control
}

// Section returns the inputs whose rows name a section.
func (list controls) Section(name string) (s section) {
	inside := slices.DeleteFunc(slices.Clone(list), func(c control) bool { return c.section != name })
	slices.SortStableFunc(inside, func(a, b control) int { return cmp.Compare(a.order, b.order) })
	for i, c := range inside {
		if i == 0 || c.half != inside[i-1].half {
			s.Groups = append(s.Groups, group{Half: c.half})
		}
		last := &s.Groups[len(s.Groups)-1]
		last.Controls = append(last.Controls, c)
		s.Used = s.Used || c.used
	}
	return s
}

// A fact is a line about a setting, on its feed's or webhook's page.
type fact struct{ Label, Value string }

// facts returns the lines for the settings that are set, and that the page does not word itself.
func facts[In wire.Input[In]](in In) (list []fact) {
	for _, s := range in.Table() {
		if s.Form.Fact == "" {
			continue
		}
		for _, line := range s.Lines(&in) {
			list = append(list, fact{s.Form.Fact, line})
		}
	}
	return list
}
