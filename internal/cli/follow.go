package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const followInterval = time.Second

// A tail finds what changed in the log between two looks. It sees every new
// delivery, and the changes of those on the first page, so a look costs the
// same however long the log is.
type tail struct {
	page   func(ctx context.Context, after string) (wire.List[wire.Delivery], error)
	seen   map[string]deliveryState // nil before the first look
	newest int64                    // the highest event number that a look has reached
}

type deliveryState struct {
	status   string
	attempts int
}

func stateOf(d wire.Delivery) deliveryState { return deliveryState{d.Status, d.Attempts} }

// look returns the deliveries that are new or changed, oldest first.
func (t *tail) look(ctx context.Context) ([]wire.Delivery, error) {
	var changed []wire.Delivery
	seen, newest := map[string]deliveryState{}, t.newest
	for after := ""; ; {
		page, err := t.page(ctx, after)
		if err != nil {
			return nil, err
		}
		for _, d := range page.Data {
			seen[d.ID], newest = stateOf(d), max(newest, eventNumber(d.ID))
			before, known := t.seen[d.ID]
			// On a later page, an unknown delivery may just be older than the last look reached.
			if seen[d.ID] != before && (known || after == "" || eventNumber(d.ID) > t.newest) {
				changed = append(changed, d)
			}
		}
		after = string(page.Next)
		newest = max(newest, eventNumber(after))
		if t.seen == nil || after == "" || eventNumber(after) < t.newest {
			break
		}
	}
	t.seen, t.newest = seen, newest
	slices.Reverse(changed)
	return changed, nil
}

// eventNumber returns zero for what is not a delivery's id.
func eventNumber(id string) int64 {
	parsed, _ := model.ParseDeliveryID(id)
	return parsed.Event
}

// follow prints the latest deliveries and then each change, until ctx ends.
// It disconnects between looks, so that a daemon can start or stop meanwhile.
func (a *app) follow(ctx context.Context, query wire.DeliveryQuery, limit int) error {
	t := tail{page: func(ctx context.Context, after string) (wire.List[wire.Delivery], error) {
		query.Page = wire.Page{After: after, Limit: wire.MaxPageSize}
		return call[wire.List[wire.Delivery]](ctx, a, get("/v1/deliveries", query.Values()))
	}}
	changed, err := t.look(ctx)
	err = cmp.Or(err, a.disconnect())
	if err != nil {
		return err
	}
	if limit > 0 {
		changed = changed[max(0, len(changed)-limit):]
	}
	a.sayIfIdle("nothing is polled or sent")
	a.hint("%s", faint("Following deliveries; Ctrl-C stops."))
	for reachable := true; ; reachable = err == nil {
		for _, d := range changed {
			a.printChange(d)
		}
		if err := a.stdout.failure(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
		changed, err = t.look(ctx)
		err = cmp.Or(err, a.disconnect())
		if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.HTTPStatus() < http.StatusInternalServerError {
			return err
		}
		if err != nil && reachable && ctx.Err() == nil {
			a.stderr.labelled(caution("warning:"), err.Error()+"; still trying")
		}
	}
}

func (a *app) printChange(d wire.Delivery) {
	if a.json {
		_ = a.stdout.jsonLine(d) // the printer keeps the error
		return
	}
	at := slices.MaxFunc([]wire.Time{d.CreatedAt, d.LastAttemptedAt, d.EndedAt}, func(a, b wire.Time) int { return a.Compare(b.Time) })
	a.stdout.columns([]int{8, 22, 7, 10}, clock(at), d.ID, state(d.Status), d.Webhook, subject(d), faint(result(d)))
}
