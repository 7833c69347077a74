package notifier

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/store"
)

const maxRuleLength = 1000

// A filter is a webhook's rules, compiled.
type filter struct {
	include, exclude []rule
}

// A rule holds either words or a pattern.
type rule struct {
	store.Rule
	words   string // folded
	pattern *regexp.Regexp
	fields  []entryField
	tag     string // folded
}

// newFilter leaves out the rules that [Check] refuses, so that a broken rule
// lets entries through instead of losing them.
func newFilter(w store.Webhook) filter {
	compile := func(sources []store.Rule) (rules []rule) {
		for _, source := range sources {
			if r, err := compileRule(source); err == nil {
				rules = append(rules, r)
			}
		}
		return rules
	}
	return filter{compile(w.Include), compile(w.Exclude)}
}

var slashedPattern = regexp.MustCompile(`(?s)^/(.*)/i?$`)

func compileRule(source store.Rule) (rule, error) {
	r := rule{Rule: source, fields: defaultFields, tag: foldCase(source.Tag)}
	if name := strings.ToLower(strings.TrimSpace(source.Field)); name != "" {
		i := slices.Index(entryFieldNames[:], name)
		if i < 0 {
			return r, fmt.Errorf("unknown field %q; use one of %s", source.Field, strings.Join(entryFieldNames[:], ", "))
		}
		r.fields = []entryField{entryField(i)}
	}
	if utf8.RuneCountInString(source.Match) > maxRuleLength {
		return r, fmt.Errorf("the rule is longer than %d characters; split it into several", maxRuleLength)
	}

	slashed := slashedPattern.FindStringSubmatch(strings.TrimSpace(source.Match))
	if slashed == nil {
		r.words = foldCase(source.Match)
	} else if slashed[1] != "" {
		var err error
		if r.pattern, err = compilePattern(slashed[1]); err != nil {
			return r, fmt.Errorf(`"%s" %w`, text.Line(source.Match), err)
		}
	}
	if r.words == "" && r.pattern == nil {
		return r, errors.New("the rule is empty; give words or a /regular expression/")
	}
	return r, nil
}

func compilePattern(source string) (*regexp.Regexp, error) {
	source = norm.NFC.String(source)
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("is not a regular expression in RE2 syntax: %s at %q", bad.Code, bad.Expr)
	}
	// Counted repeats are written out, so a short pattern can take megabytes.
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > 2*maxRuleLength {
		return nil, errors.New("repeats too much; use smaller counts in {}, or * and +")
	}
	return regexp.Compile("(?i)" + source)
}

// covers reports whether the entry's feed is in the rule's scope.
func (r *rule) covers(c *candidate) bool {
	return (r.FeedID == 0 || r.FeedID == c.event.FeedID) && (r.tag == "" || slices.Contains(c.feedTags(), r.tag))
}

// find returns the first field in which the rule matches.
func (r *rule) find(c *candidate) (entryField, bool) {
	for _, field := range r.fields {
		if r.pattern != nil && slices.ContainsFunc(c.values(field), r.pattern.MatchString) {
			return field, true
		}
		if r.pattern == nil && slices.ContainsFunc(c.foldedValues(field), func(s string) bool { return containsWords(s, r.words) }) {
			return field, true
		}
	}
	return 0, false
}

func (r *rule) String() string {
	s := `"` + text.Line(r.Match) + `"`
	if r.Field != "" {
		s += " in the " + entryFieldNames[r.fields[0]]
	}
	if r.FeedID != 0 {
		s += " for this feed"
	}
	if r.Tag != "" {
		s += fmt.Sprintf(" for tag %q", r.Tag)
	}
	return s
}

func (f filter) passes(c *candidate) bool {
	return !isEntryEvent(c.event.Type) || f.excluder(c) == nil && f.includes(c)
}

// excluder returns the first exclude rule that matches, or nil.
func (f filter) excluder(c *candidate) *rule {
	for i := range f.exclude {
		if r := &f.exclude[i]; r.covers(c) {
			if _, found := r.find(c); found {
				return r
			}
		}
	}
	return nil
}

// includes reports whether an include rule matches, or none covers the feed.
func (f filter) includes(c *candidate) bool {
	restricted := false
	for i := range f.include {
		if r := &f.include[i]; r.covers(c) {
			if _, found := r.find(c); found {
				return true
			}
			restricted = true
		}
	}
	return !restricted
}

// explain names the rules that hold an entry back, or returns "".
func (f filter) explain(c *candidate) string {
	if f.passes(c) {
		return ""
	}
	if r := f.excluder(c); r != nil {
		field, _ := r.find(c)
		anywhere := *r // the field is named once, after the verb
		anywhere.Field = ""
		return fmt.Sprintf("exclude rule %s matches its %s", &anywhere, entryFieldNames[field])
	}
	var missed []string
	for i := range f.include {
		if r := &f.include[i]; r.covers(c) {
			missed = append(missed, r.String())
		}
	}
	const shown = 10
	if len(missed) > shown {
		missed = append(missed[:shown], fmt.Sprintf("and %d more", len(missed)-shown))
	}
	return "no include rule matches it: " + strings.Join(missed, ", ")
}
