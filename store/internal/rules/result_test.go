package rules

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestDeliveryAfter(t *testing.T) {
	pending := model.Delivery{Status: model.Pending, QueuedAt: earlier, NextAttemptAt: earlier}
	cancelled, _ := Cancel(pending, earlier)
	for name, c := range map[string]struct {
		before   model.Delivery
		result   model.Result
		want     model.Delivery // but for what every attempt sets
		activity model.Hour
	}{
		"success": {pending, model.Result{Status: model.Success, Spent: true},
			model.Delivery{Status: model.Success, QueuedAt: earlier, EndedAt: now, Spent: 1}, model.Hour{Succeeded: 1}},
		"last failure": {pending, model.Result{Status: model.Failed, Reason: "no"},
			model.Delivery{Status: model.Failed, Reason: "no", QueuedAt: earlier, EndedAt: now}, model.Hour{Failed: 1}},
		"retry": {pending, model.Result{Status: model.Pending, NextAttemptAt: later, Spent: true},
			model.Delivery{Status: model.Pending, QueuedAt: earlier, NextAttemptAt: later, Spent: 1}, model.Hour{Retried: 1}},
		"keeps its place":       {pending, model.Result{Status: model.Pending}, pending, model.Hour{Retried: 1}},
		"cancelled, then retry": {cancelled, model.Result{Status: model.Pending, NextAttemptAt: later}, cancelled, model.Hour{}},
		"cancelled, then fails": {cancelled, model.Result{Status: model.Failed, Reason: "no"}, cancelled, model.Hour{}},
		"cancelled, yet arrives": {cancelled, model.Result{Status: model.Success},
			model.Delivery{Status: model.Success, QueuedAt: earlier, EndedAt: now}, model.Hour{Succeeded: 1}},
		"test": {model.Delivery{}, model.Result{Status: model.Failed},
			model.Delivery{Status: model.Failed, Dismissed: true, QueuedAt: now, EndedAt: now}, model.Hour{Failed: 1}},
	} {
		c.result.Attempt = model.Attempt{At: now, Code: 7, Error: "reply"}
		c.want.Attempts, c.want.LastAttemptAt, c.want.LastCode, c.want.LastError = 1, now, 7, "reply"
		got := DeliveryAfter(c.before, c.result, now)
		same(t, name, got, c.want)
		same(t, name+", activity", Activity(c.before, got), c.activity)
	}
}

func TestHealthAfter(t *testing.T) {
	down := model.Lane{DownSince: earlier}
	for name, c := range map[string]struct {
		before model.Health
		result model.Result
		want   model.Health
		alert  bool
	}{
		"first alert":   {model.Health{}, model.Result{Alert: "down"}, model.Health{Alerted: true}, true},
		"second alert":  {model.Health{Alerted: true}, model.Result{Alert: "down"}, model.Health{Alerted: true}, false},
		"success":       {model.Health{Alerted: true}, model.Result{Status: model.Success}, model.Health{LastSucceededAt: now}, false},
		"lane kept":     {model.Health{Lane: down}, model.Result{}, model.Health{Lane: down}, false},
		"lane replaced": {model.Health{Lane: down}, model.Result{Lane: &model.Lane{}}, model.Health{}, false},
	} {
		c.result.Attempt = model.Attempt{At: now, Code: 7, Error: "reply"}
		c.want.LastAttemptedAt, c.want.LastCode, c.want.LastError = now, 7, "reply"
		got, alert := HealthAfter(c.before, c.result)
		same(t, name, got, c.want)
		same(t, name+", alert", alert, c.alert)
	}
}

func TestAnAlertDatesFromWhenTheWebhookWentDown(t *testing.T) {
	w := model.Webhook{ID: 3, UserID: 2, Name: "ci"}
	for downSince, want := range map[time.Time]time.Time{{}: now, earlier: earlier} {
		got := FailingAlert(w, model.Health{Lane: model.Lane{DownSince: downSince}}, "why", now)
		same(t, "event", got, model.Event{
			Type: model.WebhookFailing, UserID: 2,
			Alert: model.Alert{Reason: "why", Since: want, WebhookID: 3, WebhookName: "ci"},
		})
	}
}
