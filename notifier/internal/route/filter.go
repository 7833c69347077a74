package route

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

const maxRules = 1000

// A filter is a webhook's rules. They are compiled when an entry first needs
// them, so that this too is counted against their owner.
type filter struct {
	include, exclude ruleList
}

type ruleList struct {
	uncompiled []model.Rule
	members    []rule // of uncompiled[0], as far as they are compiled
	rules      []rule
	lost       []model.LostFeed // the webhook's
}

func newFilter(w model.Webhook) filter {
	return filter{ruleList{uncompiled: w.Include, lost: w.LostFeeds}, ruleList{uncompiled: w.Exclude, lost: w.LostFeeds}}
}

// compile leaves out the rules that [Check] refuses, so that a broken rule
// lets entries through instead of losing them.
func (l *ruleList) compile(m *meter) {
	for len(l.uncompiled) > 0 && m.stopped() == nil {
		// Members are compiled one by one, so that the meter can interrupt a rule that has many.
		source := l.uncompiled[0]
		isMember := len(l.members) < len(source.All)
		if isMember {
			source = source.All[len(l.members)]
		}
		began := time.Now() // A rule's length says little about how long this takes.
		r, problem := compileRule(source, isMember)
		r.feeds = withPredecessors(r.FeedID, l.lost)
		switch {
		case problem == nil && isMember:
			l.members = append(l.members, r)
		case problem == nil:
			r.members = l.members
			l.rules = append(l.rules, r)
			fallthrough
		default:
			l.uncompiled, l.members = l.uncompiled[1:], nil
		}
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
	count := 0
	for _, r := range rules {
		count += max(len(r.All), 1)
	}
	if count > maxRules {
		message := fmt.Sprintf("there are %d rules, counting each one in an all, and the limit is %d; join some as /one|two/", count, maxRules)
		return []format.Problem{{Field: list, Message: message}}
	}
	check := func(at string, source model.Rule, isMember bool) {
		if _, problem := compileRule(source, isMember); problem != nil {
			found = append(found, format.Problem{Field: at + problem.Field, Message: problem.Message})
		}
	}
	for i, source := range rules {
		at := fmt.Sprintf("%s[%d]", list, i)
		check(at, source, false)
		for j, member := range source.All {
			check(fmt.Sprintf("%s.all[%d]", at, j), member, true)
		}
	}
	return found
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
		if !c.meter.spend(int64(1 + len(r.members))) {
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
		return "exclude rule " + ruled.excluder.describeMatch(ruled.field)
	}
	const shown = 10
	covering := slices.DeleteFunc(slices.Clone(f.include.rules), func(r rule) bool { return !r.covers(c) })
	c.meter.onEntry = 0 // Finding what each lacks repeats work that was within the limit.
	var missed []string
	for _, r := range covering[:min(len(covering), shown)] {
		missed = append(missed, r.describeMiss(c))
	}
	if len(covering) > shown {
		missed = append(missed, fmt.Sprintf("and %d more", len(covering)-shown))
	}
	return "no include rule matches it: " + strings.Join(missed, ", ")
}
