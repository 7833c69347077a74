package notifier

import (
	"context"
	"fmt"

	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// Test sends e, a ping or an item event, to a webhook as a real event would be
// sent, and logs the attempt. It does so once and at once, with or without Run,
// whatever the webhook's filters, and even if it is paused or disabled.
//
// A success ends an outage as any other would. A failure is reported in the
// attempt, and neither holds, disables nor raises an alert. An error means that
// there is no such webhook, that the store failed, or that the process ran out
// of open files.
func (n *Notifier) Test(ctx context.Context, webhookID int64, e model.Event) (model.DeliveryID, model.Attempt, error) {
	info, err := n.store.Webhook(webhookID)
	if err != nil {
		return model.DeliveryID{}, model.Attempt{}, err
	}
	job, err := n.store.RecordTest(webhookID, e)
	if err != nil {
		return model.DeliveryID{}, model.Attempt{}, err
	}
	settings := n.settings.Load()
	outcome := settings.Client.Attempt(ctx, send.NewTarget(info.Webhook), lane.NewMessage(info.Webhook, job))
	if outcome.Kind == send.Unsent {
		return model.DeliveryID{}, model.Attempt{}, fmt.Errorf("the test was not sent: %s", outcome.Attempt.Error)
	}
	a := outcome.Attempt
	a.Number = 1
	r := model.Result{ID: job.ID, Attempt: a, Status: a.Status, Reason: a.Error, Spent: true}
	if err := n.saveTest(ctx, r, info.URL); err != nil {
		return r.ID, a, fmt.Errorf("saving the result of the test: %w", err)
	}
	if settings.OnAttempt != nil {
		settings.OnAttempt(r)
	}
	return r.ID, a, nil
}

// saveTest saves the result of a test that was sent to url.
func (n *Notifier) saveTest(ctx context.Context, r model.Result, url string) error {
	info, err := n.store.Webhook(r.ID.Webhook)
	if err != nil {
		return err
	}
	if r.Status != model.Success || info.URL != url || info.Health.Lane.DownSince.IsZero() {
		return <-n.store.SaveResult(url, r)
	}
	// The queue is made due first. If the outage were saved as over and this then failed, nothing would repeat it.
	if err := n.store.Release(ctx, info.ID); err != nil {
		return err
	}
	r.Lane = new(lane.Up(info.Health.Lane))
	if err := <-n.store.SaveResult(url, r); err != nil {
		return err
	}
	n.log().Info("the receiver is back; sending all that waits", "webhook", info.Name)
	if lanes := n.lanes.Load(); lanes != nil {
		lanes.Wake(info.ID, lane.Answered)
	}
	return nil
}
