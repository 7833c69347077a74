package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// This file reads, fills in and lays out the rows of a filter or of mentions.

// A ruleRow is a rule as it is typed. With several conditions, it asks for all of them.
type ruleRow struct {
	Conditions     []condition
	Spare          []condition // blank, for adding more
	Feed, Tag, Who string
	Error          string
	Wrong          string // "feed", "tag" or "mention" if the error is about that, and not about a condition
}

// A condition is an input for words, and a list of fields and versions.
type condition struct {
	Input  string // the input's name; the list's adds ".field"
	Words  string // which may begin with prefixes, as in "title:sponsored"
	Choice string
	Wrong  bool
}

// IsVersion reports whether the list names a version, and not a field.
func (c condition) IsVersion() bool { return slices.Contains(wire.RuleVersions, c.Choice) }

// conditionInput names the input of a row's condition. The first of every row has the setting's own name.
func conditionInput(name string, row, condition int) string {
	if condition == 0 {
		return name
	}
	return fmt.Sprintf("%s.%d.and", name, row)
}

// addRule adds the row that [form.rules] reads as rule.
func addRule(v url.Values, name string, rule wire.Rule) {
	row := len(v[name])
	v.Add(name+".feed", string(rule.Feed))
	v.Add(name+".tag", rule.Tag)
	rule.Feed, rule.Tag = "", ""
	members := rule.All
	if len(members) < 2 {
		members = []wire.Rule{rule}
	}
	for i, member := range members {
		choice := member.Field
		member.Field = ""
		words := member.Spelling()
		if member.Version != "" && member.Feed == "" && member.Tag == "" {
			words, choice = "", member.Version
		}
		v.Add(conditionInput(name, row, i), words)
		v.Add(conditionInput(name, row, i)+".field", choice)
	}
}

// rules reads a filter, whose rows are those of mentions without their last column.
func (f *form) rules(name string) (rules []wire.Rule) {
	for _, mention := range f.mentions(name) {
		rules = append(rules, mention.Rule())
	}
	return rules
}

func (f *form) mentions(name string) (mentions []wire.Mention) {
	for i, row := range f.rows(name) {
		rule, at := wire.Rule{Feed: wire.Ref(row.Feed), Tag: row.Tag}, fmt.Sprintf("%s[%d]", name, i)
		if len(row.Conditions) == 1 {
			f.readCondition(at, row.Conditions[0], &rule)
		} else {
			rule.All = make([]wire.Rule, len(row.Conditions))
			for j, c := range row.Conditions {
				f.readCondition(fmt.Sprintf("%s.all[%d]", at, j), c, &rule.All[j])
			}
		}
		mentions = append(mentions, rule.Mentioning(row.Who))
	}
	return mentions
}

func (f *form) readCondition(at string, c condition, into *wire.Rule) {
	if c.IsVersion() {
		into.Version = c.Choice
		return
	}
	if c.Words == "" {
		f.reject(at, "this has no words to look for; write some, or clear all of it to leave it out")
	}
	into.Field = c.Choice
	if err := into.UnmarshalText([]byte(c.Words)); err != nil {
		f.reject(at, err.Error())
	}
}

// rows returns the rows that were typed, without the conditions and rows that are wholly blank.
// Words beside a version are a condition of their own.
func (f form) rows(name string) (rows []ruleRow) {
	cell := func(input string, i int) string {
		if cells := f.Values[input]; i < len(cells) {
			return strings.TrimSpace(cells[i])
		}
		return ""
	}
	for i := range f.Values[name] {
		row := ruleRow{Feed: cell(name+".feed", i), Tag: cell(name+".tag", i), Who: cell(name+".who", i)}
		add := func(input string, at int) {
			c := condition{Words: cell(input, at), Choice: cell(input+".field", at)}
			if c.Words != "" && c.IsVersion() {
				row.Conditions = append(row.Conditions, condition{Words: c.Words}, condition{Choice: c.Choice})
			} else if c != (condition{}) {
				row.Conditions = append(row.Conditions, c)
			}
		}
		add(name, i)
		and := conditionInput(name, i, 1)
		for j := range f.Values[and] {
			add(and, j)
		}
		if row.Conditions == nil && row.Feed+row.Tag+row.Who != "" {
			row.Conditions = make([]condition, 1)
		}
		if row.Conditions != nil {
			f.markWrong(fmt.Sprintf("%s[%d]", name, len(rows)), &row)
			rows = append(rows, row)
		}
	}
	return rows
}

// markWrong gives a row the form's error if that is about its rule, and marks the
// input that the error names or, if it names only the rule, the first.
func (f form) markWrong(rule string, row *ruleRow) {
	if f.Err == nil {
		return
	}
	rest, found := strings.CutPrefix(f.Err.Field, rule)
	if !found {
		return
	}
	row.Error = f.Err.Message
	switch rest {
	case ".feed", ".tag", ".mention":
		row.Wrong = rest[1:]
	default:
		var member int
		_, _ = fmt.Sscanf(rest, ".all[%d]", &member)
		row.Conditions[min(member, len(row.Conditions)-1)].Wrong = true
	}
}

// setRows gives c the rows that were typed, and blanks for more rules and conditions.
func (c *control) setRows(kind string, typed []ruleRow) {
	const blanks = 2
	const rowsWithSpare = 100 // Package url reads at most 10,000 inputs, and full lists take nearly all.
	c.Kind, c.Rows, c.used = kind, typed, c.used || typed != nil
	if slices.ContainsFunc(typed, func(row ruleRow) bool { return row.Error != "" }) {
		c.Error = ""
	}
	for range blanks {
		c.Rows = append(c.Rows, ruleRow{Conditions: make([]condition, 1)})
	}
	for i := range c.Rows {
		row := &c.Rows[i]
		for j := range row.Conditions {
			row.Conditions[j].Input = conditionInput(c.Name, i, j)
		}
		if i >= len(c.Rows)-rowsWithSpare {
			row.Spare = slices.Repeat([]condition{{Input: conditionInput(c.Name, i, 1)}}, blanks)
		}
	}
}
