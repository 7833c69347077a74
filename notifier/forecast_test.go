package notifier

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAPlanCountsTheMessagesThatLanesSend(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
		began := time.Now()
		var settings history.Settings
		for _, w := range []model.Webhook{
			{Name: "plain"},
			{Name: "digest", Digest: "@every 6h"},
			{Name: "limit", Limit: "3/2h"},
			{Name: "hours", Hours: []string{"08:00-18:00 UTC"}},
			{Name: "all", Digest: "@hourly", Limit: "2/6h", Hours: []string{"08:00-18:00 UTC"}},
			{Name: "batches", Format: "miniflux"},
			{Name: "limited-batches", Format: "miniflux", Limit: "2/2h"},
			{Name: "chat", Format: "discord", Digest: "@daily"},
		} {
			settings.Webhooks = append(settings.Webhooks, r.webhook(r.addWebhook(w)).Webhook)
		}
		r.start()
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 40 {
			r.pass(time.Duration(1+random.IntN(90))*time.Minute + time.Second)
			count := 1 + random.IntN(3)
			if i == 20 {
				count = 230
			}
			r.publish(count)
		}
		r.pass(48 * time.Hour)

		compared, err := history.Compare(t.Context(), r.store, model.AdminID, began, settings, settings, 1)
		r.must(err)
		sent, counted := map[string]int{}, map[string]int{}
		for _, w := range settings.Webhooks {
			sent[w.Name] = int(r.webhook(w.ID).Health.Succeeded)
			counted[w.Name] = compared.Webhooks[w.ID].Before.Messages
		}
		r.equal("messages", counted, sent)
	})
}

func TestADaemonFinishesAReplayThatWasCutOff(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
		began := time.Now()
		events := r.publish(3)
		w := r.webhook(r.addWebhook(model.Webhook{}))
		replay, err := history.ChooseReplay(t.Context(), r.store, w.Webhook, began)
		r.must(err)
		_, done, err := replay.Queue(t.Context())
		r.must(err)
		r.equal("done before fan-out has passed the entries", done, false)

		r.reopen()
		r.start()
		r.pass(time.Minute)
		r.equal("sent", r.sent(w.ID), events)
	})
}
