package wire

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

var (
	ruleScope = regexp.MustCompile(`(?i)^\s*(?:(feed|tag)=([^:]*)|(title|text|author|category|url)):`)
	ruleJSON  = regexp.MustCompile(`^\s*\{\s*"`)
)

// A Rule is one line of a filter. As input, it may be a string, which [Rule.UnmarshalText] reads.
type Rule struct {
	Match string `json:"match" yaml:"match"`
	Field string `json:"field,omitempty" yaml:"field"`
	Feed  Ref    `json:"feed,omitempty" yaml:"feed"`
	Tag   string `json:"tag,omitempty" yaml:"tag"`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Rule) UnmarshalJSON(data []byte) error {
	type fields Rule
	if data[0] == '{' {
		return decodeStrictly(data, (*fields)(r))
	}
	var s string
	if data[0] != '"' || json.Unmarshal(data, &s) != nil || r.UnmarshalText([]byte(s)) != nil {
		return typeError[Rule](data)
	}
	return nil
}

// StartsWithScope reports whether a rule written as s would lose its first word
// to a field, feed or tag.
func StartsWithScope(s string) bool { return ruleScope.MatchString(s) }

// UnmarshalText reads [feed=NAME:][tag=TAG:][FIELD:]MATCH, or JSON for a rule
// that this form cannot express. It is how a rule is spelt wherever it is a string.
// A prefix for something that r has already is part of the words.
func (r *Rule) UnmarshalText(text []byte) error {
	if ruleJSON.Match(text) {
		if json.Unmarshal(text, r) != nil {
			return errors.New(`a rule in JSON looks like {"match": "words", "field": "title", "feed": "NAME", "tag": "TAG"}`)
		}
		return nil
	}
	s := string(text)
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
	if read.UnmarshalText([]byte(s)) == nil && read == r {
		return s
	}
	data, _ := json.Marshal(r) // a struct of strings
	return string(data)
}

// A Mention is a [Rule], and whom to ping for the entries that match it.
type Mention struct {
	Match   string `json:"match" yaml:"match"`
	Field   string `json:"field,omitempty" yaml:"field"`
	Feed    Ref    `json:"feed,omitempty" yaml:"feed"`
	Tag     string `json:"tag,omitempty" yaml:"tag"`
	Mention string `json:"mention" yaml:"mention"`
}

// Mentioning returns a mention with the rule r.
func (r Rule) Mentioning(who string) Mention { return Mention{r.Match, r.Field, r.Feed, r.Tag, who} }

// Rule returns the rule of m.
func (m Mention) Rule() Rule { return Rule{m.Match, m.Field, m.Feed, m.Tag} }

// Spelling returns m as WHO=RULE.
func (m Mention) Spelling() string { return m.Mention + "=" + m.Rule().Spelling() }
