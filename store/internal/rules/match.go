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

	// variables are those that a listed one uses, or the one whose value a stored one has lost.
	variables []string

	address string // its URL, with the options, headers and template that can choose a channel there
	purpose string // its settings, but for what changes along with the address
}

// channelOptions are those by which one URL leads to different readers.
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

// matchOwn finds each listed object among the file's own. The address counts before the
// name, so a queue or a memory stays with its address wherever the name goes. A retired
// object comes last, unless it is back just as it was, or no other has had its name since.
// It never displaces a live one at its address: it would repeat what that one has announced.
func (m *matcher) matchOwn() {
	stored, listed, mayMove := m.stored, m.listed, m.mayMove
	byName := func(c candidate) string { return FoldName(c.Name) }
	byURL := func(c candidate) string { return c.URL }
	byAddress := func(c candidate) string { return c.address }
	bySettings := func(c candidate) string { return c.URL + "\x00" + c.Settings }
	byBoth := func(c candidate) string { return byName(c) + "\x00" + c.address }
	anyPair := func(_, _ int) bool { return true }
	nameless := func(_, l int) bool { return listed[l].nameGenerated }
	moved := func(s, l int) bool { return !nameless(s, l) && mayMove(s, l) }
	otherChannel := func(s, l int) bool { return (nameless(s, l) || !stored[s].hasQueue) && mayMove(s, l) }

	m.byKey(live, byBoth, anyPair)
	m.byKey(live, bySettings, anyPair)
	wanted := m.unmatched(byName)
	m.byKey(live, byAddress, func(s, _ int) bool { return !wanted[byName(stored[s])] })
	namesakes := m.free(live, byName)
	m.byKey(retired, byBoth, func(s, l int) bool {
		return stored[s].Settings == listed[l].Settings || !nameless(s, l) && namesakes[byName(listed[l])] == nil
	})
	m.byKey(live, byAddress, anyPair)
	m.byKey(retired, bySettings, nameless)
	m.byKey(live, byName, moved)
	m.byKey(live, byURL, otherChannel)
	m.byLikeURL(func(s, l int) bool { return !m.takesOver(l) && mayMove(s, l) })
	m.byKey(retired, byBoth, anyPair)
	m.byKey(retired, bySettings, anyPair)
	m.byKey(retired, byAddress, anyPair)
	m.byKey(retired, byURL, otherChannel)
	m.byKey(retired, byName, moved)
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
