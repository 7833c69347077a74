package store

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/conceal"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// concealed wraps a backend, so that it is given references in place of the tokens
// of environment variables, and its callers get the tokens back.
//
// It must not embed the backend. A new operation then does not compile until it is
// added here, either with what it hides or reveals, or among those that pass through.
type concealed struct {
	db implementation
	c  *conceal.Concealer
}

// askAgain is how soon a lane looks again at a delivery that waits for a variable.
const askAgain = 30 * time.Second

func (w concealed) EditCatalog(edit func(backend.Catalog) error) error {
	return w.db.EditCatalog(func(c backend.Catalog) error { return edit(w.c.Catalog(c)) })
}

func (w concealed) RecordPoll(p model.Poll) error { return w.db.RecordPoll(w.c.HidePoll(p)) }

func (w concealed) NoteUnchanged(feedID int64, at time.Time, fetch []byte) {
	w.db.NoteUnchanged(feedID, at, w.c.HideFetch(feedID, fetch))
}

func (w concealed) Verdicts(feedID int64) ([]model.Verdict, error) {
	all, err := w.db.Verdicts(feedID)
	return w.c.RevealVerdicts(feedID, all), err
}

func (w concealed) Backlog(userID int64, limit int) (model.Backlog, error) {
	backlog, err := w.db.Backlog(userID, limit)
	backlog.Events = w.c.RevealEvents(backlog.Events)
	return backlog, err
}

func (w concealed) Pending(webhookID, from int64) ([]model.Job, bool, error) {
	page, more, err := w.db.Pending(webhookID, from)
	return revealAll(page, w.revealJob), more, err
}

func (w concealed) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (model.Job, time.Time, error) {
	var next time.Time
	job, skipped, err := w.firstComplete(busy, func(busy func(int64) bool) (job model.Job, err error) {
		job, next, err = w.db.NextDue(webhookID, now, busy)
		return job, err
	})
	again := now.Add(askAgain)
	if skipped && job.Events == nil && (next.IsZero() || next.After(again)) {
		next = again
	}
	return job, next, err
}

func (w concealed) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	job, _, err := w.firstComplete(busy, func(busy func(int64) bool) (model.Job, error) {
		return w.db.NextProbe(webhookID, busy)
	})
	return job, err
}

// firstComplete returns the first job of next that does not wait for a feed's
// variable, and whether it skipped any that does.
func (w concealed) firstComplete(busy func(int64) bool, next func(busy func(int64) bool) (model.Job, error)) (_ model.Job, skipped bool, _ error) {
	isBusy := busy
	waiting := map[int64]bool{}
	for {
		job, err := next(isBusy)
		events, waits := w.c.RevealToSend(job.Events)
		if !waits {
			job.Events = events
			return job, len(waiting) > 0, err
		}
		waiting[job.ID.Event] = true
		isBusy = func(event int64) bool { return waiting[event] || busy != nil && busy(event) }
	}
}

func (w concealed) SaveResult(url string, r model.Result) <-chan error {
	return w.db.SaveResult(w.c.HideResult(url, r))
}

func (w concealed) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	job, err := w.db.RecordTest(webhookID, w.c.HideEvent(e))
	return w.revealJob(job), err
}

func (w concealed) Event(number int64) (model.Event, error) {
	e, err := w.db.Event(number)
	return w.c.RevealEvents([]model.Event{e})[0], err
}

func (w concealed) Versions(events []int64) (map[int64]model.Version, error) {
	versions, err := w.db.Versions(events)
	for number, v := range versions {
		v.Event = w.c.RevealEvents([]model.Event{v.Event})[0]
		versions[number] = v
	}
	return versions, err
}

func (w concealed) History(q model.HistoryQuery) ([]model.Event, error) {
	events, err := w.db.History(q)
	return w.c.RevealEvents(events), err
}

func (w concealed) Delivery(id model.DeliveryID) (model.Job, []model.Attempt, error) {
	job, log, err := w.db.Delivery(id)
	return w.revealJob(job), log, err
}

func (w concealed) Deliveries(q model.DeliveryQuery) ([]model.Job, model.DeliveryID, error) {
	page, next, err := w.db.Deliveries(q)
	return revealAll(page, w.revealJob), next, err
}

func (w concealed) revealJob(job model.Job) model.Job {
	job.Events = w.c.RevealEvents(job.Events)
	return job
}

func revealAll[T any](list []T, reveal func(T) T) []T {
	for i := range list {
		list[i] = reveal(list[i])
	}
	return list
}

// These pass through: they neither store nor return a setting or a publisher's text.
// SaveRouting, SaveReplay and Fate are given revealed events, but keep only numbers and hashes.

func (w concealed) Memory(feedID int64) (model.Memory, error)        { return w.db.Memory(feedID) }
func (w concealed) BacklogUsers() ([]int64, error)                   { return w.db.BacklogUsers() }
func (w concealed) BacklogSince(id int64) (time.Time, error)         { return w.db.BacklogSince(id) }
func (w concealed) WaitingWebhooks() ([]int64, error)                { return w.db.WaitingWebhooks() }
func (w concealed) Account(id int64) (rules.Account, error)          { return w.db.Account(id) }
func (w concealed) Rewind(id int64) error                            { return w.db.Rewind(id) }
func (w concealed) DropOldest(id, limit int64) error                 { return w.db.DropOldest(id, limit) }
func (w concealed) Gather(g model.Gathering) error                   { return w.db.Gather(g) }
func (w concealed) Unbatch(id model.DeliveryID) error                { return w.db.Unbatch(id) }
func (w concealed) Record(key string) (model.Record, error)          { return w.db.Record(key) }
func (w concealed) Health() model.Condition                          { return w.db.Health() }
func (w concealed) Stats() (model.Stats, error)                      { return w.db.Stats() }
func (w concealed) Purge(ctx context.Context, id int64) error        { return w.db.Purge(ctx, id) }
func (w concealed) Overdue(cutoff time.Time) ([]int64, int64, error) { return w.db.Overdue(cutoff) }
func (w concealed) Follow()                                          { w.db.Follow() }
func (w concealed) Export(put func(backend.Item) error) error        { return w.db.Export(put) }
func (w concealed) Close() error                                     { return w.db.Close() }

func (w concealed) LastEvents(feedID int64, entryIDs []uint64) (map[uint64]int64, error) {
	return w.db.LastEvents(feedID, entryIDs)
}

func (w concealed) SaveRouting(userID, through int64, r model.Routing) error {
	return w.db.SaveRouting(userID, through, r)
}

func (w concealed) SaveReplay(r model.Replay) (model.Replayed, error) { return w.db.SaveReplay(r) }

func (w concealed) Span(userID int64, since, until time.Time) (model.Span, error) {
	return w.db.Span(userID, since, until)
}

func (w concealed) FeedTags(feedIDs []int64) (map[int64][]string, error) {
	return w.db.FeedTags(feedIDs)
}

func (w concealed) DeliveriesOf(events []int64) (map[int64][]model.Delivery, error) {
	return w.db.DeliveriesOf(events)
}

func (w concealed) Announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error) {
	return w.db.Announcements(links)
}

func (w concealed) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return w.db.Fate(webhookID, e)
}

func (w concealed) Activity(userID int64, now time.Time) ([]model.Hour, error) {
	return w.db.Activity(userID, now)
}

func (w concealed) UpdateRecord(key string, edit func(*model.Record) error) error {
	return w.db.UpdateRecord(key, edit)
}

func (w concealed) EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (model.Delivery, bool, error) {
	return w.db.EditDelivery(id, edit)
}

func (w concealed) EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error) {
	return w.db.EditDeliveries(ctx, s, edit)
}

func (w concealed) RemoveFeedsOf(ctx context.Context, userID int64) error {
	return w.db.RemoveFeedsOf(ctx, userID)
}

func (w concealed) Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error) {
	return w.db.Expire(ctx, webhookID, young, e)
}

func (w concealed) DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	return w.db.DropOld(ctx, cutoff, keepBacklog)
}
