package lane

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/store/model"
)

// recentMessages are those that count against a webhook's limit, oldest first.
// A message is added when the limit allows it, so that no other takes its place.
// Its time is then moved to that of its request.
type recentMessages []countedMessage

// A countedMessage is one delivery, or all the digests that were made together.
type countedMessage struct {
	at          time.Time
	first, last int64 // the numbers of its first and last event
}

func recentMessagesOf(t model.Tally) (recent recentMessages) {
	for i, at := range t.Times {
		m := countedMessage{at: at}
		if len(t.Events) == len(t.Times) {
			m.first, m.last = t.Events[i][0], t.Events[i][1]
		}
		recent = append(recent, m)
	}
	return recent
}

// stored returns the messages in the form that the store keeps.
func (r recentMessages) stored() (s model.Tally) {
	for _, m := range r {
		s.Times = append(s.Times, m.at)
		s.Events = append(s.Events, [2]int64{m.first, m.last})
	}
	return s
}

// notAfter returns a copy in which no message is later than now. One can be, if the clock went back.
func (r recentMessages) notAfter(now time.Time) recentMessages {
	r = slices.Clone(r)
	for i := range r {
		r[i].at = notAfter(r[i].at.Round(0), now.Round(0))
	}
	return r
}

// with returns a copy that has m too, and lacks the messages that no longer count.
func (r recentMessages) with(m countedMessage, limit timespec.Limit) recentMessages {
	r = slices.Concat(r, recentMessages{m})
	r = slices.DeleteFunc(r, func(old countedMessage) bool { return m.at.Sub(old.at) >= limit.Window })
	return r[max(len(r)-limit.Count, 0):]
}

// without returns a copy that lacks the message that starts with an event.
func (r recentMessages) without(event int64) recentMessages {
	return slices.DeleteFunc(slices.Clone(r), func(m countedMessage) bool { return m.first == event })
}

// withRequest returns a copy in which the message of an event has the time now.
// It adds that message if it is missing.
func (r recentMessages) withRequest(event int64, limit timespec.Limit, now time.Time) recentMessages {
	i := slices.IndexFunc(r, func(m countedMessage) bool { return m.first <= event && event <= m.last })
	if i < 0 {
		return r.with(countedMessage{now, event, event}, limit)
	}
	others := slices.Concat(r[:i], r[i+1:])
	return others.with(countedMessage{now, r[i].first, r[i].last}, limit)
}

// countsAgainstLimit reports whether a delivery's next request does. Its first
// one counts, and so does a repeat of that after the receiver asked for a pause
// or was down. An ordinary retry does not.
func countsAgainstLimit(job model.Job) bool {
	repeatsFirst := job.Stage == "" && job.Attempts > 0 && job.Spent == 0
	return isEntry(job.Events[0]) && (job.Stage == model.StageFinal || repeatsFirst)
}
