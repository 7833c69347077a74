package route

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

const maxRuleLength = 1000

// A rule holds one of words, a pattern, a least release and members.
type rule struct {
	model.Rule
	words    string // folded
	keyWord  string // of words; see [text.KeyWord]
	pattern  *regexp.Regexp
	size     int // the pattern's instructions
	fields   []entryField
	least    release
	members  []rule
	isMember bool
	tag      string  // folded
	feeds    []int64 // FeedID, and the removed feeds that it replaces, whose events may still be waiting
}

var releasesByName = map[string]release{"major": majorRelease, "minor": minorRelease, "patch": patchRelease}

// compileRule leaves a rule's members to its caller. A problem's field is relative to the rule.
func compileRule(source model.Rule, isMember bool) (rule, *format.Problem) {
	r := rule{Rule: source, fields: defaultFields, least: releasesByName[source.Version], tag: text.Fold(source.Tag), isMember: isMember}
	hasAll, hasVersion := source.All != nil, source.Version != ""
	var field, message string
	switch {
	case hasAll && hasVersion, (hasAll || hasVersion) && source.Match != "":
		message = `a rule takes one of match, version and all; to ask for several, list them, as in {"all": ["words", {"version": "minor"}]}`
	case hasAll && isMember:
		field, message = ".all", "one all cannot hold another; put these rules in the outer one"
	case hasAll && len(source.All) == 0:
		field, message = ".all", `all is empty; list the rules that must match, as in ["openssl", "category:critical"]`
	case hasAll && source.Field != "":
		field, message = ".field", `all takes no field; give one to each of its rules, as in "title:openssl"`
	case hasAll && namesTwoFeeds(source):
		field, message = ".all", "these rules are for different feeds, and an entry has only one; write an all for each feed"
	case hasVersion && r.least == noRelease:
		field = ".version"
		message = fmt.Sprintf("unknown version %q; write major for x.0.0, minor for x.y.0, or patch for any stable release", text.Clip(source.Version, 40))
	case hasVersion && source.Field != "":
		field, message = ".field", "a version is always read from the title; leave the field out"
	case hasAll, hasVersion:
		return r, nil
	default:
		err := r.compileMatch()
		if err == nil {
			return r, nil
		}
		message = err.Error()
	}
	return r, &format.Problem{Field: field, Message: message}
}

func namesTwoFeeds(r model.Rule) bool {
	feed := r.FeedID
	for _, member := range r.All {
		feed = cmp.Or(feed, member.FeedID)
		if member.FeedID != 0 && member.FeedID != feed {
			return true
		}
	}
	return false
}

var slashedPattern = regexp.MustCompile(`(?s)^/(.*)/i?$`)

func (r *rule) compileMatch() error {
	if name := strings.ToLower(strings.TrimSpace(r.Field)); name != "" {
		i := slices.Index(entryFieldNames[:], name)
		if i < 0 {
			return fmt.Errorf("unknown field %q; use one of %s", r.Field, strings.Join(entryFieldNames[:], ", "))
		}
		r.fields = []entryField{entryField(i)}
	}
	if utf8.RuneCountInString(r.Match) > maxRuleLength {
		return fmt.Errorf("the rule is longer than %d characters; split it into several", maxRuleLength)
	}

	slashed := slashedPattern.FindStringSubmatch(strings.TrimSpace(r.Match))
	if slashed == nil {
		r.words = text.Fold(r.Match)
		r.keyWord = text.KeyWord(r.words)
	} else if slashed[1] != "" {
		var err error
		r.pattern, r.size, err = compilePattern(slashed[1])
		if err != nil {
			return fmt.Errorf(`"%s" %w`, text.Line(r.Match), err)
		}
	}
	if r.words == "" && r.pattern == nil {
		return errors.New("the rule is empty; give words or a /regular expression/, or else version or all")
	}
	return nil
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

// covers reports whether the entry's feed is in the rule's own scope.
func (r *rule) covers(c *candidate) bool {
	return (r.FeedID == 0 || slices.Contains(r.feeds, c.event.FeedID)) && (r.tag == "" || slices.Contains(c.feedTags(), r.tag))
}

// find reports whether the rule matches and, if it is words or a pattern, in which field first.
func (r *rule) find(c *candidate) (entryField, bool) {
	switch {
	case r.members != nil:
		return 0, r.firstLacking(c) == nil
	case r.least != noRelease:
		return titleField, c.release() >= r.least
	}
	values, matches := c.foldedValues, func(s string) bool { return containsWords(c.meter, s, r.words) }
	if r.pattern != nil {
		values, matches = c.values, func(s string) bool { return c.meter.match(r.pattern, r.size, s) }
	}
	for _, field := range r.fields {
		if field == textField && r.keyWord != "" && !c.sketchOfText().MayHold(r.keyWord) {
			continue
		}
		if c.meter.stopped() == nil && slices.ContainsFunc(values(field), matches) {
			return field, true
		}
	}
	return 0, false
}

// firstLacking returns the first member that does not match, or nil. None matches outside its scope.
func (r *rule) firstLacking(c *candidate) *rule {
	for i := range r.members {
		member := &r.members[i]
		if !member.covers(c) {
			return member
		}
		if _, found := member.find(c); !found {
			return member
		}
	}
	return nil
}

func (r *rule) String() string {
	s := `"` + text.Line(r.Match) + `"`
	switch {
	case r.members != nil:
		const shown = 5
		var names []string
		for _, member := range r.members[:min(len(r.members), shown)] {
			names = append(names, member.String())
		}
		if len(r.members) > shown {
			names = append(names, fmt.Sprintf("%d more", len(r.members)-shown))
		}
		s = "[" + strings.Join(names, " and ") + "]"
	case r.least != noRelease:
		s = "version " + r.Version
	case r.Field != "":
		s += " in the " + entryFieldNames[r.fields[0]]
	}
	if r.FeedID != 0 && r.isMember { // It is named also when it is for another feed.
		s += " for one feed"
	} else if r.FeedID != 0 {
		s += " for this feed"
	}
	if r.Tag != "" {
		s += fmt.Sprintf(" for tag %q", r.Tag)
	}
	return s
}

// describeMatch says that the rule matches an entry, in the field that find gave.
func (r *rule) describeMatch(field entryField) string {
	if r.members != nil {
		return r.String() + " matches it"
	}
	anywhere := *r // the field is named once, after the verb
	anywhere.Field = ""
	return anywhere.String() + " matches its " + entryFieldNames[field]
}

// describeMiss names a rule that does not match an entry, with the cause where that is not plain.
func (r *rule) describeMiss(c *candidate) string {
	lacking := cmp.Or(r.firstLacking(c), r)
	switch {
	case !lacking.covers(c):
		return fmt.Sprintf("%s (%s does not match in this feed)", r, lacking)
	case lacking.least != noRelease:
		return fmt.Sprintf("%s (the title names %s)", r, c.release())
	case lacking != r:
		return fmt.Sprintf("%s (it lacks %s)", r, lacking)
	}
	return r.String()
}
