package simulation

import (
	"maps"
	"time"

	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// This file plays and models what a feed's first successful poll announces, apart from its backfill.

// An addition is how a feed was added.
type addition struct {
	since       storemodel.Moment // its announce_since
	from, until time.Time         // it was added between these
}

// drawAddition is for a feed that is about to be added.
func (s *sim) drawAddition() addition {
	now := time.Now()
	ago := oneOf(s, 97*time.Second, 23*time.Minute, 36*time.Hour)
	since := oneOf(s, storemodel.Moment{}, storemodel.Moment{}, storemodel.Moment{Before: ago}, storemodel.Moment{At: now.Add(-ago)})
	return addition{since: since, from: now, until: now}
}

func (s *sim) post(b *blog, kind string) {
	name := s.newName(kind)
	s.say("%s publishes %s", b, name)
	s.locked(func() { b.publish(name, false) })
	s.pass(2 * fetchTimeSlack)
}

// importWhileSilent imports a feed between two posts, while its host does not answer.
func (s *sim) importWhileSilent() {
	needRoom(notInFile(s.feeds), mostFeeds+1) // It removes its feed again.
	f := s.drawFeed(pick(s, s.webhooks, func(w *webhook) bool { return w.exists() && !w.isPager() && w.Feed == nil && !w.Tagged }).owner)
	h, before := f.address.host, f.address.host.manner
	s.post(f.address.blog, "before")
	s.say("%s does not answer for a while", h)
	s.locked(func() { h.manner = manner{delay: forever} })
	f.added, f.excused = s.drawAddition(), time.Now()
	s.importAs(f)
	s.pass(2 * datePrecision)
	s.post(f.address.blog, "after")
	s.pass(pollTimeout)
	s.locked(func() { h.manner = before })
	if f.id != 0 {
		s.poll(f)
		s.remove(f)
	}
}

// postAndMove gives a feed of the file a new name and URL, before it has read its last post.
// Sometimes the file is then reverted.
func (s *sim) postAndMove() {
	needRoomInFile(s.feeds, true)
	f := s.pickFeed((*standing).isInFile)
	to := s.drawNextAddress(f)
	s.post(f.address.blog, "unread")
	s.reloadAfter(func() { s.replaceFeed(f, to, s.newName("renamed"), s.drawAddition()) }, "")
	if f.retired && s.chance(2) {
		s.postAndRevert(f, to.feed)
	}
}

// fetchTimeSlack is how close to its poll a date may pass for the time of the fetch.
const fetchTimeSlack = 6 * time.Second

// mayBeFetchTime reports whether all entries are dated at their poll, give or take a second.
func mayBeFetchTime(entries []entry, at time.Time) bool {
	oldest, newest := entries[0].date, entries[len(entries)-1].date
	return newest.Sub(oldest) <= datePrecision && newest.After(at.Add(-fetchTimeSlack))
}

// stateAtFirstRead announces what is dated after the feed's announce_since, or after it was added.
func (f *feed) stateAtFirstRead(e entry, entries []entry, at time.Time) deliveryState {
	earliest, last := f.added.since.At, f.added.since.At
	if earliest.IsZero() {
		earliest, last = f.added.from.Add(-f.added.since.Before), f.added.until.Add(-f.added.since.Before)
	}
	earliest = earliest.Add(-datePrecision)
	if day := e.date.Truncate(24 * time.Hour); day.Equal(e.date) { // A midnight may stand for its whole day.
		earliest = earliest.Truncate(24 * time.Hour)
	}
	switch {
	case e.date.Before(earliest):
		return ended
	case e.date.After(last) && !e.date.After(at) && !mayBeFetchTime(entries, at):
		return untried
	}
	return optional
}

// inherit makes a feed go on from one that it replaced, if its first entries include one of that one's,
// and not more that it should have seen. If they have less than that in common, it returns that feed.
func (f *feed) inherit(from *address, entries []entry) (namesake *feed) {
	var best *feed
	mostKnown := 0
	for _, old := range f.replaced(func(old *feed) bool { return old.readFrom == nil || old.justReturned }) {
		known, lacked := old.countKnown(entries)
		isAlike := known > 0 || old.readFrom != nil && old.readFrom.blog == from.blog
		if known > mostKnown && known >= lacked {
			best, mostKnown = old, known
		} else if isAlike && (namesake == nil || old.readAt.Before(namesake.readAt)) {
			namesake = old
		}
	}
	if best == nil {
		return namesake
	}
	f.seen, f.revisions = maps.Clone(best.seen), maps.Clone(best.revisions)
	f.readFrom, f.readAt, f.lastNews = best.readFrom, best.readAt, best.lastNews
	for p, t := range best.trails { // Its entries are followed into the new feed.
		f.trails[p] = t.bequeath()
	}
	return nil
}

// countKnown counts the entries that f has seen, and the later ones that it should have.
func (f *feed) countKnown(entries []entry) (known, lacked int) {
	for _, e := range entries {
		if f.seen[e.post] > 0 {
			known++
		} else if known > 0 && !e.date.IsZero() && e.date.Before(f.readAt) {
			lacked++
		}
	}
	return known, lacked
}
