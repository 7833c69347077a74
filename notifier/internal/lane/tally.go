package lane

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/store/model"
)

// A tally is the last messages that count against a limit, oldest first. A message
// gets its place when the limit lets it through, and counts from its request once that is made.
type tally []message

// A message is one delivery, or the digests of entries that went together.
type message struct {
	at          time.Time
	first, last int64 // of its events
}

func tallyOf(h model.Health) (t tally) {
	for i, at := range h.Counted {
		m := message{at: at}
		if len(h.CountedEvents) == len(h.Counted) {
			m.first, m.last = h.CountedEvents[i][0], h.CountedEvents[i][1]
		}
		t = append(t, m)
	}
	return t
}

// stored returns the tally as a webhook's health has it.
func (t tally) stored() (s model.Tally) {
	for _, m := range t {
		s.Times = append(s.Times, m.at)
		s.Events = append(s.Events, [2]int64{m.first, m.last})
	}
	return s
}

// notAfter moves the messages out of the future, where a clock that went back has left them.
func (t tally) notAfter(now time.Time) tally {
	t = slices.Clone(t)
	for i := range t {
		t[i].at = notAfter(t[i].at.Round(0), now.Round(0))
	}
	return t
}

// with returns the tally after a further message, without what the limit need not know any more.
func (t tally) with(m message, limit timespec.Limit) tally {
	t = slices.Concat(t, tally{m})
	t = slices.DeleteFunc(t, func(old message) bool { return m.at.Sub(old.at) >= limit.Window })
	return t[max(len(t)-limit.Count, 0):]
}

// requested returns the tally after a request for an event. Its message counts from now, and still once.
func (t tally) requested(event int64, limit timespec.Limit, now time.Time) tally {
	i := slices.IndexFunc(t, func(m message) bool { return m.first <= event && event <= m.last })
	if i < 0 {
		return t.with(message{now, event, event}, limit)
	}
	return slices.Concat(t[:i], t[i+1:]).with(message{now, t[i].first, t[i].last}, limit)
}

// counts reports whether a limit counts from a delivery's next request: the first
// since it was let through, or the repeat of one that the receiver put off.
func counts(job model.Job) bool {
	putOff := job.Stage == "" && job.Attempts > 0 && job.Spent == 0
	return isEntry(job.Events[0]) && (job.Stage == model.StageFinal || putOff)
}
