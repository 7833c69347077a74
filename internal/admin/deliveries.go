package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// Deliveries lists c's deliveries, newest first. A filtered page may be short,
// or empty, and still have a next.
func (a *Admin) Deliveries(c Caller, q wire.DeliveryQuery) (wire.List[wire.Delivery], error) {
	list, _, err := a.listDeliveries(c, q)
	return list, err
}

func (a *Admin) listDeliveries(c Caller, q wire.DeliveryQuery) (list wire.List[wire.Delivery], query model.DeliveryQuery, err error) {
	query, err = a.deliveryQuery(c, q)
	if err != nil {
		return list, query, err
	}
	if err := c.Need(query.Limit * listedMemory); err != nil {
		return list, query, err
	}
	jobs, next, err := a.store.Deliveries(query)
	if err != nil {
		return list, query, err
	}
	webhooks, err := a.webhooksOf(each(jobs, func(job model.Job) model.DeliveryID { return job.ID }))
	if err != nil {
		return list, query, err
	}
	feeds := a.knownFeeds(c.UserID)
	list.Data = each(jobs, func(job model.Job) wire.Delivery { return viewDelivery(job, webhooks[job.ID.Webhook], feeds) })
	if next != (model.DeliveryID{}) {
		list.Next = wire.NullString(next.String())
	}
	return list, query, nil
}

func (a *Admin) deliveryQuery(c Caller, q wire.DeliveryQuery) (query model.DeliveryQuery, err error) {
	query = model.DeliveryQuery{UserID: c.UserID, Status: model.Status(fold(q.Status)), Undismissed: q.Undismissed}
	if q.Webhook != "" {
		w, err := a.findWebhook(c, q.Webhook)
		if err != nil {
			return query, inField("webhook", err)
		}
		query.WebhookID = w.ID
	}
	if !slices.Contains([]model.Status{"", model.Pending, model.Success, model.Failed}, query.Status) {
		return query, failField(wire.CodeInvalid, "status", "the status %s is unknown; choose from pending, success, failed", quote(q.Status))
	}
	if q.After != "" {
		query.Before, err = model.ParseDeliveryID(q.After)
		if err != nil {
			return query, errCursor()
		}
	}
	var errs [4]error
	query.FeedID, errs[0] = a.feedFilter(c, q.Feed)
	query.Since, errs[1] = parseTime("since", q.Since)
	query.Until, errs[2] = parseUntil(q.Until)
	query.Limit, errs[3] = pageSize(q.Limit)
	return query, cmp.Or(errs[:]...)
}

// parseMoment is [wire.ParseMoment] for a field of a request.
func parseMoment(field, s string) (model.Moment, error) {
	m, err := wire.ParseMoment(s)
	if err != nil {
		err = failField(wire.CodeInvalid, field, "%s is %v", quote(strings.TrimSpace(s)), err)
	}
	return model.Moment(m), err
}

// parseTime reads a time, or a duration before now. A blank is the zero time.
func parseTime(field, s string) (time.Time, error) {
	m, err := parseMoment(field, s)
	if err != nil || strings.TrimSpace(s) == "" {
		return time.Time{}, err
	}
	return m.Time(time.Now()), nil
}

// parseUntil returns the end of a period. A date stands for the whole of its day.
func parseUntil(s string) (time.Time, error) {
	if end, isDate := wire.EndOfDay(s, time.UTC); isDate {
		return end, nil
	}
	return parseTime("until", s)
}

// Delivery returns a delivery with its payload and attempts. Unless webhook is
// empty, the delivery must be that webhook's.
func (a *Admin) Delivery(c Caller, webhook, id string) (wire.DeliveryDetail, error) {
	if err := c.Need(historyMemory); err != nil {
		return wire.DeliveryDetail{}, err
	}
	d, err := a.findDelivery(c, webhook, id)
	if err == nil {
		err = c.Need(replyMemory(d.job.Events))
	}
	if err != nil {
		return wire.DeliveryDetail{}, err
	}
	feeds := a.knownFeeds(c.UserID)
	detail := wire.DeliveryDetail{
		Delivery: viewDelivery(d.job, d.webhook, feeds), AttemptLog: each(d.attempts, viewAttempt), Entries: viewEntries(d.job, feeds),
	}
	switch request, renderErr := notifier.Render(d.webhook.Webhook, d.job); {
	case renderErr != nil:
		detail.PayloadError = wire.NullString(renderErr.Error())
	case json.Valid(request.Body):
		detail.Payload = request.Body
	default:
		detail.Payload, err = json.Marshal(string(request.Body))
	}
	return detail, err
}

type foundDelivery struct {
	webhook  model.WebhookInfo
	job      model.Job
	attempts []model.Attempt
}

func (a *Admin) findDelivery(c Caller, webhook, ref string) (d foundDelivery, err error) {
	missing := fail(wire.CodeNotFound, "there is no delivery %s; an id looks like evt_3_918, and old deliveries are pruned", quote(ref))
	id, err := model.ParseDeliveryID(ref)
	if err != nil {
		return d, missing
	}
	d.webhook, err = a.store.Webhook(id.Webhook)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return d, err
	}
	if w := d.webhook; err != nil || w.UserID != c.UserID || webhook != "" && !refersTo(webhook, w.ID, w.Name) {
		return d, missing
	}
	d.job, d.attempts, err = a.store.Delivery(id)
	if errors.Is(err, model.ErrNotFound) {
		return d, cmp.Or[error](a.joinedDigest(id), missing)
	}
	return d, err
}

// joinedDigest returns an error that names the digest which has taken in a delivery, or nil if none has.
func (a *Admin) joinedDigest(id model.DeliveryID) error {
	fate, err := a.store.Fate(id.Webhook, model.Event{Number: id.Event})
	if err != nil || fate.Delivery == nil || !fate.Delivery.Digest {
		return err
	}
	digest := fate.Delivery
	joined := fail(wire.CodeNotFound, "the entry of %s is now part of the digest %s, which holds %s", id, digest.ID, count(digest.Size(), "entry", "entries"))
	joined.Digest = digest.ID.String()
	return joined
}

func viewEntries(job model.Job, feeds *knownFeeds) []wire.DeliveredEntry {
	entries := []wire.DeliveredEntry{}
	for _, e := range job.Events {
		if e.Type == model.ItemCreated || e.Type == model.ItemUpdated {
			entries = append(entries, wire.DeliveredEntry{
				Type: string(e.Type), FeedID: e.FeedID, Feed: e.Feed.Name, FeedGone: feeds.isRemoved(e.FeedID),
				Title: e.Entry.Title, URL: wire.NullString(e.Entry.URL),
			})
		}
	}
	return entries
}

func viewDelivery(job model.Job, w model.WebhookInfo, feeds *knownFeeds) wire.Delivery {
	e := job.Events[0]
	v := wire.Delivery{
		ID: job.ID.String(), WebhookID: job.ID.Webhook, Webhook: w.Name, Type: string(e.Type), Test: e.Test,
		FeedID: wire.NullInt(e.FeedID), Feed: wire.NullString(e.Feed.Name), FeedGone: feeds.isRemoved(e.FeedID),
		Title: cmp.Or(e.Entry.Title, e.Alert.Reason), URL: wire.NullString(e.Entry.URL), BatchSize: job.Size(), Digest: job.Digest,

		Status: string(job.Status), Reason: wire.NullString(job.Reason), Attempts: job.Attempts,
		Cancelled: job.Reason == model.ReasonCancelled, Dismissed: job.Dismissed, Waiting: job.Waiting, Wait: viewWait(job.Delivery, w),
		LastStatus: wire.NullInt(job.LastCode), LastError: wire.NullString(job.LastError),
		CreatedAt: wire.At(e.CreatedAt), LastAttemptedAt: wire.At(job.LastAttemptAt),
		NextAttemptAt: wire.At(nextAttempt(job.Delivery, w)), EndedAt: wire.At(job.EndedAt),
	}
	if _, _, until := stopped(w.Standing); job.Status == model.Pending {
		v.StopDetail = wire.NullString(until)
	}
	return v
}

// nextAttempt returns when d is or was due, or zero if no attempt is to come as things stand.
func nextAttempt(d model.Delivery, w model.WebhookInfo) time.Time {
	if d.Status != model.Pending || !w.Active() {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{d.QueuedAt, d.NextAttemptAt, w.Health.Lane.HoldUntil}, time.Time.Compare)
}

func viewAttempt(t model.Attempt) wire.Attempt {
	return wire.Attempt{
		Number: t.Number, At: wire.At(t.At), Status: string(t.Status), Code: wire.NullInt(t.Code),
		Reply: t.Reply, Error: wire.NullString(t.Error), DurationMS: t.Duration.Milliseconds(),
	}
}
