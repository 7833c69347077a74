package conceal

import (
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// askAgain is how soon a lane looks again at a delivery that waits for a variable.
const askAgain = 30 * time.Second

// RecordPoll implements backend.Polls. A private feed's links often hold its token.
func (b *Backend) RecordPoll(p model.Poll) error {
	u := b.feeds.user(p.FeedID)
	p.URL = b.feeds.storedURL(u, p.URL)
	text, address := b.hiding(u)
	text.status(&p.Status)
	p.Status.MovedTo = address(p.Status.MovedTo)
	p.Status.Fetch = blankSecrets(u, p.Status.Fetch)
	p.Disable = replacing(withWords(u.tokens), token.mask)(p.Disable)
	p.Verdicts = changed(p.Verdicts, text.verdict)
	p.Events = slices.Clone(p.Events)
	for i := range p.Events {
		hideEvent(&p.Events[i], text, address)
	}
	return b.Backend.RecordPoll(p)
}

// hiding returns how to store a publisher's text, and the feed's own addresses.
func (b *Backend) hiding(u user[model.Feed]) (text, address rewrite) {
	if u.tokens == nil {
		return escape, escape
	}
	tokens := withWords(u.tokens)
	secrets := replacing(secretsOf(u.revealed, tokens), b.vault.hide)
	all := replacing(tokens, b.vault.hide)
	return func(s string) string { return secrets(escape(s)) }, func(s string) string { return all(escape(s)) }
}

func hideEvent(e *model.Event, text, address rewrite) {
	url := address(e.Feed.URL)
	text.event(e)
	e.Feed.URL = url
}

// NoteUnchanged implements backend.Polls.
func (b *Backend) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	b.Backend.NoteUnchanged(feedID, at, blankSecrets(b.feeds.user(feedID), fetch))
}

// blankSecrets overwrites a feed's secrets in the poller's note, whose lengths must stay.
// An ETag that held one then matches nothing, which costs a full fetch.
func blankSecrets(u user[model.Feed], note []byte) []byte {
	if u.tokens == nil || note == nil {
		return note
	}
	blank := func(t token) string { return strings.Repeat("x", len(t.text)) }
	return []byte(replacing(secretsOf(u.revealed, withWords(u.tokens)), blank)(string(note)))
}

// Verdicts implements backend.Polls.
func (b *Backend) Verdicts(feedID int64) ([]model.Verdict, error) {
	all, err := b.Backend.Verdicts(feedID)
	r := revealer{b: b, feedID: feedID}
	return changed(all, rewrite(r.text).verdict), err
}

// SaveResult implements backend.Outbox. What a receiver echoes is masked for good.
func (b *Backend) SaveResult(url string, r model.Result) <-chan error {
	u := b.webhooks.user(r.ID.Webhook)
	replacing(withWords(u.tokens), token.mask).each(&r.Attempt.Reply, &r.Attempt.Error, &r.Reason, &r.Disable, &r.Alert)
	return b.Backend.SaveResult(b.webhooks.storedURL(u, url), r)
}

// RecordTest implements backend.Outbox.
func (b *Backend) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	text, address := b.hiding(b.feeds.user(e.FeedID))
	hideEvent(&e, text, address)
	return b.revealJob(b.Backend.RecordTest(webhookID, e))
}

func (b *Backend) revealJob(job model.Job, err error) (model.Job, error) {
	job.Events = b.revealEvents(job.Events)
	return job, err
}

func (b *Backend) revealBacklog(backlog model.Backlog, err error) (model.Backlog, error) {
	backlog.Events = b.revealEvents(backlog.Events)
	return backlog, err
}

// Backlog implements backend.Outbox.
func (b *Backend) Backlog(limit int) (model.Backlog, error) {
	return b.revealBacklog(b.Backend.Backlog(limit))
}

// DeferredBacklog implements backend.Outbox.
func (b *Backend) DeferredBacklog(userID int64, limit int) (model.Backlog, error) {
	return b.revealBacklog(b.Backend.DeferredBacklog(userID, limit))
}

// NextDue implements backend.Outbox.
func (b *Backend) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (model.Job, time.Time, error) {
	var next time.Time
	job, passed, err := b.firstReady(busy, func(busy func(int64) bool) (job model.Job, err error) {
		job, next, err = b.Backend.NextDue(webhookID, now, busy)
		return job, err
	})
	if again := now.Add(askAgain); passed && job.Events == nil && (next.IsZero() || next.After(again)) {
		next = again
	}
	return job, next, err
}

// NextProbe implements backend.Outbox.
func (b *Backend) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	job, _, err := b.firstReady(busy, func(busy func(int64) bool) (model.Job, error) { return b.Backend.NextProbe(webhookID, busy) })
	return job, err
}

// firstReady claims a delivery, and passes over those that wait for a feed's variable.
func (b *Backend) firstReady(busy func(int64) bool, claim func(busy func(int64) bool) (model.Job, error)) (_ model.Job, passed bool, _ error) {
	isBusy := busy
	waiting := map[int64]bool{}
	for {
		job, err := claim(isBusy)
		events, waits := b.revealOrWait(job.Events)
		if !waits {
			job.Events = events
			return job, len(waiting) > 0, err
		}
		waiting[job.ID.Event] = true
		isBusy = func(event int64) bool { return waiting[event] || busy != nil && busy(event) }
	}
}

// Event implements backend.Log.
func (b *Backend) Event(number int64) (model.Event, error) {
	e, err := b.Backend.Event(number)
	return b.revealEvents([]model.Event{e})[0], err
}

// Events implements backend.Log.
func (b *Backend) Events(userID, after int64, limit int) ([]model.Event, error) {
	events, err := b.Backend.Events(userID, after, limit)
	return b.revealEvents(events), err
}

// Delivery implements backend.Log.
func (b *Backend) Delivery(id model.DeliveryID) (model.Job, []model.Attempt, error) {
	job, log, err := b.Backend.Delivery(id)
	job.Events = b.revealEvents(job.Events)
	return job, log, err
}

// Deliveries implements backend.Log.
func (b *Backend) Deliveries(q model.DeliveryQuery) ([]model.Job, model.DeliveryID, error) {
	page, next, err := b.Backend.Deliveries(q)
	for i := range page {
		page[i].Events = b.revealEvents(page[i].Events)
	}
	return page, next, err
}

// Pending implements backend.Outbox.
func (b *Backend) Pending(webhookID, from int64) ([]model.Job, bool, error) {
	page, more, err := b.Backend.Pending(webhookID, from)
	for i := range page {
		page[i].Events = b.revealEvents(page[i].Events)
	}
	return page, more, err
}
