package admin

import (
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// RetryDelivery sends a delivery again under the same id, whatever its state.
// With unlessDelivered, one that has arrived is returned as it is.
func (a *Admin) RetryDelivery(c Caller, webhook, id string, unlessDelivered bool) (wire.Delivery, error) {
	if err := a.spend(c, 1); err != nil {
		return wire.Delivery{}, err
	}
	if unlessDelivered {
		return a.editUndelivered(c, webhook, id, model.UndeliveredEdit{})
	}
	return a.changeDelivery(c, webhook, id, a.store.Retry)
}

// DismissDelivery marks a failed delivery as needing no attention. Any other is left as it is.
func (a *Admin) DismissDelivery(c Caller, webhook, id string) (wire.Delivery, error) {
	return a.editUndelivered(c, webhook, id, model.UndeliveredEdit{Dismiss: true})
}

func (a *Admin) editUndelivered(c Caller, webhook, ref string, e model.UndeliveredEdit) (wire.Delivery, error) {
	return a.changeDelivery(c, webhook, ref, func(id model.DeliveryID) (model.Delivery, error) {
		e.WebhookID, e.Event = id.Webhook, id.Event
		d, _, err := a.store.EditUndelivered(e)
		return d, err
	})
}

// CancelDelivery fails a pending delivery. One that has ended is left as it is.
func (a *Admin) CancelDelivery(c Caller, webhook, id string) (wire.Delivery, error) {
	return a.changeDelivery(c, webhook, id, a.store.Cancel)
}

func (a *Admin) changeDelivery(c Caller, webhook, id string, change func(model.DeliveryID) (model.Delivery, error)) (wire.Delivery, error) {
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	d.job.Delivery, err = change(d.job.ID)
	if err != nil {
		return wire.Delivery{}, err
	}
	return viewDelivery(d.job, d.webhook), nil
}

// RetryFailed sends a webhook's failed deliveries again. It never sends tests,
// and those that were cancelled or dismissed only if asked to.
func (a *Admin) RetryFailed(c Caller, webhook string, in wire.RetryFailed) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	since, err := parseTime("since", in.Since)
	if err != nil {
		return wire.Count{}, err
	}
	most := w.Health.Failed
	if !in.Dismissed {
		most -= w.Health.Dismissed
	}
	if err := a.spend(c, int(most)); err != nil {
		return wire.Count{}, err
	}
	_, n, err := a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: w.ID, Since: since, Dismissed: in.Dismissed})
	return wire.Count{Count: n}, err
}

// DismissFailed marks all of a webhook's failed deliveries as needing no attention.
func (a *Admin) DismissFailed(c Caller, webhook string) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	_, n, err := a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: w.ID, Dismiss: true})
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
