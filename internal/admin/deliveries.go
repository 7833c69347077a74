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
	"github.com/feedlatch/feedlatch/store"
)

// Deliveries lists c's deliveries, newest first. A filtered page may be short,
// or empty, and still have a next.
func (a *Admin) Deliveries(c Caller, q wire.DeliveryQuery) (wire.List[wire.Delivery], error) {
	var list wire.List[wire.Delivery]
	query, err := a.deliveryQuery(c, q)
	if err != nil {
		return list, err
	}
	jobs, next, err := a.store.Deliveries(query)
	if err != nil {
		return list, err
	}
	webhooks := map[int64]store.WebhookInfo{}
	for _, job := range jobs {
		if id := job.ID.Webhook; webhooks[id].ID == 0 {
			if webhooks[id], err = a.store.Webhook(id); err != nil && !errors.Is(err, store.ErrNotFound) {
				return list, err
			}
		}
	}
	list.Data = each(jobs, func(job store.Job) wire.Delivery { return viewDelivery(job, webhooks[job.ID.Webhook]) })
	if next != (store.DeliveryID{}) {
		list.Next = wire.NullString(next.String())
	}
	return list, nil
}

func (a *Admin) deliveryQuery(c Caller, q wire.DeliveryQuery) (query store.DeliveryQuery, err error) {
	query = store.DeliveryQuery{UserID: c.UserID, Status: store.Status(fold(q.Status))}
	if q.Webhook != "" {
		w, err := a.findWebhook(c, q.Webhook)
		if err != nil {
			return query, inField("webhook", err)
		}
		query.WebhookID = w.ID
	}
	if !slices.Contains([]store.Status{"", store.Pending, store.Success, store.Failed}, query.Status) {
		return query, failField(wire.CodeInvalid, "status", "the status %s is unknown; choose from pending, success, failed", quote(q.Status))
	}
	if q.After != "" {
		if query.Before, err = store.ParseDeliveryID(q.After); err != nil {
			return query, errCursor()
		}
	}
	var errs [4]error
	query.FeedID, errs[0] = a.feedFilter(c, q.Feed)
	query.Since, errs[1] = parseTime("since", q.Since)
	query.Until, errs[2] = parseTime("until", q.Until)
	query.Limit, errs[3] = pageSize(q.Limit)
	return query, cmp.Or(errs[:]...)
}

// feedFilter takes any id, since deliveries outlive their feed, and another
// user's matches none of c's. It returns zero for no filter.
func (a *Admin) feedFilter(c Caller, ref string) (int64, error) {
	if id := parseID(ref); id != 0 || ref == "" {
		return id, nil
	}
	f, err := a.findFeed(c, ref)
	return f.ID, inField("feed", err)
}

// parseTime reads a time, in UTC unless it has a zone, or a duration before now.
func parseTime(field, s string) (time.Time, error) {
	if s = strings.TrimSpace(s); s == "" {
		return time.Time{}, nil
	}
	if ago, err := wire.ParseDuration(s); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.ToUpper(strings.Replace(s, " ", "T", 1))); err == nil {
			return t, nil
		}
	}
	return time.Time{}, failField(wire.CodeInvalid, field,
		"%s is not a time; write one like 2026-03-02T08:15:00Z or 2026-03-02, or how long ago, like 2d", quote(s))
}

// Delivery returns a delivery with its payload and attempts. Unless webhook is
// empty, the delivery must be that webhook's.
func (a *Admin) Delivery(c Caller, webhook, id string) (wire.DeliveryDetail, error) {
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.DeliveryDetail{}, err
	}
	detail := wire.DeliveryDetail{Delivery: viewDelivery(d.job, d.webhook), AttemptLog: each(d.attempts, viewAttempt)}
	switch request, renderErr := notifier.Render(d.webhook.Webhook, d.job.Events); {
	case renderErr != nil:
		detail.PayloadError = wire.NullString(renderErr.Error())
	case json.Valid(request.Body):
		detail.Payload = request.Body
	default:
		detail.Payload, err = json.Marshal(string(request.Body))
	}
	return detail, err
}

// RetryDelivery sends a delivery again under the same id, whatever its state.
func (a *Admin) RetryDelivery(c Caller, webhook, id string) (wire.Delivery, error) {
	return a.changeDelivery(c, webhook, id, a.store.Retry)
}

// CancelDelivery fails a pending delivery. One that has ended is left as it is.
func (a *Admin) CancelDelivery(c Caller, webhook, id string) (wire.Delivery, error) {
	return a.changeDelivery(c, webhook, id, a.store.Cancel)
}

func (a *Admin) changeDelivery(c Caller, webhook, id string, change func(store.DeliveryID) (store.Delivery, error)) (wire.Delivery, error) {
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	if d.job.Delivery, err = change(d.job.ID); err != nil {
		return wire.Delivery{}, err
	}
	return viewDelivery(d.job, d.webhook), nil
}

// RetryFailed sends a webhook's failed deliveries again.
func (a *Admin) RetryFailed(c Caller, webhook string, in wire.RetryFailed) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	since, err := parseTime("since", in.Since)
	if err != nil {
		return wire.Count{}, err
	}
	n, err := a.store.RetryFailed(w.ID, since)
	return wire.Count{Count: n}, err
}

// CancelPending fails a webhook's pending deliveries, or those of one feed.
func (a *Admin) CancelPending(c Caller, webhook string, in wire.CancelPending) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	feedID, err := a.feedFilter(c, string(in.Feed))
	if err != nil {
		return wire.Count{}, err
	}
	n, err := a.store.CancelPending(w.ID, feedID)
	return wire.Count{Count: n}, err
}

type foundDelivery struct {
	webhook  store.WebhookInfo
	job      store.Job
	attempts []store.Attempt
}

func (a *Admin) findDelivery(c Caller, webhook, ref string) (d foundDelivery, err error) {
	missing := fail(wire.CodeNotFound, "there is no delivery %s; an id looks like evt_3_918, and old deliveries are pruned", quote(ref))
	id, err := store.ParseDeliveryID(ref)
	if err != nil {
		return d, missing
	}
	if d.webhook, err = a.store.Webhook(id.Webhook); err == nil {
		if w := d.webhook; w.UserID != c.UserID || webhook != "" && !refersTo(webhook, w.ID, w.Name) {
			return d, missing
		}
		d.job, d.attempts, err = a.store.Delivery(id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return d, missing
	}
	return d, err
}

func viewDelivery(job store.Job, w store.WebhookInfo) wire.Delivery {
	e := job.Events[0]
	return wire.Delivery{
		ID: job.ID.String(), WebhookID: job.ID.Webhook, Webhook: w.Name, Type: string(e.Type), Test: e.Test,
		FeedID: wire.NullInt(e.FeedID), Feed: wire.NullString(e.Feed.Name), Title: cmp.Or(e.Entry.Title, e.Alert.Reason),
		URL: wire.NullString(e.Entry.URL), BatchSize: 1 + len(job.Batch),

		Status: string(job.Status), Reason: wire.NullString(job.Reason), Attempts: job.Attempts,
		LastStatus: wire.NullInt(job.LastCode), LastError: wire.NullString(job.LastError),
		CreatedAt: wire.At(e.CreatedAt), LastAttemptedAt: wire.At(job.LastAttemptAt),
		NextAttemptAt: wire.At(nextAttempt(job.Delivery, w)), EndedAt: wire.At(job.EndedAt),
	}
}

// nextAttempt returns when d is or was due, or zero if no attempt is to come as things stand.
func nextAttempt(d store.Delivery, w store.WebhookInfo) time.Time {
	if d.Status != store.Pending || !w.Active() {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{d.QueuedAt, d.NextAttemptAt, w.Health.Lane.HoldUntil}, time.Time.Compare)
}

func viewAttempt(t store.Attempt) wire.Attempt {
	return wire.Attempt{
		Number: t.Number, At: wire.At(t.At), Status: string(t.Status), Code: wire.NullInt(t.Code),
		Reply: t.Reply, Error: wire.NullString(t.Error), DurationMS: t.Duration.Milliseconds(),
	}
}
