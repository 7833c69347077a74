package lane

import (
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// forecastPage is how many waiting entries a forecast holds before it counts their full digests.
const forecastPage = 200

// A Forecast counts the messages that a lane would make of entries, if its receiver
// took each at once. It keeps at most a page of them.
type Forecast struct {
	timetable
	webhook model.Webhook
	format  *format.Format
	recent  recentMessages

	waiting []model.Event
	size    int       // of waiting
	due     time.Time // of waiting

	batches  map[model.EventType]batch // the open ones of the last poll
	lastPoll int64

	messages int
}

type batch struct{ entries, size int }

// NewForecast returns a forecast for a webhook that has sent nothing yet.
func NewForecast(w model.Webhook) *Forecast {
	t, _ := timetableOf(w)
	return &Forecast{timetable: t, webhook: w, format: format.Of(w), batches: map[model.EventType]batch{}}
}

// Add queues an event when it was created. Give it the events in order, as the webhook gets them.
func (f *Forecast) Add(e *model.Event) {
	if f.format.Batch <= 1 && !f.isSet() {
		f.messages++
		return
	}
	now, size := e.CreatedAt, format.Size([]model.Event{*e})
	for len(f.waiting) > 0 && !f.due.After(now) {
		f.sendWaiting()
	}
	if f.joinsBatch(e, size) && len(f.waiting) == 0 {
		return
	}
	if len(f.waiting) == 0 {
		f.due = f.earliest(now, f.recent, now)
	}
	if !f.due.After(now) {
		f.messages++
		f.recent = f.recent.with(countedMessage{at: now}, f.limit)
		return
	}
	f.waiting = append(f.waiting, *e)
	f.size += size
	if len(f.waiting) >= forecastPage || f.size > 2*format.MaxSize {
		f.countFullDigests()
	}
}

// joinsBatch reports whether e goes in one delivery with an earlier event of its poll.
func (f *Forecast) joinsBatch(e *model.Event, size int) bool {
	if e.Poll != f.lastPoll {
		clear(f.batches)
		f.lastPoll = e.Poll
	}
	b := f.batches[e.Type]
	joins := b.entries > 0 && b.entries < f.format.Batch && b.size+size <= format.MaxSize
	if !joins {
		b = batch{}
	}
	f.batches[e.Type] = batch{b.entries + 1, b.size + size}
	return joins
}

func (f *Forecast) countFullDigests() {
	if f.strict {
		f.sendWaiting()
		return
	}
	digests := f.format.Split(f.webhook, f.waiting)
	f.messages += len(digests) - 1
	f.waiting = append(f.waiting[:0], digests[len(digests)-1]...)
	f.size = format.Size(f.waiting)
}

// sendWaiting sends what counts as one message against the limit.
func (f *Forecast) sendWaiting() {
	sent := f.waiting
	if f.strict {
		sent = sent[:f.format.Fitting(f.webhook, sent)]
	}
	f.messages += len(f.format.Split(f.webhook, sent))
	f.recent = f.recent.with(countedMessage{at: f.due}, f.limit)
	f.waiting = f.waiting[len(sent):]
	f.size -= format.Size(sent)
	if len(f.waiting) > 0 {
		f.due = f.earliest(f.waiting[0].CreatedAt, f.recent, f.due)
	}
}

// Messages returns how many messages the entries make, those that still wait included.
func (f *Forecast) Messages() int {
	for len(f.waiting) > 0 {
		f.sendWaiting()
	}
	return f.messages
}
