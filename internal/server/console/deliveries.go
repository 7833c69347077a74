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

	// retryWait is how long a retry waits to show its result with the page.
	retryWait = 2 * time.Second
)

type deliveriesPage struct {
	wire.List[wire.Delivery]
	Menu   webhookMenu
	Failed int64 // and not dismissed, of the chosen webhook or of all
}

func (r *request) deliveries() error {
	menu, menuErr := r.webhookMenu()
	counts, err := r.admin.DeliveryCounts(r.caller)
	if err := cmp.Or(menuErr, err); err != nil {
		return err
	}
	if r.form.Get("webhook") != "" {
		counts = menu.Chosen.Deliveries
	}
	page := deliveriesPage{Menu: menu, Failed: counts.Undismissed()}
	page.List, err = r.admin.Deliveries(r.caller, wire.DeliveryQuery{
		Webhook: r.form.Get("webhook"), Feed: r.form.trimmed("feed"), Status: r.form.Get("status"),
		Since: r.form.Get("since"), Until: r.form.Get("until"), Undismissed: r.form.on("undismissed"),
		Page: wire.Page{After: r.form.Get("after"), Limit: pageSize},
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

// retryDelivery sends a second copy only if the button said so, since the page
// may be older than the delivery's success.
func (r *request) retryDelivery() error {
	d, err := r.admin.RetryDelivery(r.caller, "", r.PathValue("delivery"), !r.form.on("again"))
	if err != nil {
		return err
	}
	if d.Status == wire.StatusSuccess {
		return r.finish("deliveries/"+d.ID, notice{Text: "It has arrived meanwhile, so it was not sent again."})
	}
	n := notice{Text: "Queued again, under the same id."}
	switch attempt := r.awaitAttempt(d); attempt.Status {
	case wire.StatusSuccess:
		n.Text = "Sent again, and delivered."
	case wire.StatusFailed:
		n = notice{Tone: bad, Text: "Sent again, and it failed: " + string(attempt.Error)}
	}
	return r.finish("deliveries/"+d.ID, n)
}

// awaitAttempt returns the next attempt of d if that is made soon, or else a zero one.
func (r *request) awaitAttempt(d wire.Delivery) wire.Attempt {
	if d.NextAttemptAt.IsZero() || time.Until(d.NextAttemptAt.Time) > retryWait {
		return wire.Attempt{}
	}
	for wait := retryWait / 128; wait < retryWait; wait *= 2 {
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

func (r *request) dismissDelivery() error {
	d, err := r.admin.DismissDelivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	if !d.Dismissed {
		return r.finish("deliveries/"+d.ID, notice{Tone: warn, Text: "It was retried meanwhile, so there is no failure to dismiss."})
	}
	return r.finish("deliveries/"+d.ID, notice{Text: "Dismissed. You can still retry it."})
}

// failures are the failed deliveries of the webhook that the query names, or else of all.
type failures struct {
	webhook wire.Webhook // zero for all
	counts  wire.DeliveryCounts
	whose   string
	back    string
}

func findFailures(r *request) (failures, error) {
	ref := r.URL.Query().Get("webhook")
	if ref == "" {
		counts, err := r.admin.DeliveryCounts(r.caller)
		return failures{counts: counts, whose: "all your webhooks", back: "deliveries"}, err
	}
	w, err := r.admin.Webhook(r.caller, ref)
	return failures{w, w.Deliveries, w.Name, withQuery("deliveries", url.Values{"webhook": {fmt.Sprint(w.ID)}})}, err
}

func (f failures) String() string {
	return "the " + count(f.counts.Undismissed(), "failed delivery", "failed deliveries") + " of " + f.whose
}

// changeFailures calls do for each webhook that has any, and words how many deliveries that changed.
func (r *request) changeFailures(f failures, do func(webhook string) (wire.Count, error)) (string, error) {
	webhooks := []wire.Webhook{f.webhook}
	if f.webhook.ID == 0 {
		all, err := r.admin.Webhooks(r.caller, wire.Page{})
		if err != nil {
			return "", err
		}
		webhooks = all.Data
	}
	total := 0
	for _, w := range webhooks {
		if w.Deliveries.Failed == 0 {
			continue
		}
		n, err := do(fmt.Sprint(w.ID))
		if err != nil {
			return "", err
		}
		total += n.Count
	}
	return count(total, "delivery", "deliveries"), nil
}

func (r *request) retryFailed(f failures) error {
	q := question{
		Title:   "Retry all that failed?",
		Effects: []string{"This queues " + f.String() + " again, from every feed. Each keeps its id, so a receiver can tell a repeat."},
		Input:   &field{Name: "since", Label: "Only those that failed since", Placeholder: "Any time", Hint: "A date such as 2026-03-02, or how long ago, such as 2d."},
		Button:  "Retry", Back: f.back,
	}
	if f.counts.Dismissed > 0 {
		q.Option = &field{Name: "dismissed", Label: "Also send the " + number(f.counts.Dismissed) + " cancelled or dismissed", Hint: "Tests among them are not sent."}
	}
	in := wire.RetryFailed{Since: r.form.Get("since"), Dismissed: r.form.on("dismissed")}
	return r.ask(q, func() (notice, error) {
		changed, err := r.changeFailures(f, func(webhook string) (wire.Count, error) { return r.admin.RetryFailed(r.caller, webhook, in) })
		return notice{Text: "Queued " + changed + " again."}, err
	})
}

func (r *request) dismissFailed(f failures) error {
	return r.ask(question{
		Title:   "Dismiss all that failed?",
		Effects: []string{"This takes " + f.String() + " off the overview. They stay in the log, and you can still retry them."},
		Button:  "Dismiss", Back: f.back,
	}, func() (notice, error) {
		changed, err := r.changeFailures(f, func(webhook string) (wire.Count, error) { return r.admin.DismissFailed(r.caller, webhook) })
		return notice{Text: "Dismissed " + changed + "."}, err
	})
}
