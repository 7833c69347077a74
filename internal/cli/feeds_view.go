package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) printAddedFeed(out *printer, f wire.AddedFeed) {
	out.line("Added feed %s.", strong(f.Name))
	var s sheet
	s.add("Title", f.Title)
	s.add("URL", f.URL, when(f.Discovered, faint("found from the page you gave")))
	s.addEach("Select", wire.PartLines(&f.Select))
	if f.Health == wire.HealthOK {
		s.add("Baseline", count(f.Baseline, "entry"), faint("remembered, not announced"))
	}
	if f.Unfollowed {
		s.add("Stored", count(f.Announced, "entry"), faint("sent to no webhook"))
	} else if f.Announced > 0 {
		s.add("Announced", count(f.Announced, "entry"))
	}
	s.add("Tags", strings.Join(f.Tags, ", "))
	s.add("Schedule", f.Schedule)
	s.add("Error", bad(string(f.LastError)))
	out.sheet(s)
	a.warnAll(f.Warnings)
}

func (a *app) printFeeds(out *printer, feeds []wire.Feed) {
	t := newTable("NAME", "HEALTH", "LAST POLL", "NEXT POLL", "LAST NEW", "TAGS", "TITLE OR ERROR")
	for _, f := range feeds {
		about := plain(cmp.Or(f.Title, f.URL))
		if f.LastError != "" {
			about = bad(fmt.Sprintf("since %s: %s", relative(f.FailingSince), f.LastError))
		}
		t.add(f.Name, state(f.Health), relative(f.LastPolledAt), due(f.NextPollAt), relative(f.LastNewAt),
			cuttable(strings.Join(f.Tags, ",")), cuttable(about))
	}
	out.table(t)
	for _, f := range feeds {
		for _, warning := range f.Warnings {
			a.warn(f.Name + ": " + warning)
		}
	}
	a.sayIfIdle("nothing is polled")
}

func (a *app) printFeed(out *printer, f wire.Feed) {
	out.line("%s  %s", strong(f.Name), faint(origin("feed", f.ID, f.FromFile)))
	var s sheet
	s.add("Title", f.Title)
	s.add("Site", f.SiteURL)
	s = append(s, feedSettings(f)...)
	s.addTime("Added", f.CreatedAt)
	s.gap()
	s.add("Health", state(f.Health), f.HealthDetail)
	s.addTime("Failing since", f.FailingSince)
	s.addTime("Last poll", f.LastPolledAt)
	s.add("Next poll", exact(f.NextPollAt), faint(due(f.NextPollAt)))
	s.add("Slowed", f.SlowedBy)
	s.add("Last new entry", cmp.Or(exact(f.LastNewAt), "none yet"), faint(relative(f.LastNewAt)))
	s.add("Last gap", exact(f.GapAt), when(!f.GapAt.IsZero() && !f.Gap, faint("dismissed")))
	s.add("Push", when(f.Push != wire.PushOff, f.Push), f.PushDetail)
	s.addTime("Last push", f.LastPushAt)
	out.sheet(s)
	a.warnAll(f.Warnings)
	if f.Gap {
		a.hint("To dismiss the gap: %s", a.suggest("feeds dismiss", f.Name))
	}
}

func feedSettings(f wire.Feed) (s sheet) {
	for _, row := range wire.FeedSettings {
		switch row.Key {
		case "url":
			s.add(row.Show, f.URL, when(f.AllowPrivate, faint("may be private")))
			s.add("Moved to", f.MovedTo)
		case "schedule":
			s.add(row.Show, cmp.Or(f.Schedule, "default"))
		case "backfill":
			s.add(row.Show, when(f.Backfill > 0, count(f.Backfill, "entry")))
		case "full_text":
			s.add(row.Show, when(f.FullText, "full text, from each new entry's page"))
		default:
			s.addEach(row.Show, when(row.Show != "", row.Lines(&f.FeedInput)))
		}
	}
	return s
}

// origin says what an object is and who may change it.
func origin(kind string, id int64, fromFile bool) string {
	return fmt.Sprint(kind, " ", id, when(fromFile, ", from the configuration file"))
}
