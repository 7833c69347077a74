package simulation

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// These edits of the file change names and URLs. An object keeps all that it has
// under the same URL; under the same name, if the file gives one; and otherwise on
// the same host, a webhook only with the same settings. Else it is retired, and another is added,
// which goes on from a retired feed's last poll if it turns out to list the same blog.

func (s *sim) setGivenName(o *standing, name string) {
	o.given = name
	s.say("the file names %s %q", o, name)
}

// rename also gives a name to a nameless object, and takes one away.
func (s *sim) rename() {
	s.setGivenName(pick(s, s.objects(), (*standing).isInFile), s.drawGivenName(s.newName("renamed")))
}

func (s *sim) swapNames() {
	var a, b *standing
	if s.chance(3) {
		a, b = pickTwoInFile(s, s.feeds)
	} else {
		a, b = pickTwoInFile(s, s.webhooks)
	}
	nameOfA := a.given
	s.setGivenName(a, b.given)
	s.setGivenName(b, nameOfA)
}

func pickTwoInFile[T interface{ common() *standing }](s *sim, objects []T) (a, b *standing) {
	var all []*standing
	for _, object := range objects {
		all = append(all, object.common())
	}
	a = pick(s, all, (*standing).isInFile)
	return a, pick(s, all, func(o *standing) bool { return o.isInFile() && o != a })
}

// reuseName renames a webhook, and gives its name to a new one.
func (s *sim) reuseName() {
	needRoomInFile(s.webhooks, true)
	w := s.pickWebhook(func(o *standing) bool { return o.isInFile() && o.given != "" })
	name := w.given
	s.needNameThatRestoresNothing(name)
	s.setGivenName(&w.standing, s.newName("renamed"))
	s.listNewWebhook(oneOf(s, receiverHosts...), name, s.drawListedSelection())
}

// needNameThatRestoresNothing ends the step if a new webhook with this name would restore a
// retired one. Only one that has no queue may return under another URL.
func (s *sim) needNameThatRestoresNothing(name string) {
	for _, shown := range s.showFile().webhooks {
		if shown.retired && shown.name == name && shown.queued == 0 {
			panic(&noObject{})
		}
	}
}

// replaceWebhook puts an unrelated webhook in the place of a nameless one, on its host.
func (s *sim) replaceWebhook() {
	needRoomInFile(s.webhooks, true)
	w := s.pickWebhook(func(o *standing) bool { return o.isInFile() && o.given == "" })
	s.setRetired(&w.standing, true)
	s.listNewWebhook(w.endpoint.host, "", s.changeOne(w.selection))
}

func (s *sim) changeOne(c selection) selection {
	changed := oneOf(s, &c.Tagged, &c.NoAds, &c.Updates, &c.Critical, &c.Fallback)
	*changed = !*changed
	return c
}

func (s *sim) listFeedElsewhere() {
	f := s.pickFeed((*standing).isInFile)
	to, schedule := s.drawNextAddress(f), oneOf(s, f.schedule, f.schedule, s.drawSchedule(f.owner))
	if s.chance(2) {
		to = s.newAddress(f.owner, f.address.host, to.blog)
	}
	added, given := s.drawAddition(), oneOf(s, f.given, f.given, s.newName("renamed"))
	if given == f.given && (given != "" || to.host == f.address.host) {
		f.moved(to, time.Now())
		f.schedule = schedule
		s.say("the file changes %s to %s", f, f.yaml())
		return
	}
	s.replaceFeed(f, to, given, added)
}

// replaceFeed retires f, and lists a feed like it at another address.
func (s *sim) replaceFeed(f *feed, to *address, given string, added addition) {
	needRoomInFile(s.feeds, true)
	next := &feed{address: to, schedule: f.schedule, tagged: f.tagged, usesVariable: f.usesVariable, hasKey: f.hasKey, seen: map[*post]int{}}
	next.standing = standing{name: s.newName("feed"), given: given, owner: f.owner, inFile: true, excused: time.Now()}
	next.added, next.replaces, f.retired = added, []*feed{f}, true
	s.follow(next)
	s.say("the file replaces %s by %s: %s", f, next, next.yaml())
}

// isNarrower compares two selections of the file. It ends the step if the one only loses
// feeds that the file does not list, which may count either way.
func (s *sim) isNarrower(next, present selection) bool {
	losesFeeds := next.Tagged && !present.Tagged
	if losesFeeds && !slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.isInFile() && !f.tagged }) {
		panic(&noObject{})
	}
	filtersMore := next.NoAds && !present.NoAds || next.Critical && !present.Critical || next.Fallback && !present.Fallback
	return losesFeeds || filtersMore || present.Updates && !next.Updates
}

// listWebhookElsewhere gives a webhook another URL, and sometimes another selection too.
// Its queue stays behind if that is a narrower one.
func (s *sim) listWebhookElsewhere() {
	w := s.pickWebhook((*standing).isInFile)
	host, chosen := oneOf(s, w.endpoint.host, oneOf(s, receiverHosts...)), w.selection
	if s.chance(3) {
		chosen = s.changeOne(chosen)
	}
	same := w.given != "" || host == w.endpoint.host && chosen == w.selection
	if same && queued(get[wire.Webhook](s, w.owner, w.path())) > 0 {
		same = !s.isNarrower(chosen, w.selection)
	}
	if same {
		w.moved(s.newEndpoint(w, s.newName("moved"), host))
		w.selection = chosen
		s.say("the file changes %s to %s", w, w.yaml())
		return
	}
	needRoomInFile(s.webhooks, true)
	s.needNameThatRestoresNothing(w.given)
	next := s.newWebhook(w.owner, s.newName("hook"), host)
	next.inFile, next.given, next.secret, next.selection = true, w.given, w.secret, chosen
	next.setTiming(w.timing)
	w.retired = true
	s.webhooks = append(s.webhooks, next)
	s.say("the file replaces %s by %s: %s", w, next, next.yaml())
}
