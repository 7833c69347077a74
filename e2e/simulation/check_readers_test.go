package simulation

import "slices"

// messageArrived checks a message that a server has kept. Like a homeserver or
// a mailbox, the channel keeps only the first with an id.
func (s *sim) messageArrived(c *channel, m *message) {
	if first := c.withID(m.id); first != nil {
		s.checkRepeat(c, first, m)
		first.confirmed = first.confirmed || m.confirmed
		return
	}
	if len(m.lines) == 0 {
		s.failf("%s has no entry, or is not in the reader's words", m)
	}
	if c == s.newsroom.room {
		s.checkPing(m)
		s.checkEdit(m)
	}
	c.messages = append(c.messages, m)
	for _, l := range m.lines {
		if c.count(func(other line) bool { return c.tellsTheSame(l, other) }) > 1 {
			s.failf("%s gets %+v twice", c, l)
		}
	}
}

func (s *sim) checkRepeat(c *channel, first, again *message) {
	if first.confirmed && !c.hasOvertaken(first) {
		s.failf("%s is sent again after it was accepted", first)
	}
	sameEntry := func(a, b line) bool { return a.link == b.link && a.update == b.update }
	if !slices.EqualFunc(first.lines, again.lines, sameEntry) {
		s.failf("one id names both %+v and %+v", first.lines, again.lines)
	}
}

// hasOvertaken reports whether m is an update of an entry that had an earlier
// revision left to retry. That retry repeats m, under m's id.
func (c *channel) hasOvertaken(m *message) bool {
	update := m.lines[0]
	return len(m.lines) == 1 && update.update && slices.ContainsFunc(c.unsent, func(l line) bool {
		return l.link == update.link && l.revision < update.revision
	})
}

// tellsTheSame reports whether two lines announce one entry or, with dedupe, one story.
// Updates do not count, since one that was overtaken repeats the later one.
func (c *channel) tellsTheSame(a, b line) bool {
	return !a.update && !b.update && (a.link == b.link || c.byStory && a.story == b.story)
}

func (s *sim) checkPing(m *message) {
	urgent := slices.ContainsFunc(s.newsroom.articles, func(r *article) bool {
		return r.urgent && slices.ContainsFunc(m.lines, func(l line) bool { return l.story == r.story })
	})
	if m.pings != (urgent && m.edits == "") {
		s.failf("%s pings: %t; it is urgent: %t, and edits %q", m, m.pings, urgent, m.edits)
	}
}

// checkEdit checks that an edit brings its own entry's message up to date.
func (s *sim) checkEdit(m *message) {
	if m.edits == "" {
		return
	}
	room := s.newsroom.room
	target := room.withID(m.edits)
	switch {
	case target == nil || target.edits != "":
		s.failf("%s edits %s, which is no message that the room shows", m, m.edits)
	case s.newsroom.deleted[target.id]:
		s.failf("%s edits %s, which was deleted", m, target)
	case len(target.lines) > 1 || target.lines[0].link != m.lines[0].link:
		s.failf("%s puts %+v in the place of %+v", m, m.lines, target.lines)
	}
	for _, earlier := range room.messages {
		if (earlier == target || earlier.edits == target.id) && earlier.lines[0].revision > m.lines[0].revision {
			s.failf("%s takes %s back to an older revision", m, target)
		}
	}
}

func (c *channel) withID(id string) *message {
	i := slices.IndexFunc(c.messages, func(m *message) bool { return m.id == id })
	if i < 0 {
		return nil
	}
	return c.messages[i]
}

func (c *channel) count(match func(line) bool) (n int) {
	for _, m := range c.messages {
		for _, l := range m.lines {
			if match(l) {
				n++
			}
		}
	}
	return n
}

// has reports whether an article was announced and has reached a revision, or
// dedupe has let the other agency's stand for it.
// An update that has overtaken its entry stands for it.
func (c *channel) has(r *article, revision int) bool {
	if c.count(func(l line) bool { return l.link == r.String() }) == 0 {
		return c.byStory && c.count(func(l line) bool { return l.story == r.story }) > 0
	}
	return c.count(func(l line) bool { return l.link == r.String() && l.revision == revision }) > 0
}
