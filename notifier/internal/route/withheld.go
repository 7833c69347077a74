package route

import (
	"context"
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// BearingOn returns w and those of its owner's others on which it depends what w gets.
func BearingOn(w model.Webhook, others []model.WebhookInfo) []model.WebhookInfo {
	webhooks := []model.WebhookInfo{{Webhook: w}}
	for _, other := range others {
		if w.Fallback && !other.Fallback && other.ID != w.ID {
			webhooks = append(webhooks, other)
		}
	}
	return webhooks
}

// WhyWithheld says why a webhook does not get an event, or returns "". others are the
// owner's webhooks, and earlier is the version before an edit. If ctx ends before the
// filters do, it returns ctx's error.
func WhyWithheld(ctx context.Context, w model.Webhook, others []model.WebhookInfo, e model.Event, earlier model.Version) (string, error) {
	if e.UserID == 0 {
		e.UserID = w.UserID
	}
	if e.UserID != w.UserID {
		return "the event belongs to another user", nil
	}
	webhooks := BearingOn(w, others)
	m := &meter{user: w.UserID, interrupted: ctx.Err}
	defer m.rest()
	if slices.ContainsFunc(webhooks, func(w model.WebhookInfo) bool { return w.Filters() }) {
		m.err = ctx.Err() // The meter asks only after its first slice.
	}

	r, t := New(webhooks), new(newTrial(&e, earlier, m))
	if !r.follows(w.ID, &e) {
		return fmt.Sprintf("the webhook does not follow feed %q", e.Feed.Name), nil
	}
	if reason := r.byID[w.ID].declines(t); reason != "" {
		return reason, nil // The filters of the others, which may be slow, do not matter.
	}
	choices, err := r.choose(t)
	if err != nil {
		return "", err
	}
	switch c := choices[slices.IndexFunc(choices, func(c Choice) bool { return c.ID == w.ID })]; {
	case c.Undecided:
		return errTooCostly.Error(), nil
	case c.passedOver != nil:
		return fmt.Sprintf("the webhook is a fallback, and the entry goes to webhook %q", c.passedOver.Name), nil
	case c.filtered:
		reason := c.filter.explain(&t.present)
		return reason, m.err
	default:
		return c.reason, nil
	}
}

// follows reports whether [Router.choose] has a choice for a webhook.
func (r *Router) follows(webhookID int64, e *model.Event) bool {
	return slices.ContainsFunc(interestsIn(e), func(in interest) bool { return slices.Contains(r.subscribers[in], r.byID[webhookID]) })
}
