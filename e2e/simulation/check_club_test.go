package simulation

import (
	"errors"
	"slices"
	"strconv"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// checkReply checks that a poll of m's feed may have saved the reply with this title, and returns that.
func (s *sim) checkReply(m *member, title string) (reply *clubReply) {
	number, err := strconv.Atoi(title)
	s.must(err)
	s.locked(func() { reply = s.club.replies[number] })

	asked := where(m.periods, func(p period) bool {
		return p.covers(reply.start) && p.page == reply.page && p.credential() == reply.credential
	})
	if len(asked) == 0 {
		s.failf("%s has read %s, and did not ask in that way; it asks for %s", m, reply, m.access())
	}
	keptURL := func(before period) bool {
		return slices.ContainsFunc(m.periods, func(p period) bool { return p.covers(reply.end) && p.url() == before.url() })
	}
	if !slices.ContainsFunc(asked, keptURL) {
		s.failf("%s has read %s, which came after its feed was given another URL", m, reply)
	}

	if reply.reader == nil {
		reply.reader = m
	}
	if reply.reader != m && reply.credential != "" {
		s.failf("%s and %s share %s, which was asked for with credentials", m, reply.reader, reply)
	}
	s.count("replies of the club that were shared", reply.reader != m)
	return reply
}

// checkClubDelivery checks that m gets each post and revision once, and none from an older document than the last.
func (s *sim) checkClubDelivery(m *member, d clubDelivery) {
	if slices.Contains(m.got, d) {
		return // It is sent again after a crash.
	}
	name := postName(d.title)
	isOld := slices.ContainsFunc(s.club.posts[:m.baseline], func(p clubPost) bool { return p.name == name })
	if isOld && !d.update {
		s.failf("%s gets %q, which was not published after it joined", m, d.title)
	}
	for _, other := range m.got {
		switch {
		case other.title == d.title, !d.update && !other.update && postName(other.title) == name:
			s.failf("%s gets %q twice", m, d.title)
		case other.event < d.event && other.version > d.version:
			s.failf("%s gets %q from version %d of the club's blog, after %q from version %d", m, d.title, d.version, other.title, other.version)
		}
	}
	m.got = append(m.got, d)
}

// checkMembers checks the reply that each member's feed was last read from.
func (s *sim) checkMembers() {
	s.settle()
	for _, m := range s.club.members {
		title := get[wire.Feed](s, &m.user, clubFeedPath).Title
		if title == "" {
			continue // The member's quota is spent, or no poll is saved yet.
		}
		reply := s.checkReply(m, title)
		if reply.version < m.shown {
			s.failf("the feed of %s has gone back from version %d to %s", m, m.shown, reply)
		}
		m.shown = reply.version
	}
}

// checkOldMemoryIsRefused records a poll that is up to date but for its memory. It goes to the store
// itself: a poller that changes the memory raises the revision too, which would hide this refusal.
func (s *sim) checkOldMemoryIsRefused(m *member, old storemodel.Memory) {
	if s.diskBroken || s.memoryOf(m).Version == old.Version {
		return
	}
	f, err := s.daemon.store.Feed(m.feedID)
	s.must(err)
	err = s.daemon.store.RecordPoll(storemodel.Poll{
		FeedID: f.ID, URL: f.URL, Status: f.Status, FromRevision: f.Status.Revision, Version: old.Version, Entries: old.Entries,
	})
	if !errors.Is(err, storemodel.ErrStale) {
		s.failf("a poll for %s that read an older memory gets the error %v", m, err)
	}
	s.count("polls of an older memory", true)
}

func (s *sim) memoryOf(m *member) storemodel.Memory {
	memory, err := s.daemon.store.Memory(m.feedID)
	s.must(err)
	return memory
}

// lacks reports whether m has still to get the last revision of a post that came after it joined.
func (c *club) lacks(m *member) bool {
	return slices.ContainsFunc(c.posts[m.baseline:], func(p clubPost) bool {
		return !slices.ContainsFunc(m.got, func(d clubDelivery) bool { return d.title == p.title() })
	})
}
