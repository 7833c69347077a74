package model

import "slices"

// A Rule is one line of a webhook's filter. It has one of Match, Version and All.
type Rule struct {
	Match   string `json:"match,omitempty"`   // words, or a /regular expression/
	Field   string `json:"field,omitempty"`   // where Match is looked for: title, text, author, category or url
	Version string `json:"version,omitempty"` // major, minor or patch: the least release that the title must name
	All     []Rule `json:"all,omitempty"`     // its members, which must all match and have no members of their own

	// A member's feed or tag is one more condition, and does not narrow where its rule applies.
	FeedID int64  `json:"feed,omitempty"` // the rule is for this feed only
	Tag    string `json:"tag,omitempty"`  // the rule is for feeds with this tag only
}

// Equal reports whether two rules are written the same.
func (r Rule) Equal(other Rule) bool {
	return r.Match == other.Match && r.Field == other.Field && r.Version == other.Version &&
		r.FeedID == other.FeedID && r.Tag == other.Tag && slices.EqualFunc(r.All, other.All, Rule.Equal)
}

// A Mention pings someone for the entries that match its rule.
type Mention struct {
	Rule
	Who string `json:"who"` // as the format's own option would name them
}

// EachRule calls visit with each of w's rules and their members, and its kind: include, exclude or mention.
// Copies of w share their rules, so call [Webhook.CloneRules] before changing any.
func (w Webhook) EachRule(visit func(kind string, r *Rule)) {
	for i := range w.Include {
		w.Include[i].each("include", visit)
	}
	for i := range w.Exclude {
		w.Exclude[i].each("exclude", visit)
	}
	for i := range w.Mentions {
		w.Mentions[i].each("mention", visit)
	}
}

func (r *Rule) each(kind string, visit func(kind string, r *Rule)) {
	visit(kind, r)
	for i := range r.All {
		r.All[i].each(kind, visit)
	}
}

// CloneRules gives w rules that it shares with no other copy.
func (w *Webhook) CloneRules() {
	w.Include = slices.Clone(w.Include)
	w.Exclude = slices.Clone(w.Exclude)
	w.Mentions = slices.Clone(w.Mentions)
	w.EachRule(func(_ string, r *Rule) { r.All = slices.Clone(r.All) })
}
