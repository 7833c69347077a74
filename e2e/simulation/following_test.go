package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A trail is how far a post of one feed has come.
type trail struct {
	newsTo   []*webhook // those that existed when it was announced
	had      []*webhook
	hadAsNew []*webhook

	first, last *arrival // of those that are stored; first is nil if the post was never news
	replayedTo  []*webhook
	heirs       []*trail // in the feeds that have replaced this one

	inDoubt bool // it may have been in the baseline, or have been replayed, so any of this may be wrong
	mayLack bool // a revision may have given way to the next
}

// bequeath returns the trail that goes on from t in a feed that replaces its own.
func (t *trail) bequeath() *trail {
	heir := *t
	heir.had, heir.replayedTo, heir.heirs = slices.Clone(t.had), slices.Clone(t.replayedTo), nil
	heir.hadAsNew = slices.Clone(t.hadAsNew)
	t.heirs = append(t.heirs, &heir)
	return &heir
}

// A sending is how a webhook gets one revision of a post.
type sending struct {
	webhook *webhook
	update  bool
}

// passes reports whether a title passes w's filters. include does not apply to a post that w has had.
func (w *webhook) passes(f *feed, title string, had bool) bool {
	excluded := strings.Contains(title, "sponsored") && (w.NoAds || w.NoAdsOf == f)
	return !excluded && (had || !w.Critical || strings.Contains(title, "critical"))
}

// awaits reports whether an edit could be w's first match.
func (w *webhook) awaits(t *trail) bool {
	return (w.Critical || w.NoAds || w.NoAdsOf != nil) && slices.Contains(t.newsTo, w) && !slices.Contains(t.had, w)
}

// takers returns the webhooks that f's entries go past, given whether it has the tag.
func (m *model) takers(f *feed, tagged bool) []*webhook {
	return slices.DeleteFunc(slices.Clone(m.webhooks), func(w *webhook) bool {
		return !w.exists() || w.isPager() || w.owner != f.owner || w.Feed != nil && w.Feed != f || w.Tagged && !tagged
	})
}

// preempts reports whether a fallback is spared what w gets.
func (w *webhook) preempts() bool { return w.listed() && !w.Fallback }

// choose returns who gets a revision of a post.
func choose(takers []*webhook, a *arrival, t *trail) (all []sending) {
	for _, w := range takers {
		switch {
		case !w.passes(a.feed, a.title, slices.Contains(t.had, w)):
		case !a.update, w.awaits(t) && !w.passes(a.feed, a.previous.title, false):
			all = append(all, sending{w, false})
		case w.Updates && !a.unlisted:
			all = append(all, sending{w, true})
		}
	}
	if slices.ContainsFunc(t.had, (*webhook).preempts) || slices.ContainsFunc(all, func(s sending) bool { return s.webhook.preempts() }) {
		return slices.DeleteFunc(all, func(s sending) bool { return s.webhook.Fallback && !slices.Contains(t.had, s.webhook) })
	}
	return all
}

// announce notes what is owed for a revision that a poll has found.
func (m *model) announce(f *feed, e entry, update bool, state deliveryState, at time.Time) {
	t := f.trails[e.post]
	if t == nil {
		t = &trail{inDoubt: state == optional}
		f.trails[e.post] = t
	}
	takers := m.takers(f, f.polledTagged)
	wantsUpdates := func(w *webhook) bool { return w.exists() && w.owner == f.owner && w.Updates }
	a := &arrival{feed: f, trail: t, title: e.title(), at: at, update: update, inDoubt: t.inDoubt}
	a.unlisted = update && !slices.ContainsFunc(m.webhooks, wantsUpdates)
	if t.inDoubt {
		m.store(a)
		for _, w := range takers {
			m.allow(w, a, at)
		}
		return
	}

	if !update {
		t.newsTo = slices.Clone(m.webhooks)
	} else if a.unlisted && !slices.ContainsFunc(takers, func(w *webhook) bool { return w.awaits(t) }) {
		return
	}
	m.store(a)
	sendings := choose(takers, a, t)
	a.replacePrevious()
	a.had = slices.Clone(t.had)
	for _, s := range sendings {
		m.owe(s, a, state, at)
		t.note(s, a)
	}
}

// note notes that a revision of t's post is routed to a webhook.
func (t *trail) note(s sending, a *arrival) {
	t.had = append(t.had, s.webhook)
	a.had = append(a.had, s.webhook)
	if !s.update {
		t.hadAsNew = append(t.hadAsNew, s.webhook)
	}
}

// reread notes a known revision at a feed's new URL or redirect. The daemon compares it with the last one that
// it has stored. So if nobody could get the edit when it was made, it may pass for a first match now.
func (m *model) reread(f *feed, e entry, at time.Time) {
	t := f.trails[e.post]
	if t == nil || t.first == nil || t.last.title == e.title() {
		return
	}
	if slices.ContainsFunc(m.takers(f, f.polledTagged), func(w *webhook) bool { return w.awaits(t) }) {
		t.inDoubt = true
		m.announce(f, e, true, optional, at)
	}
}

// allow lets w get a revision that is in doubt, in either way.
func (m *model) allow(w *webhook, a *arrival, at time.Time) {
	m.owe(sending{w, false}, a, optional, at)
	m.owe(sending{w, true}, a, optional, at)
}

// owe notes that a revision is routed to a webhook, whose dedupe may still hold it back.
func (m *model) owe(s sending, a *arrival, state deliveryState, at time.Time) {
	w := s.webhook
	about := w.subject(a.feed.name, a.title, s.update)
	if first := w.deliveries[about]; first != nil {
		first.foundAgain(a)
		return
	}
	created := w.deliveries[w.subject(a.feed.name, a.title, false)]
	if s.update && w.dedupe && created != nil && slices.Contains(created.feeds, a.feed) {
		if !created.isSure() {
			state = optional
		} else if created.of.feed != a.feed && !a.trail.inDoubt { // A post in its baseline is no copy.
			return // The updates of a copy are held back too.
		}
	}
	d := &delivery{webhook: w, subject: about, state: state, since: at, of: a, feeds: []*feed{a.feed}, inDoubt: state == optional}
	w.deliveries[about] = d
	a.deliveries = append(a.deliveries, d)
	m.deliveries = append(m.deliveries, d)
}

// foundAgain notes a copy of d's post, or a replay of a revision that is in doubt.
func (d *delivery) foundAgain(a *arrival) {
	if !slices.Contains(d.feeds, a.feed) {
		d.feeds = append(d.feeds, a.feed)
		d.tied = d.tied || a.at.Equal(d.of.at)
	}
	if !d.isSure() {
		a.deliveries = append(a.deliveries, d)
	}
	if d.inDoubt && d.id == "" {
		d.state = optional // If it had never been queued, cancelling did not end it.
	}
}

// reviseAndPoll publishes a post and edits it a few times, and has a feed read each revision.
// Before that, and sometimes meanwhile, the webhooks of the feed's owner get other filters.
func (s *sim) reviseAndPoll() {
	f := s.pickFeed(func(o *standing) bool {
		return o.active() && slices.ContainsFunc(s.webhooks, func(w *webhook) bool { return w.owner == o.owner && w.editable() && !w.isPager() })
	})
	updates := s.chance(2) // If nobody asks for them, edits are stored for the filters alone.
	s.refilter(f.owner, updates)
	s.publishAndPoll(f, "revised")
	b := f.address.blog
	p := b.entries[len(b.entries)-1].post
	for range 4 {
		s.pass(time.Second)
		if s.chance(3) {
			s.refilter(f.owner, updates)
		}
		s.revise(b, p)
		s.poll(f)
	}
}

func (s *sim) refilter(owner *user, updates bool) {
	for _, w := range s.webhooks {
		if w.owner != owner || !w.editable() || w.isPager() {
			continue
		}
		chosen := selection{Critical: !s.chance(3), NoAds: s.chance(2), Fallback: s.chance(4), Updates: updates}
		in := chosen.input()
		in.AllFeeds = new(true)
		if s.patchWebhook(w, wire.WebhookPatch{Values: in, Given: []string{"allFeeds", "events", "include", "exclude", "fallback"}}) {
			w.selection = chosen
		}
	}
}

// checkDryRun checks that a dry run passes the entries that w would get if they were new.
func (s *sim) checkDryRun(w *webhook, f *feed, results []wire.FilterResult) {
	s.settle() // Another feed may have announced a post meanwhile.
	for _, r := range results {
		gets := slices.Contains(choose(s.takers(f, f.tagged), &arrival{feed: f, title: r.Title}, &trail{}), sending{w, false})
		if first := w.deliveries[w.subject(f.name, r.Title, false)]; w.dedupe && first != nil {
			if gets && (!first.isSure() || first.since.Equal(time.Now())) {
				continue
			}
			gets = gets && first.of.feed == f
		}
		if gets != r.Passes {
			s.failf("%s would get %q: %t, and a dry run says %t (%s)", w, r.Title, gets, r.Passes, r.Reason)
		}
	}
}
