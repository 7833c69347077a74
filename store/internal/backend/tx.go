package backend

import (
	"fmt"
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Tx is a transaction that writes. The functions of this file are the writes
// to the queue that every database makes alike. If a method without a result
// fails, the transaction fails.
type Tx interface {
	Catalog

	HasWebhook(id int64) (bool, error)
	SetHealth(webhookID int64, h model.Health) // after Health has read it

	// IsTest reports whether an event is stored and is a test. If so, it is not
	// pruned during the transaction.
	IsTest(event int64) (bool, error)
	AddAlert(e model.Event) error

	// AmendEvents saves what amend makes of those of the events that are stored.
	AmendEvents(numbers []int64, amend func(*model.Event)) error

	// DropUnusedEvents deletes those of the events that no delivery refers to.
	DropUnusedEvents(numbers []int64) error

	// DropDeliveries deletes deliveries, their attempts, and the expired events that only they kept.
	DropDeliveries(all []model.Delivery) error

	// ChangeAccount applies a change to a user's account; see rules.Account.Plus.
	ChangeAccount(userID int64, change rules.Account)

	// Delivery returns one without a status if there is none.
	Delivery(id model.DeliveryID) (model.Delivery, error)

	// SaveDelivery replaces old, and keeps the indexes and counters in step. old has
	// no status for a new delivery, and d has none to delete old.
	SaveDelivery(old, d model.Delivery) error

	// AddBatch notes that d holds the events of d.Batch, and RemoveBatch undoes that.
	AddBatch(d model.Delivery)
	RemoveBatch(d model.Delivery)

	AddAttempt(id model.DeliveryID, a model.Attempt)
	RemoveAttempt(id model.DeliveryID, number int)
	SaveAnnouncement(link dedupe.Link, a dedupe.Announcement)
}

// RoutedWebhooks returns the webhooks that a routing names, once each.
func RoutedWebhooks(r model.Routing) []int64 {
	named := map[int64]bool{}
	for _, route := range slices.Concat(r.Routes, r.Undecided) {
		named[route.Webhook] = true
	}
	return slices.Sorted(maps.Keys(named))
}

// SaveRouting saves the routing of a user's events up to through. state must have
// those of them that await fan-out, and cover the routes and the undecided ones.
func SaveRouting(tx Tx, userID, through int64, r model.Routing, state rules.FanOutState, m rules.Marks) error {
	if err := saveRoutes(tx, r, state); err != nil {
		return err
	}
	tx.ChangeAccount(userID, rules.Account{Routed: through})
	// Pruning has passed these while they waited, and does not come back.
	passed := slices.DeleteFunc(slices.Sorted(maps.Keys(state.Events)), func(number int64) bool { return number > m.Swept })
	return tx.DropUnusedEvents(passed)
}

// MakeRoom saves what [rules.PlanRoom] makes of a user's next events. Without any, it has passed all that are fanned out.
func MakeRoom(tx Tx, userID int64, a rules.Account, events []rules.HeldEvent, limit int64) error {
	if len(events) == 0 {
		tx.ChangeAccount(userID, rules.Account{Passed: a.Routed})
		return nil
	}
	plan := rules.PlanRoom(events, a.Bytes-limit)
	tx.ChangeAccount(userID, plan.Change)
	if err := tx.DropDeliveries(plan.Deliveries); err != nil {
		return err
	}
	return tx.DropUnusedEvents(plan.Events)
}

func saveRoutes(tx Tx, r model.Routing, state rules.FanOutState) error {
	isRemoved := func(route model.Route) bool { return state.Webhooks[route.Webhook].ID == 0 }
	if r.PassesOver && slices.ContainsFunc(slices.Concat(r.Routes, r.Undecided), isRemoved) {
		return fmt.Errorf("a webhook was removed meanwhile: %w", model.ErrStale)
	}
	state.Replaying = map[int64]bool{}
	for id := range state.Webhooks {
		h, err := tx.Health(id)
		if err != nil {
			return err
		}
		state.Replaying[id] = h.Behind > 0
	}
	owed, announcements, heldBack := rules.FanOut(r.Routes, state, tx.Now())
	if err := addDeliveries(tx, owed, rules.FanOutUndecided(r, state, tx.Now()), announcements); err != nil {
		return err
	}
	return amendEvents(tx, r.Amendments, heldBack, state.Events)
}

// SaveReplay saves what [rules.Replay] makes of a replay.
func SaveReplay(tx Tx, r model.Replay, state rules.ReplayState) (model.Replayed, error) {
	plan := rules.Replay(r, state, tx.Now())
	if err := addDeliveries(tx, plan.Deliveries, plan.Undecided, plan.Announcements); err != nil {
		return model.Replayed{}, err
	}
	return plan.Replayed, tx.AmendEvents(plan.Had, func(e *model.Event) { e.HadBy = append(e.HadBy, r.Webhook) })
}

// addDeliveries saves new deliveries, pending and failed, with what Dedupe has noted of them.
func addDeliveries(tx Tx, pending, failed []model.Delivery, announcements map[dedupe.Link]dedupe.Announcement) error {
	err := tx.InBulk(func() error {
		for link, a := range announcements {
			tx.SaveAnnouncement(link, a)
		}
		for _, d := range pending {
			if err := tx.SaveDelivery(model.Delivery{}, d); err != nil {
				return err
			}
			tx.AddBatch(d)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, d := range failed {
		if err := saveLoss(tx, model.Delivery{}, d); err != nil {
			return err
		}
	}
	return nil
}

// amendEvents saves the amendments of the events that awaited fan-out. A webhook from which
// Dedupe held an event back has had its entry too.
func amendEvents(tx Tx, amendments map[int64]model.Amendment, heldBack map[int64][]int64, awaited map[int64]bool) error {
	numbers := slices.Collect(maps.Keys(heldBack))
	var replaced []int64
	for number, a := range amendments {
		if !awaited[number] {
			continue
		}
		if heldBack[number] == nil {
			numbers = append(numbers, number)
		}
		if a.Drops != 0 {
			replaced = append(replaced, a.Drops)
		}
	}
	if numbers == nil {
		return nil
	}
	err := tx.AmendEvents(numbers, func(e *model.Event) {
		a, found := amendments[e.Number]
		if found {
			e.Previous, e.First = a.Previous, a.First
		}
		e.HadBy = slices.Concat(a.HadBy, heldBack[e.Number])
	})
	if err != nil {
		return err
	}
	return tx.DropUnusedEvents(replaced)
}

// SaveResult saves the result of an attempt that was sent to url.
func SaveResult(tx Tx, url string, r model.Result) error {
	if exists, err := tx.HasWebhook(r.ID.Webhook); err != nil || !exists {
		return err
	}
	old, err := tx.Delivery(r.ID)
	if err != nil {
		return err
	}
	var isTest bool
	if old.Status == "" {
		// A test has no delivery before its result. Any other was cancelled and pruned meanwhile.
		if isTest, err = tx.IsTest(r.ID.Event); err != nil || !isTest {
			return err
		}
	}
	d := rules.DeliveryAfter(old, r, tx.Now())
	r.Attempt.Number = d.Attempts
	tx.AddAttempt(d.ID, r.Attempt)
	if d.Attempts > rules.KeptAttempts {
		tx.RemoveAttempt(d.ID, d.Attempts-rules.KeptAttempts)
	}
	if err := tx.SaveDelivery(old, d); err != nil {
		return err
	}

	if r.Status == model.Failed && d.Status == model.Pending {
		r.Alert = "" // It was retried meanwhile.
	}
	if url != "" && rules.ReportsTrouble(r) {
		w, err := tx.Webhook(r.ID.Webhook)
		if err != nil {
			return err
		}
		if w.URL != url { // The trouble was the old URL's.
			r.Lane = nil
			r.Disable = ""
			r.Alert = ""
		}
	}
	return applyToWebhook(tx, r, isTest)
}

// applyToWebhook saves what a result says of its webhook. Most change only its health.
func applyToWebhook(tx Tx, r model.Result, isTest bool) error {
	h, err := tx.Health(r.ID.Webhook)
	if err != nil {
		return err
	}
	h, alert := rules.HealthAfter(h, r)
	h.TestFailed = isTest && r.Status != model.Success
	tx.SetHealth(r.ID.Webhook, h)
	if !alert && r.Disable == "" {
		return nil
	}
	w, err := tx.Webhook(r.ID.Webhook)
	if err != nil {
		return err
	}
	if r.Disable != "" {
		disabled := w
		disabled.Disabled = r.Disable
		if _, err := tx.SaveWebhook(w, disabled); err != nil {
			return err
		}
	}
	if alert {
		return tx.AddAlert(rules.FailingAlert(w, h, r.Alert, r.Attempt.At))
	}
	return nil
}

// Expire fails a delivery if e applies to it, and reports whether that was a loss.
func Expire(tx Tx, old model.Delivery, e rules.Expiry) (lost bool, err error) {
	d, changed := rules.Expire(old, e, tx.Now())
	switch {
	case !changed:
		return false, nil
	case d.Dismissed:
		return false, tx.SaveDelivery(old, d)
	}
	return true, saveLoss(tx, old, d)
}

// saveLoss saves a delivery that failed other than by an attempt, and alerts its owner.
func saveLoss(tx Tx, old, d model.Delivery) error {
	if err := tx.SaveDelivery(old, d); err != nil {
		return err
	}
	h, err := tx.Health(d.ID.Webhook)
	// The first undismissed failure always alerts: an earlier alert may have said only that deliveries are late.
	if err != nil || h.Alerted && rules.Undismissed(h) != 1 {
		return err
	}
	w, err := tx.Webhook(d.ID.Webhook)
	if err != nil {
		return err
	}
	h.Alerted = true
	tx.SetHealth(w.ID, h)
	return tx.AddAlert(rules.FailingAlert(w, h, "a delivery failed: "+d.Reason, tx.Now()))
}

// Gather saves a gathering. The events up to restored came from a backup.
func Gather(tx Tx, g model.Gathering, restored int64) error {
	var from []model.Delivery
	for _, read := range g.From {
		d, err := tx.Delivery(read.ID)
		if err != nil {
			return err
		}
		from = append(from, d)
	}
	changes, err := rules.Gather(g, from, restored, tx.Now())
	if err != nil {
		return err
	}
	// An event may pass from one batch to another, so all leave before any joins.
	for _, c := range changes {
		tx.RemoveBatch(c.Old)
	}
	for _, c := range changes {
		if err := tx.SaveDelivery(c.Old, c.New); err != nil {
			return err
		}
		tx.AddBatch(c.New)
	}
	h, err := tx.Health(g.Webhook)
	if err != nil {
		return err
	}
	h.Tally = g.Tally
	tx.SetHealth(g.Webhook, h)
	return nil
}

// Unbatch gives each event of a batch a delivery of its own, unless the batch has ended or is gone.
func Unbatch(tx Tx, id model.DeliveryID) error {
	batch, err := tx.Delivery(id)
	if err != nil || batch.Status != model.Pending {
		return err
	}
	first, rest := rules.Unbatch(batch)
	tx.RemoveBatch(batch)
	for _, d := range rest {
		if err := tx.SaveDelivery(model.Delivery{}, d); err != nil {
			return err
		}
	}
	return tx.SaveDelivery(batch, first)
}

// EditDelivery saves what edit makes of a delivery, and returns that.
func EditDelivery(tx Tx, id model.DeliveryID, edit DeliveryEdit) (_ model.Delivery, changed bool, err error) {
	old, err := tx.Delivery(id)
	if err == nil && old.Status == "" {
		err = NotFound("delivery", id)
	}
	if err != nil {
		return model.Delivery{}, false, err
	}
	d, changed := edit(old, tx.Now())
	if !changed {
		return d, false, nil
	}
	return d, true, tx.SaveDelivery(old, d)
}
