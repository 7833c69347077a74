package console

import (
	"cmp"
	"fmt"
	"net/url"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	pageSize = 50

	// retryPatience is how long a retry waits to show its result with the page.
	retryPatience = 2 * time.Second
)

type deliveriesPage struct {
	wire.List[wire.Delivery]
	Webhooks []wire.Webhook
	Failed   int64 // of the chosen webhook, or of all
}

func (r *request) deliveries() error {
	webhooks, err := r.admin.Webhooks(r.caller)
	if err != nil {
		return err
	}
	page := deliveriesPage{Webhooks: webhooks.Data}
	for _, w := range webhooks.Data {
		if chosen := r.form.Get("webhook"); chosen == "" || chosen == fmt.Sprint(w.ID) {
			page.Failed += w.Deliveries.Failed
		}
	}
	page.List, err = r.admin.Deliveries(r.caller, wire.DeliveryQuery{
		Webhook: r.form.Get("webhook"), Feed: r.form.trimmed("feed"), Status: r.form.Get("status"),
		Since: r.form.Get("since"), Until: r.form.Get("until"), Page: wire.Page{After: r.form.Get("after"), Limit: pageSize},
	})
	return r.showForm("deliveries", page, err)
}

type deliveryPage struct {
	wire.DeliveryDetail
	Receiver wire.Webhook
}

func (r *request) delivery() error {
	d, err := r.admin.Delivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	w, err := r.admin.Webhook(r.caller, fmt.Sprint(d.WebhookID))
	if err != nil {
		return err
	}
	return r.show("delivery", deliveryPage{d, w})
}

func (r *request) retryDelivery() error {
	queued, err := r.admin.RetryDelivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	n := notice{Text: "Queued again, under the same id."}
	if attempt := r.awaitAttempt(queued); attempt.Status == wire.StatusSuccess {
		n.Text = "Sent again, and delivered."
	} else if attempt.Status == wire.StatusFailed {
		n = notice{Tone: bad, Text: "Sent again, and it failed: " + string(attempt.Error)}
	}
	return r.finish("deliveries/"+queued.ID, n)
}

// awaitAttempt returns the next attempt of d if that is made soon, or else a zero one.
func (r *request) awaitAttempt(d wire.Delivery) wire.Attempt {
	if d.NextAttemptAt.IsZero() || time.Until(d.NextAttemptAt.Time) > retryPatience {
		return wire.Attempt{}
	}
	for wait := retryPatience / 128; wait < retryPatience; wait *= 2 {
		time.Sleep(wait)
		if now, err := r.admin.Delivery(r.caller, "", d.ID); err == nil && now.Attempts > d.Attempts {
			return now.AttemptLog[len(now.AttemptLog)-1]
		}
	}
	return wire.Attempt{}
}

func (r *request) cancelDelivery() error {
	d, err := r.admin.CancelDelivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	if d.Status == wire.StatusSuccess {
		return r.finish("deliveries/"+d.ID, notice{Tone: warn, Text: "It was delivered before it could be cancelled."})
	}
	return r.finish("deliveries/"+d.ID, notice{Text: "Cancelled. You can still retry it."})
}

// retryFailed is for the webhook that the query names, or else for all.
func (r *request) retryFailed() error {
	webhooks, err := r.admin.Webhooks(r.caller)
	whose, back := "all your webhooks", "deliveries"
	if ref := r.URL.Query().Get("webhook"); ref != "" {
		var w wire.Webhook
		w, err = r.admin.Webhook(r.caller, ref)
		webhooks.Data, whose, back = []wire.Webhook{w}, w.Name, withQuery(back, url.Values{"webhook": {fmt.Sprint(w.ID)}})
	}
	if err != nil {
		return err
	}
	var failed int64
	for _, w := range webhooks.Data {
		failed += w.Deliveries.Failed
	}
	return r.ask(question{
		Title: "Retry all that failed?",
		Effects: []string{"This takes the " + count(failed, "failed delivery", "failed deliveries") + " of " + whose +
			", from every feed, and queues all but tests again. Each keeps its id, so a receiver can tell a repeat."},
		Input:  &field{Name: "since", Label: "Only those that failed since", Placeholder: "Any time", Hint: "A date such as 2026-03-02, or how long ago, such as 2d."},
		Button: "Retry", Back: back,
	}, func() (err error) {
		total := 0
		for _, w := range webhooks.Data {
			if w.Deliveries.Failed > 0 {
				n, retryErr := r.admin.RetryFailed(r.caller, fmt.Sprint(w.ID), wire.RetryFailed{Since: r.form.Get("since")})
				total, err = total+n.Count, cmp.Or(err, retryErr)
			}
		}
		if err != nil {
			return err
		}
		return r.finish(back, notice{Text: "Queued " + count(total, "delivery", "deliveries") + " again."})
	})
}
