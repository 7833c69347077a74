package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// This file is the page of one delivery, and its buttons.

const (
	// retryWait is how long a retry waits to show its result with the page.
	retryWait = 2 * time.Second

	// namedEntries is how many of a digest's entries a question names.
	namedEntries = 10
)

func deliveryPath(id string) string { return "deliveries/" + id }

type deliveryPage struct {
	wire.DeliveryDetail
	Receiver wire.Webhook
}

func (p deliveryPage) standing() standing {
	c := standing{state: stateOf(p.Delivery)}
	switch {
	case p.Status == wire.StatusSuccess:
		c.Detail = "The receiver accepted it " + relative(time.Until(p.EndedAt.Time)) + "."
	case p.Status == wire.StatusFailed:
		c.Detail = string(cmp.Or(p.Reason, p.LastError))
	case p.NextAttemptAt.IsZero(), p.Receiver.Health == wire.HealthThrottled && p.Wait == nil:
		c.Detail = fmt.Sprintf("The webhook is %s. %s", p.Receiver.Health, p.Receiver.HealthDetail)
	case p.Wait != nil:
		c.Detail = "It waits " + p.Wait.Detail + "."
	case p.LastError != "":
		c.Detail = "The last attempt failed: " + string(p.LastError)
	case p.Attempts > 0:
		c.Detail = "It waits to be sent again."
	default:
		c.Detail = "It waits for its first attempt."
	}
	return c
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

// orItsDigest leads to the digest that a delivery has joined. What was asked of the one entry is not done to the digest.
func orItsDigest(h handler) handler {
	return func(r *request) error {
		err := h(r)
		digest := wire.DigestIn(err)
		if digest == "" {
			return err
		}
		n := notice{Tone: idle, Text: "The entry that you asked for is now part of this digest."}
		if r.posted() {
			return r.refuseAt(deliveryPath(digest), notice{Tone: warn, Text: n.Text + " Nothing was changed."}, err)
		}
		_ = r.leaveNotice(deliveryPath(digest), n) // The digest is worth showing without it.
		return r.redirect(deliveryPath(digest))
	}
}

// retryDelivery sends a second copy only if the button said so, since the page
// may be older than the delivery's success.
func (r *request) retryDelivery() error {
	d, err := r.admin.RetryDelivery(r.caller, "", r.PathValue("delivery"), !r.form.on("again"))
	if err != nil {
		return err
	}
	return r.finish(deliveryPath(d.ID), retryNotice(d, r.awaitAttempt(d)))
}

// retryNotice compares a delivery as its retry left it with what has become of it since.
func retryNotice(queued, now wire.Delivery) notice {
	sent := "Sent"
	if queued.Attempts > 0 {
		sent = "Sent again"
	}
	switch {
	case queued.Status == wire.StatusSuccess:
		return notice{Text: "It has arrived meanwhile, so it was not sent again."}
	case now.Status == wire.StatusSuccess:
		return notice{Text: sent + ", and delivered.", Describes: stateOf(now)}
	case now.Attempts > queued.Attempts:
		return notice{Tone: bad, Text: sent + ", and it failed: " + string(now.LastError), Describes: stateOf(now)}
	case queued.Warning != "":
		return notice{Text: "Queued, but not sent yet."}
	}
	return notice{Text: "Queued to go at once."}
}

// awaitAttempt returns d after its next attempt if that is made soon, or else as it is.
func (r *request) awaitAttempt(d wire.Delivery) wire.Delivery {
	if d.NextAttemptAt.IsZero() || time.Until(d.NextAttemptAt.Time) > retryWait {
		return d
	}
	for wait := retryWait / 128; wait < retryWait; wait *= 2 {
		time.Sleep(wait)
		if now, err := r.admin.Delivery(r.caller, "", d.ID); err == nil && now.Attempts > d.Attempts {
			return now.Delivery
		}
	}
	return d
}

// cancelDelivery cancels only as many entries as the page has shown. If there are more by now, it asks.
func (r *request) cancelDelivery() error {
	d, err := r.admin.CancelDelivery(r.caller, "", r.PathValue("delivery"), max(r.form.integer("entries"), 1))
	if digest := wire.DigestIn(err); digest != "" {
		r.audit.Failed(err)
		return r.redirect(deliveryPath(digest) + "/cancel")
	}
	if err != nil {
		return err
	}
	return r.finish(deliveryPath(d.ID), cancelNotice(d))
}

func cancelNotice(d wire.Delivery) notice {
	n := notice{Tone: warn, Describes: stateOf(d)}
	switch {
	case d.Status == wire.StatusSuccess:
		n.Text = "It was delivered before it could be cancelled."
	case !d.Cancelled:
		return notice{Text: "It had ended already, so there was nothing to cancel."}
	case d.Warning != "":
		n.Text = "No further attempt is made. " + d.Warning
	case d.Bundle() != "":
		n.Tone, n.Text = idle, "Cancelled the "+d.Bundle()+". You can still retry it."
	default:
		n.Tone, n.Text = idle, "Cancelled. You can still retry it."
	}
	return n
}

// askToCancel names the entries that would be cancelled together.
func (r *request) askToCancel() error {
	d, err := r.admin.Delivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	if d.Status != wire.StatusPending || d.Bundle() == "" {
		n := notice{Tone: warn, Text: "Nothing was cancelled."}
		if d.Bundle() != "" {
			n.Text = "Nothing was cancelled: the entry is part of this " + d.Bundle() + "."
		}
		_ = r.leaveNotice(deliveryPath(d.ID), n) // The delivery is worth showing without it.
		return r.redirect(deliveryPath(d.ID))
	}
	return r.show("cancel", cancelPage{d.Delivery, first(d.Entries, namedEntries)})
}

type cancelPage struct {
	wire.Delivery
	Named []wire.DeliveredEntry
}

// Unnamed returns how many entries follow Named.
func (p cancelPage) Unnamed() int { return p.BatchSize - len(p.Named) }

func (r *request) dismissDelivery() error {
	d, err := r.admin.DismissDelivery(r.caller, "", r.PathValue("delivery"))
	if err != nil {
		return err
	}
	if !d.Dismissed {
		return r.finish(deliveryPath(d.ID), notice{Tone: warn, Text: "It was retried meanwhile, so there is no failure to dismiss."})
	}
	return r.finish(deliveryPath(d.ID), notice{Text: "Dismissed. You can still retry it.", Describes: stateOf(d)})
}
