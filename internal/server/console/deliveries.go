package console

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const pageSize = 50

type deliveriesPage struct {
	wire.List[wire.Delivery]
	Menu   webhookMenu
	Failed int64 // and not dismissed, of the chosen webhook or of all

	Digests []string // that hold entries of the chosen feed, but are listed under another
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
	query := wire.DeliveryQuery{
		Webhook: r.form.Get("webhook"), Feed: r.form.trimmed("feed"), Status: r.form.Get("status"),
		Since: r.inZone(r.form.Get("since")), Until: r.untilInZone(r.form.Get("until")), Undismissed: r.form.on("undismissed"),
		Page: wire.Page{After: r.form.Get("after"), Limit: pageSize},
	}
	page.List, page.Digests, err = r.admin.DeliveriesAndDigests(r.caller, query)
	return r.showForm("deliveries", page, err)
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

func (r *request) scopeOf(f failures) *scope {
	return &scope{r.caller, f.webhook.ID, model.Failed, f.counts.Undismissed()}
}

// changeFailures calls do for each webhook that has any, and returns how many deliveries that changed.
func (r *request) changeFailures(f failures, do func(webhook string) (wire.Count, error)) (total int, warnings []string, _ error) {
	webhooks := []wire.Webhook{f.webhook}
	if f.webhook.ID == 0 {
		all, err := r.admin.Webhooks(r.caller, wire.Page{})
		if err != nil {
			return 0, nil, err
		}
		webhooks = all.Data
	}
	for _, w := range webhooks {
		if w.Deliveries.Failed == 0 {
			continue
		}
		n, err := do(fmt.Sprint(w.ID))
		if err != nil {
			return 0, nil, err
		}
		total += n.Count
		if n.Warning != "" {
			warnings = append(warnings, w.Name+": "+n.Warning)
		}
	}
	if more := len(warnings) - namesPerLine; more > 0 {
		warnings = append(warnings[:namesPerLine], "Nothing goes out yet to "+count(more, "more webhook", "more webhooks")+".")
	}
	return total, warnings, nil
}

func deliveries(n int) string { return count(n, "delivery", "deliveries") }

// retryFailed keeps to the feed that the list was filtered by.
func (r *request) retryFailed(f failures) error {
	in := wire.RetryFailed{Feed: wire.Ref(r.URL.Query().Get("feed")), Since: r.inZone(r.form.Get("since")), Dismissed: r.form.on("dismissed")}
	effect := "This queues " + f.String() + " again, from every feed."
	if in.Feed != "" {
		effect = "Of " + f.String() + ", this queues again those from the feed " + string(in.Feed) + "."
	}
	q := question{
		Title:   "Retry all that failed?",
		Effects: []string{effect + " Each keeps its id, so a receiver can tell a repeat."},
		Input:   &field{Name: "since", Label: "Only those that failed since", Placeholder: "Any time", Hint: "A date such as 2026-03-02, or how long ago, such as 2d."},
		Button:  "Retry", Back: f.back, Covers: r.scopeOf(f),
	}
	if f.counts.Dismissed > 0 {
		q.Option = &field{Name: "dismissed", Label: "Also send any that were cancelled or dismissed", Hint: "A failed test is not sent."}
	}
	return r.ask(q, func() (notice, error) {
		n, warnings, err := r.changeFailures(f, func(webhook string) (wire.Count, error) { return r.admin.RetryFailed(r.caller, webhook, in) })
		return changed("Queued "+deliveries(n)+" again.", n, warnings...), err
	})
}

func (r *request) dismissFailed(f failures) error {
	return r.ask(question{
		Title:   "Dismiss all that failed?",
		Effects: []string{"This takes " + f.String() + " off the overview. They stay in the log, and you can still retry them."},
		Button:  "Dismiss", Back: f.back, Covers: r.scopeOf(f),
	}, func() (notice, error) {
		n, _, err := r.changeFailures(f, func(webhook string) (wire.Count, error) { return r.admin.DismissFailed(r.caller, webhook) })
		return changed("Dismissed "+deliveries(n)+".", n), err
	})
}
