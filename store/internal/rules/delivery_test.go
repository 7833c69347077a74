package rules

import (
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestRetryCancelAndExpire(t *testing.T) {
	waiting := model.Delivery{Status: model.Pending, QueuedAt: earlier, NextAttemptAt: later, Attempts: 3, Spent: 2}
	failed := func(reason string) model.Delivery {
		return model.Delivery{Status: model.Failed, Reason: reason, Dismissed: reason == model.ReasonCancelled, QueuedAt: earlier, EndedAt: now, Attempts: 3, Spent: 2}
	}
	same(t, "retry of a pending one", Retry(waiting, now), model.Delivery{Status: model.Pending, Stage: model.StageRetried, QueuedAt: now, Attempts: 3, Spent: 2})
	same(t, "retry of a failed one", Retry(failed("no"), now), model.Delivery{Status: model.Pending, Stage: model.StageRetried, QueuedAt: now, Attempts: 3})

	cancel := func(d model.Delivery) (model.Delivery, bool) { return Cancel(d, now) }
	expire := func(cutoff time.Time) func(model.Delivery) (model.Delivery, bool) {
		return func(d model.Delivery) (model.Delivery, bool) {
			return Expire(d, Expiry{QueuedBefore: cutoff, Reason: ReasonExpired}, now)
		}
	}
	for name, c := range map[string]struct {
		rule         func(model.Delivery) (model.Delivery, bool)
		before, want model.Delivery
		changed      bool
	}{
		"cancel":               {cancel, waiting, failed(model.ReasonCancelled), true},
		"cancel an ended one":  {cancel, failed("no"), failed("no"), false},
		"expire":               {expire(now), waiting, failed(ReasonExpired), true},
		"expire at the cutoff": {expire(earlier), waiting, waiting, false},
		"expire an ended one":  {expire(now), failed("no"), failed("no"), false},
	} {
		got, changed := c.rule(c.before)
		same(t, name, got, c.want)
		same(t, name+", changed", changed, c.changed)
	}
}

func TestRetriedInBulk(t *testing.T) {
	retried := func(d model.Delivery, since time.Time) bool {
		_, changed := EditUndelivered(d, model.UndeliveredEdit{Since: since}, now)
		return changed
	}
	for endedAt, want := range map[time.Time]bool{earlier: false, now: true, later: true} {
		same(t, fmt.Sprint(endedAt), retried(model.Delivery{EndedAt: endedAt}, now), want)
	}
	for name, d := range map[string]model.Delivery{"dismissed": {Dismissed: true}, "cancelled by an older version": {Reason: model.ReasonCancelled}} {
		same(t, name, retried(d, time.Time{}), false)
	}
}

func TestUnbatch(t *testing.T) {
	batch, want := NewDelivery(1, []int64{5, 6, 7}, earlier), NewDelivery(1, []int64{5}, earlier)
	batch.NextAttemptAt = later
	batch.Attempts, want.Attempts = 2, 2
	first, rest := Unbatch(batch)
	same(t, "first", first, want)
	same(t, "rest", rest, []model.Delivery{NewDelivery(1, []int64{6}, earlier), NewDelivery(1, []int64{7}, earlier)})
}

func TestNextDue(t *testing.T) {
	for name, c := range map[string]struct {
		heads Heads
		event int64
		next  time.Time
	}{
		"empty queue":             {},
		"only a new one":          {heads: Heads{AtOnce: Queued{Event: 5}}, event: 5},
		"retry due this instant":  {heads: Heads{Earliest: Queued{3, now}}, event: 3},
		"retry not due":           {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{3, earlier}}, next: later},
		"new one passes it":       {heads: Heads{AtOnce: Queued{Event: 5}, Earliest: Queued{3, later}}, event: 5},
		"due retry is older":      {heads: Heads{AtOnce: Queued{Event: 5}, Earliest: Queued{3, earlier}}, event: 3},
		"replayed one is older":   {heads: Heads{AtOnce: Queued{Event: 2}, Earliest: Queued{3, earlier}}, event: 2},
		"clock went back":         {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{4, later}}, event: 4},
		"clock went back a touch": {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{4, now.Add(clockSlack)}}, next: later},
	} {
		event, next := NextDue(c.heads, now)
		same(t, name, event, c.event)
		same(t, name+", next", next, c.next)
	}
}
