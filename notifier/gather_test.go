package notifier

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A bubble's clock begins on a Saturday, at midnight UTC.

// sizes returns how many entries each request to a webhook held, negated for one that was no digest.
func (r *rig) sizes(webhook int64) (sizes []int) {
	for _, a := range r.requests(webhook) {
		body, err := a.GetBody()
		r.must(err)
		data, err := io.ReadAll(body)
		r.must(err)
		var payload struct {
			Type string
			Data struct{ Items []struct{} }
		}
		r.must(json.Unmarshal(data, &payload))
		if payload.Type == "digest" {
			sizes = append(sizes, len(payload.Data.Items))
		} else {
			sizes = append(sizes, -1)
		}
	}
	return sizes
}

// carried returns the events of the deliveries that a webhook accepted.
func (r *rig) carried(webhook int64) (events []int64) {
	for _, first := range r.accepted(webhook) {
		job, _ := r.delivery(webhook, first)
		events = slices.Concat(events, []int64{first}, job.Batch)
	}
	return events
}

func TestADigestGoesAtItsTurnAndAlertsAtOnce(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Digest: "TZ=UTC 0 9 * * *", Events: []model.EventType{model.ItemCreated, model.FeedFailing}})
		nine := time.Now().Add(9 * time.Hour)
		r.start()
		events := r.publish(3)
		r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: []model.Event{{Type: model.FeedFailing}}}))
		r.pass(9*time.Hour - time.Second)
		r.equal("before the turn", r.sizes(hook), []int{-1})
		job, attempts := r.delivery(hook, events[2])
		r.equal("waiting, until, attempts", []any{job.Waiting, job.NextAttemptAt, len(attempts)}, []any{true, nine, 0})
		stats, err := r.store.Stats()
		r.must(err)
		r.equal("the oldest that is overdue", stats.OldestPending, time.Time{})

		r.pass(25 * time.Hour)
		r.publish(1)
		r.pass(24 * time.Hour)
		r.equal("after three turns", r.sizes(hook), []int{-1, 3, 1})
		r.equal("when", r.requests(hook)[1].at, nine)
	})
}

func TestAMissedTurnIsMadeUpOnceByDrain(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Digest: "1h"})
		drain := func() {
			r.reopen()
			_, err := r.Drain(t.Context())
			r.must(err)
		}
		r.publish(2)
		drain()
		r.equal("before the turn", r.sizes(hook), []int{})
		r.pass(5*time.Hour + time.Minute)
		r.publish(1)
		drain()
		r.publish(1)
		drain()
		r.equal("after it", r.sizes(hook), []int{3})
	})
}

func TestALimitTurnsAFloodIntoDigests(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Limit: "10/1h"})
		r.start()
		events := r.publish(5000)
		r.pass(time.Minute)
		r.reopen()
		r.start()
		events = append(events, r.publish(1)...)
		r.pass(58 * time.Minute)
		singles := slices.Repeat([]int{-1}, 10)
		r.equal("in the first hour", r.sizes(hook), singles)
		r.pass(time.Minute)
		r.equal("then", r.sizes(hook), slices.Concat(singles, slices.Repeat([]int{100}, 49), []int{91}))
		r.equal("entries", r.carried(hook), events)
	})
}

func TestOneWaitingEntryGoesAsUsual(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Limit: "1/1h"})
		r.start()
		r.publish(2)
		r.pass(time.Hour)
		r.equal("messages", r.sizes(hook), []int{-1, -1})
	})
}

func TestARetryKeepsItsEntriesAndTheHours(t *testing.T) {
	inBubble(t, answering(http.StatusBadRequest), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Hours: []string{"08:00-09:00 UTC"}, Retries: []time.Duration{2 * time.Hour}})
		r.start()
		events := r.publish(3)
		r.pass(9 * time.Hour)
		r.receive(answering(http.StatusOK))
		later := r.publish(2)
		r.pass(23*time.Hour - time.Second)
		r.equal("by the next morning", r.sizes(hook), []int{3})
		r.pass(time.Minute)
		r.equal("messages", r.sizes(hook), []int{3, 3, 2})
		r.equal("ids", r.sent(hook), []int64{events[0], events[0], later[0]})
	})
}

func TestNewSettingsApplyToWhatWaits(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Digest: "7d"})
		r.start()
		r.publish(3)
		r.pass(time.Minute)
		r.edit(hook, func(w *model.Webhook) { w.Digest = "1h" })
		r.pass(time.Hour)
		r.equal("on the new schedule", r.sizes(hook), []int{3})

		r.publish(2)
		r.pass(time.Minute)
		r.stop()
		r.edit(hook, func(w *model.Webhook) { w.Digest = "" })
		r.reopen()
		r.start()
		r.pass(time.Second)
		r.equal("without one", r.sizes(hook), []int{3, 2})

		r.edit(hook, func(w *model.Webhook) { w.Paused = true })
		r.pass(time.Second)
		r.publish(50)
		r.pass(time.Second)
		r.edit(hook, func(w *model.Webhook) { w.Paused, w.Digest = false, "1h" })
		r.pass(time.Hour)
		r.equal("with what was queued before", r.sizes(hook), []int{3, 2, 50})
	})
}

func TestWhatACrashMayHaveSentKeepsItsID(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{})
		r.publish(unsavedPerSlot + 5)
		r.must(r.FanOut(t.Context()))
		r.edit(hook, func(w *model.Webhook) { w.Digest, w.Hours = "1h", []string{"08:00-09:00 UTC"} })
		r.start()
		r.pass(9 * time.Hour)
		r.equal("messages", r.sizes(hook), append(slices.Repeat([]int{-1}, unsavedPerSlot), 5))
	})
}

func TestWaitingDoesNotExpire(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		r.configure(Options{Retention: time.Hour})
		hook := r.addWebhook(model.Webhook{Digest: "5h"})
		r.start()
		r.publish(2)
		r.pass(5 * time.Hour)
		r.equal("messages", r.sizes(hook), []int{2})
	})
}

func TestAnOutageDoesNotEndInSingleMessages(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Limit: "10/1h"})
		r.start()
		var events []int64
		for range 20 {
			events = append(events, r.publish(1)...)
			r.pass(10 * time.Minute)
		}
		r.receive(answering(http.StatusOK))
		r.pass(2 * probeInterval)
		r.equal("messages", len(r.accepted(hook)), downAfter+1)
		r.equal("entries", slices.Sorted(slices.Values(r.carried(hook))), events)
	})
}

func TestADigestIsDividedForANewFormat(t *testing.T) {
	inBubble(t, answering(http.StatusBadRequest), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Digest: "1h"})
		r.start()
		events := r.publish(100)
		r.pass(time.Hour)
		r.receive(answering(http.StatusOK))
		r.edit(hook, func(w *model.Webhook) { w.Format, w.URL = "ntfy", "https://ntfy.test/topic" })
		r.pass(10 * time.Minute)
		parts, _, err := r.store.Deliveries(model.DeliveryQuery{WebhookID: hook, Status: model.Success})
		r.must(err)
		var carried []int64
		for _, part := range slices.Backward(parts) {
			r.equal("a digest", part.Digest, true)
			carried = slices.Concat(carried, []int64{part.ID.Event}, part.Batch)
		}
		r.equal("divided", len(parts) > 1, true)
		r.equal("entries", carried, events)
	})
}

func TestWebhooksThatShareAURLShareItsPace(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		busy := r.addWebhook(model.Webhook{Name: "busy", URL: "https://chat.test/", Format: "slack"})
		r.start()
		r.publish(100)
		r.pass(10 * time.Second)
		late := r.addWebhook(model.Webhook{Name: "late", URL: "https://chat.test/", Format: "slack", Concurrency: 2})
		before := len(r.arrived(func(arrival) bool { return true }))
		r.publish(5)
		r.pass(11 * time.Second)
		r.equal("requests", len(r.arrived(func(arrival) bool { return true }))-before, 10)
		r.equal("the late one's", r.webhook(late).Health.Succeeded, int64(5))
		r.equal("the busy one has more", r.webhook(busy).Health.Pending > 0, true)
	})
}

func TestRetryingACancelledFloodKeepsToTheLimit(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Limit: "1/1h"})
		r.start()
		events := r.publish(30)
		r.pass(time.Minute)
		_, err := r.store.CancelPending(hook, 0)
		r.must(err)
		_, _, err = r.store.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Dismissed: true})
		r.must(err)
		r.pass(time.Minute)
		r.equal("while the window is full", r.sizes(hook), []int{-1})
		r.pass(time.Hour)
		r.equal("then", r.sizes(hook), []int{-1, 29})
		r.equal("entries", r.carried(hook), events)
	})
}

// The receiver knows the id of what went before the restore, and would drop other entries under it.
func TestAfterARestoreADigestHasAnIDOfItsOwn(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Digest: "1h"})
		r.start()
		old := r.publish(2)
		r.pass(time.Minute)
		var backup bytes.Buffer
		r.must(r.store.Backup(&backup))
		file := filepath.Join(t.TempDir(), "backup")
		r.must(os.WriteFile(file, backup.Bytes(), 0o600))
		first := model.DeliveryID{Webhook: hook, Event: old[0]}
		_, err := r.store.Retry(first)
		r.must(err)
		r.pass(time.Hour)

		r.stop()
		r.must(r.store.Close())
		_, err = store.Restore(store.Options{Dir: r.dir}, file)
		r.must(err)
		r.open(r.opts)
		fresh := r.publish(3)
		_, err = r.Drain(t.Context())
		r.must(err)
		r.start()
		later := r.publish(2)
		r.pass(time.Hour)

		r.equal("messages", r.sizes(hook), []int{-1, 1, 5, 2})
		idOf := func(request int) string { return r.requests(hook)[request].Header.Get("Webhook-Id") }
		r.equal("id before", idOf(0), first.String())
		r.equal("id after", idOf(2), fmt.Sprintf("%s_to_%d", first, fresh[2]))
		r.equal("id of newer entries", idOf(3), model.DeliveryID{Webhook: hook, Event: later[0]}.String())
	})
}
