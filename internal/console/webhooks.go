package console

import (
	"fmt"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	recentDeliveries = 10
	listedFeeds      = 20
)

func (r *request) webhooks() error {
	list, err := r.admin.Webhooks(r.caller)
	if err != nil {
		return err
	}
	return r.show("webhooks", list.Data)
}

type webhookPage struct {
	wire.Webhook
	Recent    []wire.Delivery
	MoreFeeds int // beyond those in Feeds
}

func (r *request) webhook() error { return r.showWebhook(nil) }

func (r *request) showWebhook(testErr error) error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	recent, err := r.admin.Deliveries(r.caller, wire.DeliveryQuery{Webhook: fmt.Sprint(w.ID), Page: wire.Page{Limit: recentDeliveries}})
	if err != nil {
		return err
	}
	page := webhookPage{w, recent.Data, max(len(w.Feeds)-listedFeeds, 0)}
	page.Feeds = first(w.Feeds, listedFeeds)
	return r.showForm("webhook", page, testErr)
}

func (r *request) findWebhook() (wire.Webhook, error) {
	return r.admin.Webhook(r.caller, r.PathValue("webhook"))
}

func (r *request) testWebhook() error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	test := wire.Test{Feed: wire.Ref(r.form.trimmed("feed")), DryRun: r.form.on("dryRun")}
	result, err := r.admin.TestWebhook(r.Context(), r.caller, fmt.Sprint(w.ID), test)
	if err != nil {
		return r.showWebhook(err)
	}
	path := webhookPath(w.ID)
	if test.Feed != "" {
		path = withQuery(path, url.Values{"feed": {string(test.Feed)}})
	}
	return r.finish(path, notice{Test: &result})
}

func (r *request) pauseWebhook() error {
	w, err := r.admin.UpdateWebhook(r.Context(), r.caller, r.PathValue("webhook"), wire.WebhookPatch{Paused: wire.Set(r.form.on("paused"))})
	if err != nil {
		return err
	}
	if w.Paused {
		return r.finish(webhookPath(w.ID), notice{Text: "Paused. Its deliveries wait until you resume it."})
	}
	return r.finish(webhookPath(w.ID), notice{Text: "Resumed."})
}

func (r *request) rotateSecret() error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	return r.ask(question{
		Title:   "Rotate the secret of " + w.Name + "?",
		Effects: []string{"You get a new secret, shown once. The old one keeps signing for a while, so that you have time to update the receiver."},
		Input:   &field{Name: "overlap", Label: "The old secret signs for", Placeholder: "24h", Hint: "Write 0 to end it at once, if it has leaked."},
		Button:  "Rotate secret", Back: webhookPath(w.ID),
	}, func() error {
		in := wire.RotateSecret{Overlap: r.form.duration("overlap")}
		if err := r.form.err(); err != nil {
			return err
		}
		rotated, err := r.admin.RotateSecret(r.caller, fmt.Sprint(w.ID), in)
		if err != nil {
			return err
		}
		return r.finish(webhookPath(w.ID), notice{Text: "This is the new signing secret.", Secret: rotated.Secret})
	})
}

func (r *request) cancelPending() error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	return r.ask(question{
		Title:   "Cancel what waits for " + w.Name + "?",
		Effects: []string{"It has " + pending(w.Deliveries.Pending) + ". A cancelled delivery is marked as failed, and you can still retry it."},
		Input:   &field{Name: "feed", Label: "Only from this feed", Placeholder: "All feeds", Hint: "A feed's name."},
		Button:  "Cancel deliveries", Danger: true, Back: webhookPath(w.ID),
	}, func() error {
		n, err := r.admin.CancelPending(r.caller, fmt.Sprint(w.ID), wire.CancelPending{Feed: wire.Ref(r.form.trimmed("feed"))})
		if err != nil {
			return err
		}
		return r.finish(webhookPath(w.ID), notice{Text: "Cancelled " + count(n.Count, "delivery", "deliveries") + "."})
	})
}

func (r *request) removeWebhook() error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	return r.askToRemove(question{
		Title:   "Remove " + w.Name + "?",
		Effects: []string{"The webhook, its secret and its log of deliveries are removed for good. To stop it for a while, pause it instead."},
		Button:  "Remove webhook", Back: webhookPath(w.ID),
	}, w.Deliveries.Pending, func(force bool) error {
		if err := r.admin.RemoveWebhook(r.caller, fmt.Sprint(w.ID), force); err != nil {
			return err
		}
		return r.finish("webhooks", notice{Text: "Removed " + w.Name + "."})
	})
}

// askToRemove discards pending deliveries only if the page that was confirmed
// warned of some. If the first came meanwhile, it asks again.
func (r *request) askToRemove(q question, waiting int64, remove func(force bool) error) error {
	q.Danger = true
	if waiting == 0 {
		q.Effects = append(q.Effects, "No delivery is pending.")
	} else if q.Warning = "This discards " + pending(waiting) + "."; !r.form.on("warned") {
		return r.show("question", q)
	}
	return r.ask(q, func() error { return remove(r.form.on("warned")) })
}

func pending(n int64) string { return count(n, "pending delivery", "pending deliveries") }
