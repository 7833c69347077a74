package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A decoder fills structs from the syntax tree. The library's own stops at the
// first error, and turns an unquoted 0123 into "83".
type decoder struct {
	path     string
	anchors  anchors
	lines    map[string]int  // by key
	faulty   map[string]bool // the keys that have a problem
	unset    map[string]bool // those whose problem is only a variable or file out of reach
	problems []Problem
	warnings []string

	values, bytes int // read so far

	surroundings
	emptyIsUnset    bool
	hasUnknown      map[string]bool     // by feed or webhook; see [model.Unknown]
	secretVariables map[string][]string // by feed or webhook, as in "feeds[3]"
	tlsErrors       map[model.TLS]error // of the files read so far; an anchor may give the same to thousands
}

func newDecoder(path string) *decoder {
	return &decoder{
		path: path, surroundings: thisMachine, hasUnknown: map[string]bool{}, anchors: anchors{}, tlsErrors: map[model.TLS]error{},
		lines: map[string]int{}, faulty: map[string]bool{}, unset: map[string]bool{}, secretVariables: map[string][]string{},
	}
}

func (d *decoder) decodeFile(into any) {
	if d.path == "" {
		return
	}
	source, err := d.readConfig(d.path)
	if err != nil {
		d.fail("", "%s", unreadable(err))
		return
	}
	body, problem := parse(source, d.anchors)
	if problem != nil {
		d.problems, d.faulty[""] = append(d.problems, *problem), true
		return
	}
	if body == nil {
		return
	}
	d.lines[""] = body.Line
	d.decode("", body, reflect.ValueOf(into).Elem())
	d.checkMisread(source)
	if d.faulty[""] { // A limit cut the reading short, so none of it may be used.
		reflect.ValueOf(into).Elem().SetZero()
	}
}

// resolve makes a path in the file relative to the file, not to whoever reads it.
func (d *decoder) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.path), path)
}

// follow returns the node behind an alias, or nil for no value.
func (d *decoder) follow(key string, n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = d.anchors[n.Value]
	}
	switch {
	case n == nil:
		d.fail(key, "a value that starts with * needs quotes, or an anchor of that name")
		return nil
	case isNull(n), !d.spend(0, len(n.Value)):
		return nil
	case !strings.HasPrefix(n.Tag, "!!"):
		d.fail(key, "a value that starts with ! needs quotes")
	}
	return n
}

func (d *decoder) decode(key string, n *yaml.Node, v reflect.Value) {
	n = d.follow(key, n)
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch {
	case n == nil:
		// A selection whose items are all commented out must not select everything.
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
	case v.Type() == reflect.TypeFor[wire.Rule]() && n.Kind == yaml.MappingNode:
		d.decodeRule(key, n, v)
	case v.Type() == reflect.TypeFor[wire.Hours]() && n.Kind != yaml.SequenceNode:
		v.Set(reflect.ValueOf(wire.Hours{""}))
		d.decodeScalar(key, n, v.Index(0))
	case isScalar(v):
		d.decodeScalar(key, n, v)
	case v.Kind() == reflect.Slice:
		d.decodeList(key, n, v)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, e := range d.entries(key, n, "{name: value}", 0) {
			var value string
			d.lines[child(key, e.name)] = e.line
			d.decode(child(key, e.name), e.value, reflect.ValueOf(&value).Elem())
			v.SetMapIndex(reflect.ValueOf(e.name), reflect.ValueOf(value))
		}
	default:
		d.decodeStruct(key, n, v)
	}
}

// decodeRule takes "- title: sponsored", which to YAML is a mapping, for the string that it looks like.
func (d *decoder) decodeRule(key string, n *yaml.Node, v reflect.Value) {
	if strings.Count(key, ".all[") > 1 {
		return // The check of the rule refuses a member's members, and through an alias they may never end.
	}
	if len(n.Content) != 2 || isNull(n.Content[1]) || !wire.StartsWithScope(n.Content[0].Value+":") {
		d.decodeStruct(key, n, v)
		return
	}
	var words string
	d.decode(key, n.Content[1], reflect.ValueOf(&words).Elem())
	if err := setScalar(v, d.expand(key, n.Content[0].Value)+": "+words); err != nil {
		d.fail(key, "%v", err)
	}
}

func (d *decoder) decodeList(key string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.SequenceNode {
		d.fail(key, `this must be a list; write [a, b], or start each item's line with "- "`)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if !d.spend(1, 0) {
			return
		}
		itemKey := index(key, i)
		d.lines[itemKey] = item.Line
		if isNull(item) {
			d.fail(itemKey, "this item is empty; fill it in or remove its dash")
		}
		d.decode(itemKey, item, v.Index(i))
	}
}

func (d *decoder) decodeStruct(key string, n *yaml.Node, v reflect.Value) {
	fields, example := fieldsOf(v), "key: value"
	if fields["url"].IsValid() {
		example = "url: https://example.org/"
	}
	for _, e := range d.entries(key, n, example, 0) {
		if d.faulty[""] {
			return
		}
		name := strings.ToLower(e.name)
		at := child(key, name)
		switch {
		case key == "" && strings.HasPrefix(name, "x-"): // a place for anchors
		case !fields[name].IsValid():
			d.failAt(key, e.name, e.line, "unknown key; "+suggest(name, slices.Sorted(maps.Keys(fields))))
		default:
			d.lines[at] = e.line
			d.decode(at, e.value, fields[name])
		}
	}
}

// fieldsOf returns, by its key, each field of a struct that the file may set.
func fieldsOf(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	switch s := v.Addr().Interface().(type) {
	case *file:
		fields = fieldsOf(reflect.ValueOf(&s.settings).Elem())
	case *wire.FeedInput:
		addSettings(fields, s)
	case *webhook:
		addSettings(fields, &s.WebhookInput)
	}
	for field, value := range v.Fields() {
		if key := field.Tag.Get("yaml"); key != "" {
			fields[key] = value
		}
	}
	return fields
}

func addSettings[In wire.Input[In]](fields map[string]reflect.Value, in *In) {
	for _, s := range (*in).Table() {
		if !s.NotInFile {
			fields[s.Key] = reflect.ValueOf(s.Field(in)).Elem()
		}
	}
}

func suggest(name string, known []string) string {
	distance := func(k string) int { return levenshtein.ComputeDistance(text.Cut(name, 40), k) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= 2 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, and all that fit here are %s", nearest, strings.Join(known, ", "))
}

type entry struct {
	name  string
	line  int
	value *yaml.Node
}

// entries returns a mapping's own entries, and then those that << adds to them.
func (d *decoder) entries(key string, n *yaml.Node, example string, depth int) (all []entry) {
	if n == nil || n.Kind != yaml.MappingNode || depth > 4 {
		d.fail(key, "this must hold keys with values, as in %q", example)
		return nil
	}
	var merged []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		e := entry{pair[0].Value, pair[0].Line, pair[1]}
		if !d.spend(1, len(e.name)) {
			return nil
		}
		name := strings.ToLower(e.name)
		switch {
		case strings.Contains(name, ":") && isNull(e.value):
			d.failAt(key, name, e.line, "put a space after this key's colon")
		case seen[name]:
			d.failAt(key, name, e.line, "this key is given twice; keep one")
		case pair[0].Tag != "!!merge":
			all = append(all, e)
		case e.value.Kind == yaml.SequenceNode:
			merged = e.value.Content
		default:
			merged = pair[1:]
		}
		seen[name] = true
	}
	for _, other := range merged {
		if !d.spend(1, 0) {
			return nil
		}
		for _, e := range d.entries(key, d.follow(key, other), example, depth+1) {
			if name := strings.ToLower(e.name); !seen[name] {
				seen[name] = true
				all = append(all, e)
			}
		}
	}
	return all
}
