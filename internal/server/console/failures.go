package console

import (
	"fmt"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// failures are the failed deliveries of the webhook that the query names, or else of all.
type failures struct {
	webhooks []wire.Webhook // those that have any
	counts   wire.DeliveryCounts
	whose    string
	back     string
}

func (r *request) findFailures() (failures, error) {
	f := failures{whose: "all your webhooks", back: "deliveries"}
	list, err := r.admin.Webhooks(r.caller)
	if err != nil {
		return f, err
	}
	if ref := r.URL.Query().Get("webhook"); ref != "" {
		w, err := r.admin.Webhook(r.caller, ref)
		if err != nil {
			return f, err
		}
		list.Data = []wire.Webhook{w}
		f.whose = w.Name
		f.back = withQuery(f.back, url.Values{"webhook": {fmt.Sprint(w.ID)}})
	}
	for _, w := range list.Data {
		if w.Deliveries.Failed > 0 {
			f.webhooks = append(f.webhooks, w)
			f.counts.Failed += w.Deliveries.Failed
			f.counts.Dismissed += w.Deliveries.Dismissed
		}
	}
	return f, nil
}

func (f failures) String() string {
	return "the " + count(f.counts.Undismissed(), "failed delivery", "failed deliveries") + " of " + f.whose
}

// change calls do for each webhook, and words how many deliveries that changed.
func (f failures) change(do func(webhook string) (wire.Count, error)) (string, error) {
	total := 0
	for _, w := range f.webhooks {
		n, err := do(fmt.Sprint(w.ID))
		if err != nil {
			return "", err
		}
		total += n.Count
	}
	return count(total, "delivery", "deliveries"), nil
}

func (r *request) retryFailed() error {
	f, err := r.findFailures()
	if err != nil {
		return err
	}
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
	return r.ask(q, func() error {
		changed, err := f.change(func(webhook string) (wire.Count, error) { return r.admin.RetryFailed(r.caller, webhook, in) })
		if err != nil {
			return err
		}
		return r.finish(f.back, notice{Text: "Queued " + changed + " again."})
	})
}

func (r *request) dismissFailed() error {
	f, err := r.findFailures()
	if err != nil {
		return err
	}
	return r.ask(question{
		Title:   "Dismiss all that failed?",
		Effects: []string{"This takes " + f.String() + " off the overview. They stay in the log, and you can still retry them."},
		Button:  "Dismiss", Back: f.back,
	}, func() error {
		changed, err := f.change(func(webhook string) (wire.Count, error) { return r.admin.DismissFailed(r.caller, webhook) })
		if err != nil {
			return err
		}
		return r.finish(f.back, notice{Text: "Dismissed " + changed + "."})
	})
}
