package simulation

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	limitWindow  = 20 * time.Minute
	mostInDigest = 100
)

// A timing is a webhook's digest, limit and hours.
type timing struct {
	digest   time.Duration
	limit    int  // messages in limitWindow
	oddHours bool // of the day, in UTC
}

func (s *sim) drawTiming() timing {
	return timing{oneOf(s, 0, 0, 5*time.Minute, time.Hour), oneOf(s, 0, 1, 3), s.chance(3)}
}

func (t timing) apply(in *wire.WebhookInput) {
	if t.digest > 0 {
		in.Digest = t.digest.String()
	}
	if t.limit > 0 {
		in.Limit = fmt.Sprintf("%d/%v", t.limit, limitWindow)
	}
	for hour := 1; t.oddHours && hour < 24; hour += 2 {
		in.Hours = append(in.Hours, fmt.Sprintf("%02d:00-%02d:00 UTC", hour, hour+1))
	}
}

func (t timing) isOpen(at time.Time) bool { return !t.oddHours || at.UTC().Hour()%2 == 1 }

func (t timing) turnAfter(at time.Time) time.Time { return at.Truncate(t.digest).Add(t.digest) }

// longestWait returns the latest time for sending an entry that was ready at the given one.
func (t timing) longestWait(from time.Time) time.Time {
	if t.digest > 0 {
		from = t.turnAfter(from)
	}
	if t.limit > 0 {
		from = from.Add(limitWindow)
	}
	if !t.isOpen(from) {
		from = from.Truncate(time.Hour).Add(time.Hour)
	}
	return from
}

func (w *webhook) setTiming(t timing) {
	w.timing, w.timedAt, w.counted = t, time.Now(), nil
	w.mayGather = w.mayGather || t != timing{}
}

func (s *sim) changeTiming() { s.patchTiming(s.pickWebhook((*standing).editable), s.drawTiming()) }

func (s *sim) patchTiming(w *webhook, t timing) {
	var in wire.WebhookInput
	t.apply(&in)
	if s.patchWebhook(w, wire.WebhookPatch{Values: in, Given: []string{"digest", "limit", "hours"}}) {
		w.setTiming(t)
	}
}

// crowdLane lets the limit's window pass while the daemon is down. After the restart, a slow
// retry is sent before the entry that has waited, and then another entry follows.
func (s *sim) crowdLane() {
	w := pick(s, s.webhooks, func(w *webhook) bool { return w.editable() && w.active() && w.concurrency == 1 && w.attempts != 1 })
	f := pick(s, s.feeds, func(f *feed) bool { return f.active() && w.follows(f) })
	s.patchTiming(w, timing{limit: 1})
	s.setReceiver(w, manner{status: http.StatusInternalServerError})
	s.publishAndPoll(f, "retried")
	s.publishAndPoll(f, "overtaken")
	s.pass(time.Second)
	s.setReceiver(w, manner{delay: slow})
	s.restartAfter(limitWindow)
	s.pass(3 * slow)
	s.publishAndPoll(f, "last")
}

// yaml returns the timing as keys of a flow mapping.
func (t timing) yaml() string {
	var in wire.WebhookInput
	t.apply(&in)
	return fmt.Sprintf("digest: %s, limit: %s, hours: %s", cmp.Or(in.Digest, "off"), cmp.Or(in.Limit, "off"), asJSON(append([]string{}, in.Hours...)))
}
