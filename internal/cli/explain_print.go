package cli

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// listedSiteFeeds is how many of a site's feeds are named, of the hundreds that a forge may have.
const listedSiteFeeds = 10

func (a *app) printExplanations(out *printer, all wire.Explanations, q wire.ExplainQuery) {
	exact, others := all.ByExactness()
	a.printEntriesOf(out, append(exact, others...), q)
	if len(all.Feeds) == 0 {
		out.line("No recent entry of %s matches.", count(all.Searched, "feed"))
		a.printSiteFeeds(out, all.SiteFeeds)
	}
	if all.Next != "" {
		a.hint("\nThese are the first %d. For the rest, add %s", entriesIn(all.Feeds), accent("--limit 0"))
	}
	a.hintAtTheRest(q, all.Feeds...)
	for _, f := range all.Named {
		a.hint("\nIf you meant the feed %s: %s", f.Name, a.suggest("explain", f.Name))
	}
	if !all.Complete {
		a.warn("only " + count(all.Searched, "feed") + " were searched; to search another, name it before the text")
	}
}

func (a *app) printSiteFeeds(out *printer, feeds []wire.Feed) {
	poll := a.suggest("feeds poll --all")
	if len(feeds) == 1 {
		poll = a.suggest("feeds poll", feeds[0].Name)
	}
	if len(feeds) > 0 {
		out.line("\nYou follow that site by %s:", count(len(feeds), "feed"))
	}
	for _, f := range feeds[:min(len(feeds), listedSiteFeeds)] {
		printFeedState(out, f)
	}
	if len(feeds) > listedSiteFeeds {
		a.hint("For the rest, add %s", accent("--json"))
	}
	a.hint("It may be newer than the last poll: %s", poll)
}

func (a *app) printFeedExplanation(out *printer, e wire.Explanation, q wire.ExplainQuery) {
	a.printEntriesOf(out, []wire.Explanation{e}, q)
	switch {
	case e.Next != "":
		a.hint("\nThese are the first %d. For the rest, add %s", len(e.Timelines), accent("--limit 0"))
	case len(e.Timelines) == 0 && q.Search != "":
		out.line("\nNo recent entry has \"%s\" in its title, link or guid.", q.Search)
		a.hint("It may be newer than the last poll: %s", a.suggest("feeds poll", e.Feed.Name))
	case len(e.Timelines) == 0:
		out.line("\nNo entry has been classified yet.")
		a.hint("To poll the feed now: %s", a.suggest("feeds poll", e.Feed.Name))
	}
}

// hintAtTheRest tells how to see the verdicts and webhooks that were left out.
func (a *app) hintAtTheRest(q wire.ExplainQuery, feeds ...wire.Explanation) {
	isAbridged := func(h wire.Timeline) bool { return len(shownVerdicts(h, q)) < len(h.Verdicts) }
	if slices.ContainsFunc(feeds, func(e wire.Explanation) bool { return slices.ContainsFunc(e.Timelines, isAbridged) }) {
		a.hint("\nFor every verdict on an entry, add %s", accent("--limit 0"))
	}
	if slices.ContainsFunc(feeds, func(e wire.Explanation) bool { return e.LeftOut > 0 }) {
		a.hint("\nFor the webhooks that do not follow the feed, add %s", accent("--all-webhooks"))
	}
}

func (a *app) printEntriesOf(out *printer, feeds []wire.Explanation, q wire.ExplainQuery) {
	for i, e := range feeds {
		if i > 0 {
			out.line("")
		}
		printFeedState(out, e.Feed)
		a.warnAll(e.Feed.Warnings)
		if e.Followers == 0 {
			out.line("No webhook follows this feed.")
		}
		for _, h := range e.Timelines {
			printTimeline(out, h, q)
		}
	}
}

func printFeedState(out *printer, f wire.Feed) {
	out.columns(nil, strong(f.Name), state(f.Health), f.HealthDetail, when(!f.LastPolledAt.IsZero(), faint("polled "+relative(f.LastPolledAt))))
}

func shownVerdicts(h wire.Timeline, q wire.ExplainQuery) []wire.Verdict {
	if q.Limit == 0 {
		return h.Verdicts
	}
	return h.Abridged()
}

// printTimeline goes by the entry's present title, and gives a version's title and link where they change.
func printTimeline(out *printer, h wire.Timeline, q wire.ExplainQuery) {
	shown := shownVerdicts(h, q)
	before := wire.Verdict{Title: h.Latest().Title}
	out.heading(cmp.Or(before.Title, "(no title)"))
	var s sheet
	for i, v := range shown {
		if i > 0 {
			s.gap()
		}
		if v.Title != before.Title {
			s.add("Title", cmp.Or(v.Title, "(no title)"))
		}
		if v.URL != before.URL {
			s.add("Link", v.URL)
		}
		if v.URL == "" && v.ExternalID != before.ExternalID {
			s.add("ID", v.ExternalID)
		}
		s.addTime("Seen", v.At)
		s.add("Verdict", state(v.Verdict), v.Reason)
		s = append(s, fates(v.Webhooks, q.AllWebhooks)...)
		before = v
	}
	if hidden := len(h.Verdicts) - len(shown); hidden > 0 {
		s.add("Not shown", count(hidden, "verdict")+" between these")
	}
	out.sheet(s)
}

// fates gives a row to each webhook, or one to all if none got the entry for the same reason
// and nobody asked for each.
func fates(list []wire.Fate, nameEach bool) (s sheet) {
	differs := func(f wire.Fate) bool { return f.Status != wire.StatusNone || f.Reason != list[0].Reason }
	if !nameEach && len(list) > 1 && !slices.ContainsFunc(list, differs) {
		s.add("Webhooks", fateWord(list[0]), list[0].Reason)
		return s
	}
	for _, f := range list {
		s.add("→ "+f.Webhook, fateWord(f), f.Reason, faint(string(f.DeliveryID)))
	}
	return s
}

func fateWord(f wire.Fate) span {
	switch {
	case f.Forgotten:
		return faint("no longer known")
	case f.Status == wire.StatusNone:
		return faint("not sent")
	}
	return state(f.Status)
}
