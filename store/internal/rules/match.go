package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A candidate is a feed or webhook, stored or listed, that is to be matched.
type candidate struct {
	Identity
	fromFile      bool
	nameGenerated bool
	retiredAt     time.Time
	webhook       *model.Webhook // nil for a feed
	hasQueue      bool

	// variables are those that a listed one uses, or the one that is missing for a stored one.
	variables []string

	address string // its URL, with the options, headers and template that can choose a channel there
	purpose string // its settings, without the options and headers of its address

	storedID int64 // the result: the stored one that it is matched as, or zero
}

func (c *candidate) isMatched() bool { return c.storedID != 0 }

func join(stored, listed *candidate) {
	stored.storedID = stored.ID
	listed.storedID = stored.ID
}

// channelOptions are the options by which one URL leads to different readers.
var channelOptions = []string{"channel", "chat_id", "message_thread_id"}

func newCandidate(i Identity, l model.Listing, s model.Standing) *candidate {
	c := &candidate{Identity: i, fromFile: s.FromFile, nameGenerated: l.NameGenerated, retiredAt: s.RetiredAt, variables: l.Variables, address: i.URL}
	if s.MissingVariable != "" {
		c.variables = []string{s.MissingVariable}
	}
	return c
}

func feedCandidate(f model.Feed) *candidate {
	return newCandidate(FeedIdentity(f), f.Listing, f.Standing)
}

func webhookCandidate(w model.Webhook, hasQueue bool) *candidate {
	c := newCandidate(WebhookIdentity(w), w.Listing, w.Standing)
	c.webhook = new(w)
	c.hasQueue = hasQueue
	c.address += "\x00" + w.Template
	w.Options = maps.Clone(w.Options)
	for _, option := range channelOptions {
		c.address += "\x00" + w.Options[option]
		delete(w.Options, option)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		c.address += "\x00" + w.Headers[name]
	}
	w.Headers = nil
	c.purpose = settingsOf(w)
	return c
}

// A matcher finds the stored object that each listed one stands for.
type matcher struct {
	listed    []*candidate
	stored    []*candidate // those that the file owns already
	others    index        // those that were added through the API
	feedEdits []model.Edit[model.Feed]
}

// counterparts returns the stored object that each listed one stands for, or zero, and
// the stored ones that have just left the file. An object that was added through the
// API is taken over if a listed one has its URL, and is a conflict if one has only its name.
// Webhooks are matched after the feeds, and given their edits.
func counterparts[T any](listed, stored []T, describe func(T) *candidate, feedEdits []model.Edit[model.Feed]) (matched, unlisted []T, _ error) {
	m := matcher{feedEdits: feedEdits}
	var others []Identity
	free := map[int64]T{} // the stored ones that no listed one has taken
	for _, object := range stored {
		c := describe(object)
		free[c.ID] = object
		if c.fromFile {
			m.stored = append(m.stored, c)
		} else {
			others = append(others, c.Identity)
		}
	}
	for _, object := range listed {
		m.listed = append(m.listed, describe(object))
	}
	m.others = newIndex(others)
	m.matchOwn()
	for _, l := range m.listed {
		id := cmp.Or(l.storedID, m.others.withURL(l.Identity).ID)
		matched = append(matched, free[id])
		delete(free, id)
	}
	for _, s := range m.stored {
		if !s.isMatched() && !s.Retired {
			unlisted = append(unlisted, free[s.ID])
		}
	}

	// The file's objects are about to get new names and URLs, so only the rest can conflict.
	rest := newIndex(slices.DeleteFunc(others, func(other Identity) bool {
		_, isFree := free[other.ID]
		return !isFree
	}))
	for _, l := range m.listed {
		if err := rest.conflict(l.Identity); err != nil {
			return nil, nil, fmt.Errorf("%s %q of the file: %w, which was not added through the file; "+
				"rename or remove one of them", l.Kind, l.Name, err)
		}
	}
	return matched, unlisted, nil
}

// matchOwn finds each listed object among the file's own, by the surest signs first.
// The address counts before the name, so a queue or a memory stays with its address
// wherever the name goes. A retired object never displaces a live one at its address,
// since it would announce again what that one has.
func (m *matcher) matchOwn() {
	byName := func(c *candidate) string { return FoldName(c.Name) }
	byURL := func(c *candidate) string { return c.URL }
	byAddress := func(c *candidate) string { return c.address }
	byURLAndSettings := func(c *candidate) string { return c.URL + "\x00" + c.Settings }
	byNameAndAddress := func(c *candidate) string { return byName(c) + "\x00" + c.address }

	always := func(_, _ *candidate) bool { return true }
	nameless := func(_, l *candidate) bool { return l.nameGenerated }
	mayChangeAddress := func(s, l *candidate) bool { return !l.nameGenerated && m.mayMove(s, l) }
	mayChangeChannel := func(s, l *candidate) bool { return (l.nameGenerated || !s.hasQueue) && m.mayMove(s, l) }

	// It is where it was, under its old name or a new one.
	m.byKey(live, byNameAndAddress, always)
	m.byKey(live, byURLAndSettings, always)
	stillListed := unmatched(m.listed, live, byName)
	m.byKey(live, byAddress, func(s, _ *candidate) bool { return stillListed[byName(s)] == nil })

	// A retired one is back just as it was, or with a name that no live one has.
	namesakes := unmatched(m.stored, live, byName)
	m.byKey(retired, byNameAndAddress, func(s, l *candidate) bool {
		return s.Settings == l.Settings || !l.nameGenerated && namesakes[byName(l)] == nil
	})

	// It is where it was, although its old name is listed for another. Or it is back, without a name.
	m.byKey(live, byAddress, always)
	m.byKey(retired, byURLAndSettings, nameless)

	// It has moved.
	m.byKey(live, byName, mayChangeAddress)
	m.byKey(live, byURL, mayChangeChannel)
	m.bySimilarURL()

	// A retired one is back, however changed.
	m.byKey(retired, byNameAndAddress, always)
	m.byKey(retired, byURLAndSettings, always)
	m.byKey(retired, byAddress, always)
	m.byKey(retired, byURL, mayChangeChannel)
	m.byKey(retired, byName, mayChangeAddress)
}

const live, retired = false, true

// takesOver reports whether a listed object is one that was added through the API.
func (m *matcher) takesOver(l *candidate) bool { return m.others.withURL(l.Identity).ID != 0 }

// unmatched groups the live, or the retired, candidates that are not yet matched.
// The last under a key is the one that was retired last, or else the newest.
func unmatched(all []*candidate, isRetired bool, key func(*candidate) string) map[string][]*candidate {
	groups := map[string][]*candidate{}
	for _, c := range all {
		if c.Retired == isRetired && !c.isMatched() {
			k := key(c)
			groups[k] = append(groups[k], c)
		}
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b *candidate) int { return a.retiredAt.Compare(b.retiredAt) })
	}
	return groups
}

// byKey joins those with the same key. Of several stored ones it takes the last.
func (m *matcher) byKey(isRetired bool, key func(*candidate) string, allowed func(stored, listed *candidate) bool) {
	free := unmatched(m.stored, isRetired, key)
	for _, l := range m.listed {
		if l.isMatched() || isRetired && m.takesOver(l) {
			continue
		}
		k := key(l)
		if last := len(free[k]) - 1; last >= 0 && allowed(free[k][last], l) {
			join(free[k][last], l)
			free[k] = free[k][:last]
		}
	}
}
