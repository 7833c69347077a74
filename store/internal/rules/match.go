package rules

import (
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
	hasQueue      bool
	retiredAt     time.Time

	// variables are those that a listed one uses, or the one that is missing for a stored one.
	variables []string

	address string // its URL, with the options, headers and template that can choose a channel there
	purpose string // its settings, without the options and headers of its address
}

// channelOptions are the options by which one URL leads to different readers.
var channelOptions = []string{"channel", "chat_id", "message_thread_id"}

func newCandidate(i Identity, l model.Listing, s model.Standing) candidate {
	c := candidate{Identity: i, fromFile: s.FromFile, nameGenerated: l.NameGenerated, retiredAt: s.RetiredAt, variables: l.Variables, address: i.URL}
	if s.MissingVariable != "" {
		c.variables = []string{s.MissingVariable}
	}
	return c
}

func feedCandidate(f model.Feed) candidate {
	return newCandidate(FeedIdentity(f), f.Listing, f.Standing)
}

func webhookCandidate(w model.Webhook, hasQueue bool) candidate {
	c := newCandidate(WebhookIdentity(w), w.Listing, w.Standing)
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
	listed  []candidate
	stored  []candidate // those that the file owns already
	others  []Identity  // those that were added through the API
	mayMove moveCheck

	ids        []int64 // the result: of the stored object, or zero, for each listed one
	taken      []bool  // for each of stored
	otherIndex index
}

// match fills in m.ids. An object that was added through the API is taken over if
// a listed one has its URL, and is a conflict if one has only its name.
func (m *matcher) match() error {
	m.taken = make([]bool, len(m.stored))
	m.otherIndex = newIndex()
	for _, other := range m.others {
		m.otherIndex.add(other)
	}
	m.matchOwn()

	takenOver := map[int64]bool{}
	for i, l := range m.listed {
		other := m.otherIndex.withURL(l.Identity).ID
		if m.ids[i] == 0 && other != 0 && !takenOver[other] {
			m.ids[i] = other
			takenOver[other] = true
		}
	}

	// The file's objects are about to get new names and URLs, so only the rest can conflict.
	rest := newIndex()
	for _, other := range m.others {
		if !takenOver[other.ID] {
			rest.add(other)
		}
	}
	for _, l := range m.listed {
		if conflict := rest.conflict(l.Identity); conflict != nil {
			return fmt.Errorf("%s %q of the file: %w, which was not added through the file; "+
				"rename or remove one of them", l.Kind, l.Name, conflict)
		}
	}
	return nil
}

// matchOwn finds each listed object among the file's own, by the surest signs first.
// The address counts before the name, so a queue or a memory stays with its address
// wherever the name goes. A retired object never displaces a live one at its address,
// since it would announce again what that one has.
func (m *matcher) matchOwn() {
	byName := func(c candidate) string { return FoldName(c.Name) }
	byURL := func(c candidate) string { return c.URL }
	byAddress := func(c candidate) string { return c.address }
	byURLAndSettings := func(c candidate) string { return c.URL + "\x00" + c.Settings }
	byNameAndAddress := func(c candidate) string { return byName(c) + "\x00" + c.address }

	always := func(_, _ int) bool { return true }
	nameless := func(_, l int) bool { return m.listed[l].nameGenerated }
	mayChangeAddress := func(s, l int) bool { return !nameless(s, l) && m.mayMove(s, l) }
	mayChangeChannel := func(s, l int) bool { return (nameless(s, l) || !m.stored[s].hasQueue) && m.mayMove(s, l) }

	// It is where it was, under its old name or a new one.
	m.byKey(live, byNameAndAddress, always)
	m.byKey(live, byURLAndSettings, always)
	stillListed := m.unmatched(byName)
	m.byKey(live, byAddress, func(s, _ int) bool { return !stillListed[byName(m.stored[s])] })

	// A retired one is back just as it was, or with a name that no live one has.
	namesakes := m.free(live, byName)
	m.byKey(retired, byNameAndAddress, func(s, l int) bool {
		return m.stored[s].Settings == m.listed[l].Settings || !nameless(s, l) && namesakes[byName(m.listed[l])] == nil
	})

	// It is where it was, although its old name is listed for another. Or it is back, without a name.
	m.byKey(live, byAddress, always)
	m.byKey(retired, byURLAndSettings, nameless)

	// It has moved.
	m.byKey(live, byName, mayChangeAddress)
	m.byKey(live, byURL, mayChangeChannel)
	m.bySimilarURL(func(s, l int) bool { return !m.takesOver(l) && m.mayMove(s, l) })

	// A retired one is back, however changed.
	m.byKey(retired, byNameAndAddress, always)
	m.byKey(retired, byURLAndSettings, always)
	m.byKey(retired, byAddress, always)
	m.byKey(retired, byURL, mayChangeChannel)
	m.byKey(retired, byName, mayChangeAddress)
}

const live, retired = false, true

func (m *matcher) join(stored, listed int) {
	m.ids[listed] = m.stored[stored].ID
	m.taken[stored] = true
}

// takesOver reports whether a listed object is one that was added through the API.
func (m *matcher) takesOver(listed int) bool {
	return m.otherIndex.withURL(m.listed[listed].Identity).ID != 0
}

// unmatched returns the keys of the listed objects that are not yet matched.
func (m *matcher) unmatched(key func(candidate) string) map[string]bool {
	keys := map[string]bool{}
	for i, l := range m.listed {
		if m.ids[i] == 0 {
			keys[key(l)] = true
		}
	}
	return keys
}

// free returns the positions of the stored objects that are not yet matched, by key.
// The last under a key is the one that was retired last, or else the newest.
func (m *matcher) free(isRetired bool, key func(candidate) string) map[string][]int {
	free := map[string][]int{}
	for i, s := range m.stored {
		if s.Retired == isRetired && !m.taken[i] {
			k := key(s)
			free[k] = append(free[k], i)
		}
	}
	for _, positions := range free {
		slices.SortStableFunc(positions, func(a, b int) int { return m.stored[a].retiredAt.Compare(m.stored[b].retiredAt) })
	}
	return free
}

// byKey joins those with the same key. Of several stored ones it takes the last.
func (m *matcher) byKey(isRetired bool, key func(candidate) string, allowed moveCheck) {
	if !slices.Contains(m.ids, 0) {
		return
	}
	free := m.free(isRetired, key)
	for i, l := range m.listed {
		if m.ids[i] != 0 {
			continue
		}
		k := key(l)
		last := len(free[k]) - 1
		if last < 0 || isRetired && m.takesOver(i) {
			continue
		}
		if allowed(free[k][last], i) {
			m.join(free[k][last], i)
			free[k] = free[k][:last]
		}
	}
}
