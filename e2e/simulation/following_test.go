package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A trail is how far a post of one feed has come.
type trail struct {
	newsTo []*webhook // those that existed when it was announced
	had    []*webhook
	title  string // of its last revision that some webhook could get

	inDoubt bool // it may have been in the baseline, and so may any of this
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

// choose returns who gets a revision of a post.
func choose(takers []*webhook, f *feed, title string, update bool, t *trail) (all []sending) {
	for _, w := range takers {
		switch {
		case !w.passes(f, title, slices.Contains(t.had, w)):
		case !update, w.awaits(t) && !w.passes(f, t.title, false):
			all = append(all, sending{w, false})
		case w.Updates:
			all = append(all, sending{w, true})
		}
	}
	counts := func(w *webhook) bool { return w.listed() && !w.Fallback }
	if slices.ContainsFunc(t.had, counts) || slices.ContainsFunc(all, func(s sending) bool { return counts(s.webhook) }) {
		return slices.DeleteFunc(all, func(s sending) bool { return s.webhook.Fallback && !slices.Contains(t.had, s.webhook) })
	}
	return all
}

// announce notes what is owed for a revision that a poll has found.
func (m *model) announce(f *feed, e entry, update bool, state deliveryState, at time.Time) {
	if f.trails == nil {
		f.trails = map[*post]*trail{}
	}
	t := f.trails[e.post]
	if t == nil {
		t = &trail{inDoubt: state == optional}
		f.trails[e.post] = t
	}
	takers := m.takers(f, f.polledTagged)
	if t.inDoubt {
		for _, w := range takers {
			m.owe(sending{w, false}, f, e, optional, at)
			m.owe(sending{w, true}, f, e, optional, at)
		}
		return
	}

	wantsUpdates := func(w *webhook) bool { return w.exists() && w.owner == f.owner && w.Updates }
	if !update {
		t.newsTo = slices.Clone(m.webhooks)
	} else if !slices.ContainsFunc(m.webhooks, wantsUpdates) && !slices.ContainsFunc(takers, func(w *webhook) bool { return w.awaits(t) }) {
		return
	}
	for _, s := range choose(takers, f, e.title(), update, t) {
		m.owe(s, f, e, state, at)
		t.had = append(t.had, s.webhook)
	}
	t.title = e.title()
}

func (m *model) owe(s sending, f *feed, e entry, state deliveryState, at time.Time) {
	w := s.webhook
	about := w.subject(f.name, e.title(), s.update)
	if first := w.deliveries[about]; first != nil {
		if !slices.Contains(first.feeds, f) {
			first.feeds = append(first.feeds, f)
		}
		return
	}
	d := &delivery{webhook: w, subject: about, state: state, since: at, feeds: []*feed{f}}
	created := w.deliveries[w.subject(f.name, e.title(), false)]
	if s.update && created != nil && len(created.feeds) > 1 && slices.Contains(created.feeds, f) {
		d.state = optional // Dedupe holds it back if f was not the one to announce the post.
	}
	w.deliveries[about] = d
	m.deliveries = append(m.deliveries, d)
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
	for _, r := range results {
		if gets := slices.Contains(choose(s.takers(f, f.tagged), f, r.Title, false, &trail{}), sending{w, false}); gets != r.Passes {
			s.failf("%s would get %q: %t, and a dry run says %t (%s)", w, r.Title, gets, r.Passes, r.Reason)
		}
	}
}
