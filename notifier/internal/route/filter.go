package route

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxRules      = 1000
	maxRuleLength = 1000
)

// A filter is a webhook's rules. They are compiled when an entry first needs
// them, so that this too is counted against their owner.
type filter struct {
	include, exclude ruleList
}

type ruleList struct {
	uncompiled []model.Rule
	rules      []rule
	lost       []model.LostFeed // the webhook's
}

// A rule holds either words or a pattern.
type rule struct {
	model.Rule
	words   string // folded
	pattern *regexp.Regexp
	size    int // the pattern's instructions
	fields  []entryField
	tag     string  // folded
	feeds   []int64 // FeedID, and the removed feeds that it replaces, whose events may still be waiting
}

func newFilter(w model.Webhook) filter {
	return filter{ruleList{uncompiled: w.Include, lost: w.LostFeeds}, ruleList{uncompiled: w.Exclude, lost: w.LostFeeds}}
}

// compile leaves out the rules that [Check] refuses, so that a broken rule
// lets entries through instead of losing them.
func (l *ruleList) compile(m *meter) {
	for len(l.uncompiled) > 0 && m.stopped() == nil {
		began := time.Now() // A rule's length says little about how long this takes.
		if r, err := compileRule(l.uncompiled[0]); err == nil {
			r.feeds = withPredecessors(r.FeedID, l.lost)
			l.rules = append(l.rules, r)
		}
		l.uncompiled = l.uncompiled[1:]
		m.prepare(time.Since(began).Nanoseconds() / stepNanoseconds)
	}
}

func withPredecessors(feedID int64, lost []model.LostFeed) []int64 {
	ids := []int64{feedID}
	for _, f := range lost {
		if f.Successor == feedID {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// Check returns what is wrong with a webhook's rules.
func Check(w model.Webhook) []format.Problem {
	return slices.Concat(checkRules("include", w.Include), checkRules("exclude", w.Exclude), checkRules("mentions", mentionRules(w)))
}

func checkRules(list string, rules []model.Rule) (found []format.Problem) {
	if len(rules) > maxRules {
		message := fmt.Sprintf("there are %d rules, and the limit is %d; join some as /one|two/", len(rules), maxRules)
		return []format.Problem{{Field: list, Message: message}}
	}
	for i, source := range rules {
		if _, err := compileRule(source); err != nil {
			found = append(found, format.Problem{Field: fmt.Sprintf("%s[%d]", list, i), Message: err.Error()})
		}
	}
	return found
}

var slashedPattern = regexp.MustCompile(`(?s)^/(.*)/i?$`)

func compileRule(source model.Rule) (rule, error) {
	r := rule{Rule: source, fields: defaultFields, tag: text.Fold(source.Tag)}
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
		r.words = text.Fold(source.Match)
	} else if slashed[1] != "" {
		var err error
		r.pattern, r.size, err = compilePattern(slashed[1])
		if err != nil {
			return r, fmt.Errorf(`"%s" %w`, text.Line(source.Match), err)
		}
	}
	if r.words == "" && r.pattern == nil {
		return r, errors.New("the rule is empty; give words or a /regular expression/")
	}
	return r, nil
}

func compilePattern(source string) (pattern *regexp.Regexp, size int, err error) {
	source = norm.NFC.String(source)
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, 0, fmt.Errorf("is not a regular expression in RE2 syntax: %s at %q", bad.Code, bad.Expr)
	}
	// Counted repeats are written out, so a short pattern can take megabytes.
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > 2*maxRuleLength {
		return nil, 0, errors.New("repeats too much; use smaller counts in {}, or * and +")
	}
	pattern, err = regexp.Compile("(?i)" + source)
	return pattern, len(program.Inst), err
}

// covers reports whether the entry's feed is in the rule's scope.
func (r *rule) covers(c *candidate) bool {
	return (r.FeedID == 0 || slices.Contains(r.feeds, c.event.FeedID)) && (r.tag == "" || slices.Contains(c.feedTags(), r.tag))
}

// find returns the first field in which the rule matches.
func (r *rule) find(c *candidate) (entryField, bool) {
	values, matches := c.foldedValues, func(s string) bool { return containsWords(c.meter, s, r.words) }
	if r.pattern != nil {
		values, matches = c.values, func(s string) bool { return c.meter.match(r.pattern, r.size, s) }
	}
	for _, field := range r.fields {
		if c.meter.stopped() == nil && slices.ContainsFunc(values(field), matches) {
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

// A ruling is a filter's decision on an entry.
type ruling struct {
	passes   bool
	excluder *rule // the exclude rule that matched, if any
	field    entryField
}

// apply returns an error if the candidate's meter ended the work.
func (f *filter) apply(c *candidate) (ruling, error) {
	if ruled, err := f.applyExclude(c); err != nil || !ruled.passes || !format.IsEntryEvent(c.event.Type) {
		return ruled, err
	}
	f.include.compile(c.meter)
	includer, _ := f.include.firstMatch(c)
	passes := includer != nil || !slices.ContainsFunc(f.include.rules, func(r rule) bool { return r.covers(c) })
	return ruling{passes: passes}, c.meter.stopped()
}

// applyExclude is apply without the include rules.
func (f *filter) applyExclude(c *candidate) (ruling, error) {
	if !format.IsEntryEvent(c.event.Type) {
		return ruling{passes: true}, nil
	}
	c.meter.onEntry = 0
	f.exclude.compile(c.meter)
	r, field := f.exclude.firstMatch(c)
	return ruling{passes: r == nil, excluder: r, field: field}, c.meter.stopped()
}

func (l *ruleList) firstMatch(c *candidate) (*rule, entryField) {
	for i := range l.rules {
		r := &l.rules[i]
		if !c.meter.spend(1) {
			break
		}
		if !r.covers(c) {
			continue
		}
		if field, found := r.find(c); found {
			return r, field
		}
	}
	return nil, 0
}

// explain names the rules that hold an entry back, or returns "".
func (f *filter) explain(c *candidate) string {
	switch ruled, err := f.apply(c); {
	case err != nil:
		return err.Error()
	case ruled.passes:
		return ""
	case ruled.excluder != nil:
		anywhere := *ruled.excluder // the field is named once, after the verb
		anywhere.Field = ""
		return fmt.Sprintf("exclude rule %s matches its %s", &anywhere, entryFieldNames[ruled.field])
	}
	var missed []string
	for _, r := range f.include.rules {
		if r.covers(c) {
			missed = append(missed, r.String())
		}
	}
	const shown = 10
	if len(missed) > shown {
		missed = append(missed[:shown], fmt.Sprintf("and %d more", len(missed)-shown))
	}
	return "no include rule matches it: " + strings.Join(missed, ", ")
}
