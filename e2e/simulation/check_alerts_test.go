package simulation

import "time"

// alerts counts the spells of trouble of a feed or webhook.
type alerts struct {
	allowed, owed int // spells that may have raised an alert, and that must have
	got           int

	spellAllowed, spellOwed bool // the present spell is among those counted
}

func (a *alerts) allow() {
	if !a.spellAllowed {
		a.spellAllowed = true
		a.allowed++
	}
}

func (a *alerts) owe() {
	a.allow()
	if !a.spellOwed {
		a.spellOwed = true
		a.owed++
	}
}

func (a *alerts) endSpell() { a.spellAllowed, a.spellOwed = false, false }

// noteSilence follows each poll that works.
func (f *feed) noteSilence(at time.Time) {
	switch {
	case f.expectEvery > 0 && at.Sub(f.lastNews) >= f.expectEvery:
		f.silences.owe()
	case f.silences.spellOwed:
		f.silences.endSpell()
		f.recoveries.owe()
		f.recoveries.endSpell()
	}
}

// alertArrived counts an alert that u's pager got.
func (s *sim) alertArrived(u *user, p payload) {
	for _, f := range s.feeds {
		if f.owner == u && f.name == p.Data.Feed.Name {
			switch p.Type {
			case "feed.failing":
				f.alerts.got++
				return
			case "feed.silent":
				f.silences.got++
				return
			case "feed.recovered":
				f.recoveries.got++
				return
			}
		}
	}
	for _, w := range s.webhooks {
		if w.owner == u && w.name == p.Data.Webhook.Name && p.Type == "webhook.failing" {
			w.alerts.got++
			return
		}
	}
	s.failf("the pager of %s gets %v", u, p)
}

// checkAlerts checks that each spell of trouble has raised one alert.
func (s *sim) checkAlerts(o *standing, kind string, a alerts) {
	if a.got > a.allowed {
		s.failf("%d alerts say that %s is %s, and there is cause for %d", a.got, o, kind, a.allowed)
	}
	pager := o.owner.pager
	quiet := time.Since(latest(s.excused, o.excused, pager.excused)) > slack
	if a.got < a.owed && quiet && pager.active() && !s.diskBroken {
		s.failf("only %d alerts say that %s is %s, of %d that are owed", a.got, o, kind, a.owed)
	}
}
