package simulation

import (
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A mention is how a plan, a replay or a search names a revision.
type mention struct {
	title  string
	update bool
}

func (m mention) String() string { return fmt.Sprintf("%s (update: %t)", m.title, m.update) }

func mentionsIn(entries []wire.EntryMention) (all []mention) {
	for _, e := range entries {
		all = append(all, mention{e.Title, e.Type == "item.updated"})
	}
	return all
}

func mentionsOf(deliveries []*delivery) (all []mention) {
	for _, d := range deliveries {
		all = append(all, mention{d.of.title, d.update})
	}
	return all
}

// differences compares two lists in any order, apart from the posts that are open. It returns "" if there are none.
func differences(got, want []mention, open map[string]bool) string {
	isSettled := func(m mention) bool { return !open[postName(m.title)] }
	surplus := where(got, isSettled)
	var missing []mention
	for _, m := range where(want, isSettled) {
		if i := slices.Index(surplus, m); i >= 0 {
			surplus = slices.Delete(surplus, i, i+1)
		} else {
			missing = append(missing, m)
		}
	}
	if len(surplus)+len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("it lacks %q, and has %q too", missing, surplus)
}

// countKinds counts a comparison of some deliveries, and again for each hard case among them.
func (s *sim) countKinds(what string, deliveries []*delivery) {
	has := func(suits func(*delivery) bool) bool { return slices.ContainsFunc(deliveries, suits) }
	s.count(what, len(deliveries) > 0)
	s.count(what+", with an update", has(func(d *delivery) bool { return d.update }))
	s.count(what+", with a first match at an edit", has(func(d *delivery) bool { return d.of.update && !d.update }))
	s.count(what+", with a copy held back", has(func(d *delivery) bool { return len(d.feeds) > 1 }))
	s.count(what+", for a fallback", has(func(d *delivery) bool { return d.webhook.Fallback }))
}
