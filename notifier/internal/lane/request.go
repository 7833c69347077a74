package lane

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// A request is a delivery that is to be attempted.
type request struct {
	target *send.Target
	job    model.Job
	probe  bool
	memory *turns.Claim

	crashDoubt format.Doubt // see [gathering.crashDoubt]
}

// start makes a request on a goroutine of its own, which reports to l.ended.
func (l *lane) start(ctx context.Context, r request) {
	l.markBusy(r.job.ID.Event)
	l.inFlight++
	go func() {
		a := attempt{delivery: r.job.Delivery, url: r.target.Webhook.URL, probe: r.probe}
		a.Outcome = l.env.attempt(ctx, r.target, messageOf(l.env.Store, r))
		r.memory.Release()
		l.ended <- a
	}()
}

// attempt makes a request under the lease that ctx descends from. A shutdown or
// a handover waits for the request, since cancelling it would mean a repeat. An
// expired lease cancels it, which does not count against the receiver.
func (env *Env) attempt(ctx context.Context, target *send.Target, m format.Message) send.Outcome {
	held := lease.From(ctx)
	if held.Await() == nil {
		outcome := env.Settings().Client.Attempt(lease.ForRequests(ctx), target, m)
		if outcome.Kind == send.Accepted || !held.Expired() {
			return outcome
		}
	}
	return send.Outcome{Kind: send.Unsent, Attempt: model.Attempt{Error: lease.ErrExpired.Error()}}
}

// maxSkippedUpdates bounds the search for the message to edit, past updates that the webhook did not get.
const maxSkippedUpdates = 50

// NewMessage returns the message of a delivery, as it is if it edits no earlier one.
func NewMessage(w model.Webhook, job model.Job) format.Message {
	return format.Message{Events: job.Events, Digest: job.Digest, Restored: job.Restored, Mentions: route.Mentions(w, job.Events)}
}

// messageOf returns the message of a request, with the earlier one that it is to edit.
func messageOf(s Store, r request) format.Message {
	w, job := r.target.Webhook, r.job
	if !r.mayEdit() {
		m := NewMessage(w, job)
		if r.mayBeInDoubt() || job.Digest {
			m.Doubt = doubtOf(s, r)
			m.IsClaimed = func(posted string) bool { return isClaimed(s, job.ID, posted) }
		}
		return m
	}
	update, posted := laterPosted(s, w.ID, job.Events[0])
	if posted == "" {
		posted = toEdit(s, w, update)
	}
	job.Events = []model.Event{update}
	m := NewMessage(w, job)
	m.Earlier = posted
	return m
}

// lateArrival is how long after an attempt its receiver may still act on it, by its own clock.
const lateArrival = 10 * time.Minute

// mayBeInDoubt reports whether the receiver may have the delivery, and may have forgotten its id.
func (r request) mayBeInDoubt() bool {
	return r.target.Format.ForgetsIDs && (r.job.Attempts > 0 || r.crashDoubt.Exists())
}

// maxClaimants is how many of a webhook's newest successes are asked for their messages.
const maxClaimants = 500

// isClaimed reports whether a message is that of another delivery of the same webhook. If
// that cannot be read it says yes, since a second post does less harm than a lost one.
func isClaimed(s Store, id model.DeliveryID, posted string) bool {
	others, _, err := s.Deliveries(model.DeliveryQuery{WebhookID: id.Webhook, Status: model.Success, Limit: maxClaimants})
	return err != nil || slices.ContainsFunc(others, func(other model.Job) bool {
		return other.ID != id && postedBy(s, id.Webhook, other.ID.Event) == posted
	})
}

// doubtOf says when the receiver may have got the delivery.
func doubtOf(s Store, r request) format.Doubt {
	job, doubt := r.job, r.crashDoubt
	if job.Attempts == 0 {
		return doubt
	}
	_, attempts, _ := s.Delivery(job.ID)
	if len(attempts) < job.Attempts { // The log has lost its start, or cannot be read.
		return format.Doubt{Since: job.Events[0].CreatedAt, Until: time.Now(), Unanswered: true}
	}
	for _, a := range attempts {
		unanswered := a.Code == 0 || a.Code >= http.StatusInternalServerError
		if unanswered || a.Status == model.Success {
			doubt = doubt.Including(a.At, a.At.Add(a.Duration+lateArrival))
			doubt.Unanswered = unanswered
		}
	}
	return doubt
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
// posted anew. An edit pings nobody, so an update that adds a mention is posted anew.
func toEdit(s Store, w model.Webhook, update model.Event) string {
	shown, posted := lastPosted(s, w.ID, update.Previous)
	if posted == "" || len(w.Mentions) == 0 {
		return posted
	}
	before, _ := s.Event(shown)
	pinged := route.Mentions(w, []model.Event{before})
	for _, who := range route.Mentions(w, []model.Event{update}) {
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
	last := lastEvent(s, update)
	if last <= update.Number {
		return update, ""
	}
	shown, posted := lastPosted(s, webhookID, last)
	if shown <= update.Number {
		return update, ""
	}
	job, _, err := s.Delivery(model.DeliveryID{Webhook: webhookID, Event: shown})
	if err != nil {
		return update, ""
	}
	return job.Events[0], posted
}

// lastEvent returns the number of the newest event of e's entry, or a lower one if that cannot be read.
func lastEvent(s Store, e model.Event) int64 {
	if e.EntryID != 0 {
		last, _ := s.LastEvents(e.FeedID, []uint64{e.EntryID})
		return last[e.EntryID]
	}
	// An older release stored e, so only the feed's verdicts lead to its updates.
	verdicts, _ := s.Verdicts(e.FeedID)
	slices.SortFunc(verdicts, func(a, b model.Verdict) int { return cmp.Compare(a.Event, b.Event) })
	last := e.Number
	for _, v := range verdicts {
		if v.Kind != model.VerdictUpdated || v.Event <= last {
			continue
		}
		if later, _ := s.Event(v.Event); later.Previous == last {
			last = v.Event
		}
	}
	return last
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
