package simulation

import (
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// search reads the stored entries of a user, as a list and as a feed.
func (s *sim) search() {
	f := s.pickFeed((*standing).listed)
	u, since := f.owner, s.drawPeriod(f.owner)
	type choice struct {
		query   wire.ItemQuery
		selects func(*arrival) bool
	}
	all := choice{selects: func(*arrival) bool { return true }}
	c := oneOf(s, all, all,
		choice{wire.ItemQuery{Feed: f.ref()}, func(a *arrival) bool { return a.feed == f }},
		choice{wire.ItemQuery{Tag: tag}, (*arrival).isTagged},
		choice{wire.ItemQuery{Search: "title:critical"}, func(a *arrival) bool { return strings.Contains(a.title, "critical") }},
		choice{wire.ItemQuery{Since: moment(since)}, func(a *arrival) bool { return !a.at.Before(since) }},
		choice{wire.ItemQuery{Until: moment(since)}, func(a *arrival) bool { return a.at.Before(since) }},
	)
	s.say("%s searches for %q, and takes a feed out", u, c.query.Values().Encode())
	s.changingNothing(func() {
		s.checkSearch(u, c.query, where(s.listedFor(u), c.selects))
		s.checkFeedOut(u)
	})
}
