package wire

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
)

var (
	ruleScope = regexp.MustCompile(`(?i)^\s*(?:(feed|tag)=([^:]*)|(title|text|author|category|url)):`)
	ruleJSON  = regexp.MustCompile(`^\s*\{\s*"`)
)

// RuleVersions are the values of a rule's Version.
var RuleVersions = []string{"major", "minor", "patch"}

// A Rule is one line of a filter: a match, a version, or all of some other rules.
// As input, it may be a string, which [Rule.UnmarshalText] reads.
type Rule struct {
	Match   string `json:"match,omitempty" yaml:"match"`
	Field   string `json:"field,omitempty" yaml:"field"`
	Version string `json:"version,omitempty" yaml:"version"`
	All     []Rule `json:"all,omitzero" yaml:"all"`
	Feed    Ref    `json:"feed,omitempty" yaml:"feed"`
	Tag     string `json:"tag,omitempty" yaml:"tag"`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Rule) UnmarshalJSON(data []byte) error { return r.readJSON(data, false) }

// readJSON leaves a member's own members unread, and its All empty. They are
// refused later, and each level of them would cost another copy of data.
func (r *Rule) readJSON(data []byte, isMember bool) error {
	if data[0] != '{' {
		var s string
		if data[0] != '"' || json.Unmarshal(data, &s) != nil || r.readText(s, isMember) != nil {
			return typeError[Rule](data)
		}
		return nil
	}
	type fields Rule
	object := struct {
		*fields
		All []json.RawMessage `json:"all"`
	}{fields: (*fields)(r)}
	if err := decodeStrictly(data, &object); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			wrong.Field = strings.TrimPrefix(wrong.Field, "fields.")
		}
		return err
	}
	if object.All == nil {
		return nil
	}
	if isMember {
		object.All = nil
	}
	r.All = make([]Rule, len(object.All))
	for i, member := range object.All {
		if err := r.All[i].readJSON(member, true); err != nil {
			return err
		}
	}
	return nil
}

// StartsWithScope reports whether a rule written as s would lose its first word
// to a field, feed or tag.
func StartsWithScope(s string) bool { return ruleScope.MatchString(s) }

// UnmarshalText reads [feed=NAME:][tag=TAG:][FIELD:]MATCH, or JSON for a rule
// that this form cannot express. It is how a rule is spelt wherever it is a string.
// A prefix for something that r has already is part of the words.
func (r *Rule) UnmarshalText(text []byte) error { return r.readText(string(text), false) }

func (r *Rule) readText(s string, isMember bool) error {
	if ruleJSON.MatchString(s) {
		if data := []byte(strings.TrimSpace(s)); !json.Valid(data) || r.readJSON(data, isMember) != nil {
			return errors.New(`a rule in JSON looks like {"match": "words", "field": "title", "feed": "NAME", "tag": "TAG"}, ` +
				`{"all": ["words", "title:others"]} or {"version": "minor"}`)
		}
		return nil
	}
	for m := ruleScope.FindStringSubmatch(s); m != nil; m = ruleScope.FindStringSubmatch(s) {
		to, value := &r.Field, strings.ToLower(m[3])
		switch strings.ToLower(m[1]) {
		case "feed":
			to, value = (*string)(&r.Feed), strings.TrimSpace(m[2])
		case "tag":
			to, value = &r.Tag, strings.TrimSpace(m[2])
		}
		if value == "" {
			return errors.New("the name after " + m[1] + "= is missing")
		}
		if *to != "" {
			break
		}
		*to, s = value, s[len(m[0]):]
	}
	r.Match = strings.TrimSpace(s)
	return nil
}

// Spelling returns the string that [Rule.UnmarshalText] reads as r.
func (r Rule) Spelling() string {
	var s string
	if r.Feed != "" {
		s += "feed=" + string(r.Feed) + ":"
	}
	if r.Tag != "" {
		s += "tag=" + r.Tag + ":"
	}
	if r.Field != "" {
		s += r.Field + ":"
	}
	s += r.Match
	var read Rule
	if read.UnmarshalText([]byte(s)) == nil && reflect.DeepEqual(read, r) {
		return s
	}
	data, _ := json.Marshal(r) // It holds only strings.
	return string(data)
}

// A Mention is a [Rule], and whom to ping for the entries that match it.
type Mention struct {
	Match   string `json:"match,omitempty" yaml:"match"`
	Field   string `json:"field,omitempty" yaml:"field"`
	Version string `json:"version,omitempty" yaml:"version"`
	All     []Rule `json:"all,omitzero" yaml:"all"`
	Feed    Ref    `json:"feed,omitempty" yaml:"feed"`
	Tag     string `json:"tag,omitempty" yaml:"tag"`
	Mention string `json:"mention" yaml:"mention"`
}

// Mentioning returns a mention with the rule r.
func (r Rule) Mentioning(who string) Mention {
	return Mention{r.Match, r.Field, r.Version, r.All, r.Feed, r.Tag, who}
}

// Rule returns the rule of m.
func (m Mention) Rule() Rule { return Rule{m.Match, m.Field, m.Version, m.All, m.Feed, m.Tag} }

// Spelling returns m as WHO=RULE.
func (m Mention) Spelling() string { return m.Mention + "=" + m.Rule().Spelling() }
