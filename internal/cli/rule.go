package cli

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

var (
	ruleScope = regexp.MustCompile(`(?i)^\s*(?:(feed|tag)=([^:]*)|(title|text|author|category|url)):`)
	ruleJSON  = regexp.MustCompile(`^\s*\{\s*"`)
)

// parseRule reads [feed=NAME:][tag=TAG:][FIELD:]MATCH, or the API's JSON for a
// rule that this form cannot express.
func parseRule(s string) (wire.Rule, error) {
	var r wire.Rule
	if ruleJSON.MatchString(s) {
		if json.Unmarshal([]byte(s), &r) != nil {
			return r, errors.New(`a rule in JSON looks like {"match": "words", "field": "title", "feed": "NAME", "tag": "TAG"}`)
		}
		return r, nil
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
			return r, errors.New("the name after " + m[1] + "= is missing")
		}
		if *to != "" {
			break // a second scope of one kind is part of the words
		}
		*to, s = value, s[len(m[0]):]
	}
	r.Match = strings.TrimSpace(s)
	return r, nil
}

// formatRule returns what parseRule reads as r.
func formatRule(r wire.Rule) string {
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
	if read, err := parseRule(s + r.Match); err == nil && read == r {
		return s + r.Match
	}
	data, _ := json.Marshal(r) // a struct of strings
	return string(data)
}

// parseMention reads WHO=RULE.
func parseMention(s string) ([]wire.Mention, error) {
	who, source, found := strings.Cut(s, "=")
	if !found {
		return nil, errors.New("write whom to ping, = and a rule, as in 'here=title:outage'")
	}
	r, err := parseRule(source)
	return []wire.Mention{r.Mentioning(strings.TrimSpace(who))}, err
}

func formatMention(m wire.Mention) string { return m.Mention + "=" + formatRule(m.Rule()) }
