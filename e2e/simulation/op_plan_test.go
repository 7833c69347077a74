package simulation

import (
	"fmt"
	"slices"
	"time"
)

// drawPeriod returns a start that is often at one of u's arrivals, or just after it.
func (s *sim) drawPeriod(u *user) time.Time {
	ago, at := oneOf(s, 5*time.Minute, time.Hour, 7*24*time.Hour, 7*24*time.Hour), s.rand.Float64()
	arrivals, shift := s.arrivalsOf(u), oneOf(s, 0, time.Millisecond)
	if s.chance(2) || len(arrivals) == 0 {
		return time.Now().Add(-ago)
	}
	return slices.MinFunc([]time.Time{arrivals[int(at*float64(len(arrivals)))].at.Add(shift), time.Now()}, time.Time.Compare)
}

// planPeriod plans whatever has happened for one user's webhooks.
func (s *sim) planPeriod() {
	u := s.pickWebhook(oneOf(s, (*standing).listed, (*standing).isInFile)).owner
	s.planAll(u, s.drawPeriod(u))
}

func (s *sim) planAll(u *user, since time.Time) {
	s.say("%s plans each webhook since %s", u, moment(since))
	s.changingNothing(func() {
		for _, w := range s.webhooks {
			if w.owner == u && w.listed() && !w.isPager() {
				s.checkPlan(w, since)
			}
		}
	})
}

// planStretch adds a webhook, leaves all settings alone while posts come and are edited, and plans that stretch.
func (s *sim) planStretch() {
	s.needDisk()
	f := s.pickReadableFeed()
	chosen, restarts := s.drawFreshSelection(), s.chance(3)
	if s.chance(3) {
		chosen = selection{Fallback: true, Updates: chosen.Updates}
		s.refilter(f.owner, s.chance(2)) // Else the others would often leave it nothing.
	}
	s.addSecondFeed(f)
	began := time.Now()
	s.addFreshWebhook(f.owner, chosen, timing{})
	s.stir(f, "early")
	s.checkFeedOut(f.owner)
	if restarts {
		s.restart()
	}
	s.pass(oneOf(s, time.Second, 6*time.Minute))
	s.stir(f, "late")
	s.planAll(f.owner, began)
	s.checkFeedOut(f.owner)
}

// planMessages adds a webhook that gathers, sends it bursts of posts without trouble, and plans that stretch.
func (s *sim) planMessages() {
	s.needDisk()
	f := s.pickReadableFeed()
	timed := oneOf(s, timing{digest: 5 * time.Minute}, timing{limit: oneOf(s, 1, 3)}, s.drawTiming())
	s.pass(max(time.Until(s.excused), time.Second))
	began := time.Now()
	w := s.addFreshWebhook(f.owner, selection{Updates: s.chance(2)}, timed)
	for burst := range 3 {
		for i := range oneOf(s, 1, 2, 4) {
			s.post(f.address.blog, fmt.Sprint("burst", burst, "-", i, "-"))
		}
		s.poll(f)
		s.pass(oneOf(s, time.Minute, 7*time.Minute, 13*time.Minute))
	}
	s.pass(time.Until(timed.longestWait(time.Now())) + slack)
	if w.active() {
		s.say("%s plans %s", w.owner, w)
		s.checkMessages(w, s.checkPlan(w, began))
	}
}

func (s *sim) pickReadableFeed() *feed {
	return pick(s, s.feeds, func(f *feed) bool { return f.active() && f.address.host.manner.works() && f.last == succeeded })
}

// addSecondFeed has f's owner follow its blog twice, so that dedupe has copies to hold back.
func (s *sim) addSecondFeed(f *feed) {
	if len(s.feedsLike(f)) > 1 {
		return
	}
	catch[*noObject](func() {
		needRoom(notInFile(s.feeds), mostFeeds+1)
		second := s.drawFeed(f.owner)
		second.address = s.newAddress(f.owner, f.address.host, f.address.blog)
		s.add(second)
	})
	s.pass(time.Second)
}

// feedsLike returns the active feeds by which f's owner follows its blog.
func (s *sim) feedsLike(f *feed) []*feed {
	return where(s.feeds, func(other *feed) bool {
		return other.active() && other.owner == f.owner && other.address.blog == f.address.blog
	})
}

func (s *sim) drawFreshSelection() selection {
	return selection{Tagged: s.chance(8), NoAds: s.chance(3), Updates: s.chance(2), Critical: s.chance(2), Fallback: s.chance(3)}
}

// addFreshWebhook adds one that often has dedupe. If there is no room, it removes another.
func (s *sim) addFreshWebhook(owner *user, chosen selection, timed timing) *webhook {
	if catch[*noObject](func() { needRoom(notInFile(s.webhooks), mostWebhooks) }) != nil {
		s.removeWebhookAs(s.pickWebhook((*standing).editable), true)
	}
	w := s.newWebhook(owner, s.newName("hook"), oneOf(s, receiverHosts...))
	w.selection, w.dedupe, w.concurrency = chosen, !s.chance(3), oneOf(s, 1, 1, 4)
	w.setTiming(timed)
	s.registerAsDrawn(w)
	w.removed = w.id == 0
	return w
}

// stir publishes on f's blog and edits its newest posts, while the feeds like f read some of the revisions.
func (s *sim) stir(f *feed, kind string) {
	b := f.address.blog
	for round := range 3 {
		if round == 0 || s.chance(3) {
			name, ad := s.newName(fmt.Sprint(kind, round, "-")), s.chance(5)
			s.say("%s publishes %s", b, name)
			s.locked(func() { b.publish(name, ad) })
		}
		if round > 0 {
			for _, e := range b.entries[len(b.entries)-oneOf(s, 1, 2):] {
				s.revise(b, e.post)
			}
		}
		for _, reader := range s.feedsLike(f) {
			if !s.chance(3) {
				s.poll(reader)
			}
			s.pass(time.Second)
		}
	}
}
