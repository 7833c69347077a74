package rules

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// These functions decide when an object that the configuration file lists at a new URL is a stored one that has moved.

// mayMove reports whether a stored object may become a listed one that has another
// address. A queue goes there only if the webhook takes every post that it took, so that no
// new reader sees what they would not have got anyway. A retired webhook gets its queue
// back only at its own URL, since its name may have been given to something else.
func (m *matcher) mayMove(stored, listed *candidate) bool {
	if !stored.hasQueue {
		return true
	}
	if stored.Retired && stored.URL != listed.URL {
		return false
	}
	old, w := *stored.webhook, *listed.webhook
	takesFewer := losesFeed(old, w, m.feedEdits) ||
		followsFewer(old, w) ||
		wantsFewer(old, w) ||
		!hasRules(old.Exclude, w.Exclude) ||
		w.Fallback && !old.Fallback ||
		includesFewer(old.Include, w.Include)
	return !takesFewer
}

// losesFeed reports whether the edits take a feed from the webhook, or change the tags that its rules go by.
func losesFeed(old, w model.Webhook, feeds []model.Edit[model.Feed]) bool {
	hasTagRule := false
	w.EachRule(func(kind string, r *model.Rule) { hasTagRule = hasTagRule || kind != "mention" && r.Tag != "" })
	return slices.ContainsFunc(feeds, func(f model.Edit[model.Feed]) bool {
		wasFollowed := f.Old.ID != 0 && old.Follows(f.Old)
		isFollowed := f.New.RetiredAt.IsZero() && w.Follows(f.New)
		return wasFollowed && (!isFollowed || hasTagRule && !slices.Equal(f.Old.Tags, f.New.Tags))
	})
}

func followsFewer(old, w model.Webhook) bool {
	if w.AllFeeds {
		return false
	}
	isDropped := func(tag string) bool { return !text.ContainsFolded(w.Tags, tag) }
	return old.AllFeeds || !isSubset(old.FeedIDs, w.FeedIDs) || slices.ContainsFunc(old.Tags, isDropped)
}

func wantsFewer(old, w model.Webhook) bool {
	isDropped := func(t model.EventType) bool { return old.Wants(t) && !w.Wants(t) }
	return isDropped(model.ItemCreated) || slices.ContainsFunc(old.Events, isDropped)
}

// includesFewer reports whether new include rules may pass less than the old. Adding a rule
// passes only more if an old one was for all feeds; otherwise it may be a feed's first filter.
func includesFewer(old, rules []model.Rule) bool {
	if len(rules) == 0 || slices.EqualFunc(old, rules, model.Rule.Equal) {
		return false
	}
	coversAll := slices.ContainsFunc(old, func(r model.Rule) bool { return r.FeedID == 0 && r.Tag == "" })
	return !coversAll || !hasRules(rules, old)
}

func hasRules(list, wanted []model.Rule) bool {
	return !slices.ContainsFunc(wanted, func(r model.Rule) bool { return !slices.ContainsFunc(list, r.Equal) })
}

func isSubset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(v T) bool { return !slices.Contains(all, v) })
}

// bySimilarURL joins each nameless object that is left to a live one with the same host and purpose.
func (m *matcher) bySimilarURL() {
	key := func(c *candidate) string { return hostOf(c.URL) + "\x00" + c.purpose }
	isNamed := func(l *candidate) bool { return !l.nameGenerated }
	free := unmatched(m.stored, live, key)
	for k, listed := range unmatched(m.listed, live, key) {
		m.joinSimilarURLs(free[k], slices.DeleteFunc(listed, isNamed))
	}
}

// joinSimilarURLs joins two that share a variable or a word that no other of these has, as
// when a token changes in them all. Then it joins the last two, if only they are left.
func (m *matcher) joinSimilarURLs(stored, listed []*candidate) {
	allowed := func(s, l *candidate) bool { return !s.isMatched() && !m.takesOver(l) && m.mayMove(s, l) }
	storedByWord := byWord(stored)
	listedByWord := byWord(listed)
	for _, l := range listed {
		for _, word := range l.words() {
			found := storedByWord[word]
			if len(found) == 1 && len(listedByWord[word]) == 1 && allowed(found[0], l) {
				join(found[0], l)
				break
			}
		}
	}
	stored = slices.DeleteFunc(stored, (*candidate).isMatched)
	listed = slices.DeleteFunc(listed, (*candidate).isMatched)
	if len(stored) == 1 && len(listed) == 1 && allowed(stored[0], listed[0]) {
		join(stored[0], listed[0])
	}
}

func byWord(all []*candidate) map[string][]*candidate {
	groups := map[string][]*candidate{}
	for _, c := range all {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(c.words()))) {
			groups[word] = append(groups[word], c)
		}
	}
	return groups
}

// words returns c's variables, and then the words of its address after the scheme.
func (c *candidate) words() (words []string) {
	for _, variable := range c.variables {
		words = append(words, "$"+variable)
	}
	_, rest, _ := strings.Cut(c.address, ":")
	return append(words, strings.FieldsFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
}

// hostOf returns a URL's host without "www.", or the domain of a mail address.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	_, domain, _ := strings.Cut(u.Opaque, "@")
	return strings.TrimPrefix(strings.ToLower(u.Hostname()+domain), "www.")
}
