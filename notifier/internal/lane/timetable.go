package lane

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A timetable is a webhook's digest, limit and hours. The zero value lets everything go at once.
type timetable struct {
	digest *timespec.Schedule // nil without one
	limit  timespec.Limit
	hours  timespec.Hours
	strict bool // it has a limit, and the format has [format.Format.StrictLimit]
}

// Check returns what is wrong with a webhook's digest, limit and hours.
func Check(w model.Webhook) []format.Problem {
	_, problems := timetableOf(w)
	return problems
}

// timetableOf leaves out a setting that it cannot parse: entries are then sent too early, but none is lost.
func timetableOf(w model.Webhook) (t timetable, problems []format.Problem) {
	var err error
	note := func(field string) {
		if err != nil {
			problems = append(problems, format.Problem{Field: field, Message: err.Error()})
		}
	}
	if w.Digest != "" {
		t.digest, err = timespec.ParseSchedule(w.Digest)
		note("digest")
	}
	if w.Limit != "" {
		t.limit, err = timespec.ParseLimit(w.Limit)
		t.strict = err == nil && format.Of(w).StrictLimit
		note("limit")
	}
	t.hours, err = timespec.ParseHours(w.Hours)
	note("hours")
	return t, problems
}

func (t timetable) isSet() bool { return t.digest != nil || t.limit.Count > 0 || len(t.hours) > 0 }

// A Wait says until when a webhook's timetable keeps entries back, and why.
type Wait struct {
	Until    time.Time
	Settings []string       // those of "digest", "limit" and "hours" that make Until later, in that order
	Zone     *time.Location // by whose clock the last of them ends; nil for the limit, which has none
}

// WaitOf explains a delivery that is Waiting. It names no settings if the wait is over or
// has another cause, as when the receiver is down or the settings have just been edited.
func WaitOf(w model.WebhookInfo, d model.Delivery, now time.Time) Wait {
	t, _ := timetableOf(w.Webhook)
	recent := recentMessagesOf(w.Health.Tally).notAfter(now)
	if d.Stage != model.StageJoinable {
		return t.finalWait(d, recent, now)
	}
	return t.wait(d.QueuedAt, recent, now)
}

// finalWait is the wait of a delivery that can no longer be joined: for the hours, and for a strict limit.
func (t timetable) finalWait(d model.Delivery, recent recentMessages, now time.Time) Wait {
	if !t.strict {
		return timetable{hours: t.hours}.wait(d.QueuedAt, nil, now)
	}
	return timetable{limit: t.limit, hours: t.hours}.wait(d.QueuedAt, recent.without(d.ID.Event), now)
}

// earliest returns when entries may be sent, given when the oldest of them was
// queued. That is now if they need not wait.
func (t timetable) earliest(queued time.Time, recent recentMessages, now time.Time) time.Time {
	return t.wait(queued, recent, now).Until
}

func (t timetable) wait(queued time.Time, recent recentMessages, now time.Time) Wait {
	w := Wait{Until: now}
	extend := func(setting string, until time.Time, zone *time.Location) {
		if until.After(w.Until) {
			w = Wait{until, append(w.Settings, setting), zone}
		}
	}
	if t.digest != nil {
		extend("digest", t.digest.Next(notAfter(queued, now)), t.digest.Zone())
	}
	extend("limit", t.limit.From(w.Until, recent.stored().Times), nil)
	opens := t.hours.From(w.Until)
	extend("hours", opens, t.hours.ZoneAt(opens))
	return w
}

// joinsOthers reports whether a due delivery is joined with all later ones. It
// is if the webhook has a digest, or if the delivery had to wait.
func (t timetable) joinsOthers(d model.Delivery) bool {
	return t.digest != nil || d.Waiting || !t.hours.Contain(d.QueuedAt)
}

// notAfter returns t, or now if t is later, as it can be when the clock went back.
func notAfter(t, now time.Time) time.Time {
	if t.After(now) {
		return now
	}
	return t
}
