package lane

import (
	"slices"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxSkippedUpdates bounds the search for the message to edit, past updates that the webhook did not get.
const maxSkippedUpdates = 50

// messageOf returns what a request has to say.
func (env *Env) messageOf(r request) format.Message {
	w := r.target.Webhook
	m := format.Message{Events: r.job.Events, Digest: r.job.Digest, Restored: r.job.Restored}
	if r.mayEdit() {
		update, posted := laterPosted(env.Store, w.ID, r.job.Events[0])
		if posted == "" {
			posted = env.toEdit(w, update)
		}
		m.Events = []model.Event{update}
		m.Earlier = posted
	}
	m.Mentions = env.Mentions(w, m.Events)
	return m
}

// mayEdit reports whether the request is to change the entry's message, if it has
// one: it is an update, or a new entry whose updates may have overtaken it.
func (r request) mayEdit() bool {
	if !r.target.Webhook.EditUpdates || r.job.Digest || !isEntry(r.job.Events[0]) {
		return false
	}
	isRetry := r.job.Attempts > 0 || r.job.Stage == model.StageRetried
	return r.job.Events[0].Previous != 0 || isRetry
}

// toEdit returns the message that an update is to change, or "" if it is to be
// posted anew. An edit pings nobody, so one that is first to mention someone is posted.
func (env *Env) toEdit(w model.Webhook, update model.Event) string {
	shown, posted := lastPosted(env.Store, w.ID, update.Previous)
	if posted == "" || len(w.Mentions) == 0 {
		return posted
	}
	before, _ := env.Store.Event(shown)
	pinged := env.Mentions(w, []model.Event{before})
	for _, who := range env.Mentions(w, []model.Event{update}) {
		if !slices.Contains(pinged, who) {
			return ""
		}
	}
	return posted
}

// laterPosted returns the newest update of the same entry that has overtaken
// this event, and the message that shows it. A retry repeats that update, since
// its own text would undo it. If there is none, it returns update and "".
func laterPosted(s Store, webhookID int64, update model.Event) (newest model.Event, posted string) {
	verdicts, _ := s.Verdicts(update.FeedID)
	var later []int64
	for _, v := range verdicts {
		if v.Kind == model.VerdictUpdated && v.Event > update.Number {
			later = append(later, v.Event)
		}
	}
	slices.Sort(later)

	newest = update
	last := update.Number
	for _, number := range later {
		e, err := s.Event(number)
		if err != nil || e.Previous != last {
			continue
		}
		last = number
		if message := postedBy(s, webhookID, number); message != "" {
			newest, posted = e, message
		}
	}
	return newest, posted
}

// lastPosted returns the last of an entry's events that a webhook has shown, going
// back from one of them, and its message. If that cannot be read the message is "".
func lastPosted(s Store, webhookID, event int64) (shown int64, posted string) {
	for range maxSkippedUpdates {
		if event == 0 {
			break
		}
		if posted := postedBy(s, webhookID, event); posted != "" {
			return event, posted
		}
		skipped, _ := s.Event(event)
		event = skipped.Previous
	}
	return 0, ""
}

// postedBy returns the message that the delivery of an event last made or edited, or "".
func postedBy(s Store, webhookID, event int64) string {
	_, attempts, _ := s.Delivery(model.DeliveryID{Webhook: webhookID, Event: event})
	for _, a := range slices.Backward(attempts) {
		if a.Posted != "" {
			return a.Posted
		}
	}
	return ""
}
