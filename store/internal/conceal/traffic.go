package conceal

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// RecordPoll implements backend.Polls. A private feed's links often hold its token.
func (b *Backend) RecordPoll(p model.Poll) error {
	var holds bool
	p.URL, holds = b.feeds.storedURL(p.FeedID, p.URL)
	text, address := b.forFeed(holds)
	movedTo := address(p.Status.MovedTo)
	text.status(&p.Status)
	p.Status.MovedTo, p.Disable = movedTo, text(p.Disable)
	p.Verdicts = changed(p.Verdicts, text.verdict)
	p.Events = slices.Clone(p.Events)
	for i := range p.Events {
		hideEvent(&p.Events[i], text, address)
	}
	if holds {
		p.Status.Fetch = b.blankTokens(p.Status.Fetch)
	}
	return b.Backend.RecordPoll(p)
}

// forFeed returns how to store a publisher's text, and the feed's own addresses.
func (b *Backend) forFeed(holdsTokens bool) (text, address rewrite) {
	if !holdsTokens {
		return disarm, disarm
	}
	all, random := b.replacers()
	return func(s string) string { return random.Replace(disarm(s)) }, func(s string) string { return all.Replace(disarm(s)) }
}

func hideEvent(e *model.Event, text, address rewrite) {
	url := address(e.Feed.URL)
	text.event(e)
	e.Feed.URL = url
}

// NoteUnchanged implements backend.Polls.
func (b *Backend) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	if fetch != nil {
		if _, holds := b.feeds.holders.Load(feedID); holds {
			fetch = b.blankTokens(fetch)
		}
	}
	b.Backend.NoteUnchanged(feedID, at, fetch)
}

// blankTokens overwrites the tokens in a poller's note, whose lengths must stay.
// An ETag that held one then matches nothing, which costs a full fetch.
func (b *Backend) blankTokens(note []byte) []byte {
	_, random := b.replacers()
	for _, ref := range reference.FindAllString(random.Replace(string(note)), -1) {
		token := b.revealText(ref)
		note = bytes.ReplaceAll(note, []byte(token), []byte(strings.Repeat("x", len(token))))
	}
	return note
}

// Verdicts implements backend.Polls.
func (b *Backend) Verdicts(feedID int64) ([]model.Verdict, error) {
	all, err := b.Backend.Verdicts(feedID)
	return changed(all, rewrite(b.revealText).verdict), err
}

// FinishAt implements backend.Outbox. What a receiver echoes is never revealed again.
func (b *Backend) FinishAt(url string, r model.Result) <-chan error {
	url, holds := b.webhooks.storedURL(r.ID.Webhook, url)
	if holds {
		all, _ := b.replacers()
		rewrite(all.Replace).each(&r.Attempt.Reply, &r.Attempt.Error, &r.Reason, &r.Disable, &r.Alert)
	}
	return b.Backend.FinishAt(url, r)
}

// RecordTest implements backend.Outbox.
func (b *Backend) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	_, holds := b.feeds.holders.Load(e.FeedID)
	text, address := b.forFeed(holds)
	hideEvent(&e, text, address)
	return b.revealJob(b.Backend.RecordTest(webhookID, e))
}

// revealEvents returns a copy, since a backend may keep the events that it gives.
func (b *Backend) revealEvents(events []model.Event) []model.Event {
	events = slices.Clone(events)
	for i := range events {
		rewrite(b.revealText).event(&events[i])
	}
	return events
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

// Claim implements backend.Outbox.
func (b *Backend) Claim(webhookID int64, now time.Time, busy func(event int64) bool) (model.Job, time.Time, error) {
	job, next, err := b.Backend.Claim(webhookID, now, busy)
	job.Events = b.revealEvents(job.Events)
	return job, next, err
}

// ClaimProbe implements backend.Outbox.
func (b *Backend) ClaimProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return b.revealJob(b.Backend.ClaimProbe(webhookID, busy))
}

// Event implements backend.Log.
func (b *Backend) Event(number int64) (model.Event, error) {
	e, err := b.Backend.Event(number)
	rewrite(b.revealText).event(&e)
	return e, err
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
