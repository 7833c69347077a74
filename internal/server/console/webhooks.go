package console

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	recentDeliveries = 10
	shownFeeds       = 20
)

func (r *request) webhooks() error {
	list, err := r.admin.Webhooks(r.caller, wire.Page{After: r.form.Get("after"), Limit: pageSize})
	return r.showForm("webhooks", list, err)
}

type webhookPage struct {
	wire.Webhook
	Recent    []wire.Delivery
	Listed    []wire.Feed // the first of Feeds
	MoreFeeds int         // beyond those in Listed
	TestFeeds []wire.Feed // to choose from, after a test that named none
}

func (p webhookPage) standing() standing {
	s := stateOf(p.Webhook)
	if p.Wait != nil && (p.Health == wire.HealthOK || p.Health == wire.HealthNew) {
		s = waiting
	}
	return standingOf(s, p.HealthDetail, p.Warnings)
}

func (r *request) webhook(w wire.Webhook) error { return r.showWebhook(w, nil, nil) }

func (r *request) showWebhook(w wire.Webhook, testFeeds []wire.Feed, testErr error) error {
	recent, err := r.admin.Deliveries(r.caller, wire.DeliveryQuery{Webhook: fmt.Sprint(w.ID), Page: wire.Page{Limit: recentDeliveries}})
	if err != nil {
		return err
	}
	listed, err := r.listedFeeds(w)
	if err != nil {
		return err
	}
	return r.showForm("webhook", webhookPage{w, recent.Data, listed, len(w.Feeds) - len(listed), testFeeds}, testErr)
}

// listedFeeds returns the first of the feeds that w lists by name.
func (r *request) listedFeeds(w wire.Webhook) ([]wire.Feed, error) {
	var feeds []wire.Feed
	for _, ref := range first(w.Feeds, shownFeeds) {
		f, err := r.admin.Feed(r.caller, string(ref))
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, f)
	}
	return feeds, nil
}

func findWebhook(r *request) (wire.Webhook, error) {
	return r.admin.Webhook(r.caller, r.PathValue("webhook"))
}

func (r *request) pauseWebhook() error {
	w, err := r.admin.UpdateWebhook(r.Context(), r.caller, r.PathValue("webhook"), wire.WebhookPatch{Paused: wire.Set(r.form.on("paused"))})
	if err != nil {
		return err
	}
	return r.finish(webhookPath(w.ID), pauseNotice(w.Paused, w.Health, "Its deliveries wait until you resume it."))
}

func (r *request) rotateSecret(w wire.Webhook) error {
	if !w.Signed() {
		return &wire.Error{Code: wire.CodeInvalid, Message: "messages to " + w.Format + " are not signed, so there is no secret to rotate"}
	}
	effect := "You get a new secret, shown once. Both it and the old one sign for a while, so that you have time to update the receiver."
	if w.SingleSignature() {
		effect = "You get a new secret, shown once. The format " + w.Format + " has room for one signature, so only the old secret signs until " +
			"the time below is over. Change the receiver then, and not before, or have it accept both."
	}
	return r.ask(question{
		Title: "Rotate the secret of " + w.Name + "?", Effects: []string{effect}, Warning: admin.RotationWarning(w),
		Input:  &field{Name: "overlap", Label: "The old secret signs for", Placeholder: "24h", Hint: "Write 0 to end it at once, if it has leaked."},
		Button: "Rotate secret", Back: webhookPath(w.ID),
	}, func() (notice, error) {
		in := wire.RotateSecret{Overlap: r.form.duration("overlap")}
		if err := r.form.err(); err != nil {
			return notice{}, err
		}
		rotated, err := r.admin.RotateSecret(r.caller, fmt.Sprint(w.ID), in)
		return notice{Text: "This is the new signing secret.", Secret: rotated.Secret, Warnings: rotated.Warnings}, err
	})
}

func (r *request) cancelPending(w wire.Webhook) error {
	return r.ask(question{
		Title: "Cancel what waits for " + w.Name + "?",
		Effects: []string{"It has " + pending(w.Deliveries.Pending) + ", where a digest or batch counts as one. " +
			"A cancelled delivery stays in the log, and is sent only if you ask for it."},
		Input:  &field{Name: "feed", Label: "Only from this feed", Placeholder: "All feeds", Hint: "A feed's name, also if you have removed it. A digest that holds other feeds too is spared."},
		Button: "Cancel deliveries", Danger: true, Back: webhookPath(w.ID), Covers: new(r.queueOf(w)),
	}, func() (notice, error) {
		n, err := r.admin.CancelPending(r.caller, fmt.Sprint(w.ID), wire.CancelPending{Feed: wire.Ref(r.form.trimmed("feed"))})
		return changed("Cancelled "+deliveries(n.Count)+".", n.Count, n.Warning), err
	})
}

func (r *request) removeWebhook(w wire.Webhook) error {
	return r.askToRemove(w.Name, question{
		Effects: []string{"The webhook, its secret and its log of deliveries are removed for good. To stop it for a while, pause it instead."},
		Button:  "Remove webhook", Back: webhookPath(w.ID), Next: "webhooks",
	}, r.queueOf(w), func(force bool) error {
		return r.admin.RemoveWebhook(r.caller, fmt.Sprint(w.ID), "", force)
	})
}

func (r *request) queueOf(w wire.Webhook) scope {
	return scope{r.caller, w.ID, model.Pending, w.Deliveries.Pending}
}

func pending(n int64) string { return count(n, "pending delivery", "pending deliveries") }

// testWebhook sends a ping, or an entry if the form has an input for its feed.
func (r *request) testWebhook(w wire.Webhook) error {
	if r.form.Has("candidate") {
		r.form.Set("feed", r.form.Get("candidate"))
	}
	test := wire.Test{Feed: wire.Ref(r.form.trimmed("feed")), DryRun: r.form.on("dryRun")}
	if r.form.Has("feed") && test.Feed == "" {
		return r.offerTestFeeds(w)
	}
	result, err := r.admin.TestWebhook(r.Context(), r.caller, fmt.Sprint(w.ID), test)
	if err != nil {
		return r.showWebhook(w, nil, err)
	}
	path := webhookPath(w.ID)
	if test.Feed != "" {
		path = withQuery(path, url.Values{"feed": {string(test.Feed)}})
	}
	w, err = findWebhook(r)
	if err != nil {
		return err
	}
	return r.finish(path, testNotice(result, w))
}

// testNotice takes the webhook as the test has left it.
func testNotice(result wire.TestResult, w wire.Webhook) notice {
	n := notice{Test: &result, Warnings: result.Warnings}
	if result.Status != wire.StatusFailed {
		return n
	}
	n.Tone = bad
	if w.TestFailed || w.Health == wire.HealthFailing {
		n.Describes = stateOf(w)
	}
	return n
}

func (r *request) offerTestFeeds(w wire.Webhook) error {
	feeds, err := r.testFeeds(w)
	if err != nil {
		return err
	}
	advice := "choose a feed below, or type the name of any other"
	if len(feeds) == 0 {
		advice = "you have no feed to take an entry from; add one, or use “Send test” for a ping"
	}
	return r.showWebhook(w, feeds, &wire.Error{Code: wire.CodeInvalid, Field: "feed", Message: advice})
}

// testFeeds returns the first feeds that w gets or, if it chooses none, the user's first.
func (r *request) testFeeds(w wire.Webhook) ([]wire.Feed, error) {
	feeds, err := r.listedFeeds(w)
	if err != nil {
		return nil, err
	}
	page := wire.Page{Limit: shownFeeds}
	for _, tag := range w.Tags {
		tagged, err := r.admin.Feeds(r.caller, wire.FeedQuery{Tag: tag, Page: page})
		if err != nil {
			return nil, err
		}
		for _, f := range tagged.Data {
			if !slices.ContainsFunc(feeds, func(other wire.Feed) bool { return other.ID == f.ID }) {
				feeds = append(feeds, f)
			}
		}
	}
	if len(feeds) > 0 {
		return first(feeds, shownFeeds), nil
	}
	all, err := r.admin.Feeds(r.caller, wire.FeedQuery{Page: page})
	return all.Data, err
}
