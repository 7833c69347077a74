package notifier

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// fillDisk makes the lanes' writes fail until full is cleared.
func (r *rig) fillDisk() (full *atomic.Bool) {
	full = new(atomic.Bool)
	full.Store(true)
	r.store.finish = func(url string, result model.Result) <-chan error {
		if !full.Load() {
			return r.store.Store.SaveResult(url, result)
		}
		done := make(chan error, 1)
		done <- syscall.ENOSPC
		return done
	}
	return full
}

// hangDisk stops the store's writer after its next commit, until resume is called.
func (r *rig) hangDisk() (resume func()) {
	gate := make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onCommit = func() { <-gate }
	return func() { close(gate) }
}

func TestLaneRunsAheadOfTheDiskByABoundedAmount(t *testing.T) {
	for _, concurrency := range []int{1, 3} {
		t.Run(fmt.Sprint(concurrency), func(t *testing.T) {
			inBubble(t, delayed(time.Millisecond, answering(200)), func(t *testing.T, r *rig) {
				id := r.addWebhook(model.Webhook{Concurrency: concurrency})
				r.publish(200)
				r.start()
				r.pass(0)
				resume := r.hangDisk()
				r.pass(time.Second)
				sent := len(r.sent(id))
				resume()
				if sent != 32*concurrency {
					t.Errorf("%d requests while the disk hung, want %d", sent, 32*concurrency)
				}
				r.pass(time.Second)
				r.equal("requests", len(r.sent(id)), 200)
			})
		})
	}
}

func TestResultIsSavedThoughOtherRequestsHang(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		serial, parallel := r.addWebhook(model.Webhook{}), r.addWebhook(model.Webhook{Name: "parallel", Concurrency: 2})
		first := r.publish(3)[0]
		r.receive(when(func(a arrival) bool { return a.id.Event != first }, hanging))
		r.start()
		r.pass(0)
		r.equal("saved, one at a time", r.webhook(serial).Health.Succeeded, int64(1))
		r.pass(10 * time.Millisecond)
		r.equal("saved beside others", r.webhook(parallel).Health.Succeeded, int64(1))
	})
}

func TestFullDiskCausesNoResendAndLosesNothing(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		id, events, full := r.addWebhook(model.Webhook{}), r.publish(100), r.fillDisk()
		r.start()
		r.pass(time.Hour)
		if sent := len(r.sent(id)); sent == 0 || sent > unsavedPerSlot {
			t.Errorf("%d requests with a full disk", sent)
		}
		r.equal("complaints", strings.Count(r.logged(), "no space left"), 1)

		full.Store(false)
		r.pass(longestSleep)
		r.equal("sent", r.sent(id), events)
		r.equal("saved", r.webhook(id).Health.Succeeded, int64(100))
	})
}

func TestShutdownWithAFullDisk(t *testing.T) {
	for name, roomAtLast := range map[string]bool{"still full": false, "room at the last moment": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, answering(200), func(_ *testing.T, r *rig) {
				id, events, full := r.addWebhook(model.Webhook{}), r.publish(1), r.fillDisk()
				r.start()
				r.pass(time.Minute)
				full.Store(!roomAtLast)
				began := time.Now()
				r.reopen()
				r.equal("the shutdown took", time.Since(began), time.Duration(0))
				r.start()
				r.pass(0)
				if !roomAtLast {
					events = append(events, events...)
				}
				r.equal("sent", r.sent(id), events)
				r.equal("saved", r.webhook(id).Health.Succeeded, int64(1))
			})
		})
	}
}

func TestStopBetweenRecoveryAndReleaseStrandsNothing(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		r.store.release = func(context.Context, int64) error { return syscall.ENOSPC }
		id, events := r.goDown(model.Webhook{})
		r.receive(answering(200))
		r.pass(10 * time.Minute)
		r.equal("arrived before the release", r.accepted(id), events[:1])
		r.reopen()
		r.start()
		r.pass(probeInterval)
		r.equal("arrived", r.accepted(id), events)
	})
}

func TestOnAttemptHearsOfWhatIsOnDisk(t *testing.T) {
	inBubble(t, inTurn(answering(500)), func(_ *testing.T, r *rig) {
		saved := make(chan model.Status, 3)
		r.configure(Options{OnAttempt: func(result model.Result) {
			job, _, _ := r.store.Delivery(result.ID)
			saved <- job.Status
		}})
		id := r.addWebhook(model.Webhook{})
		r.publish(1)
		r.start()
		r.pass(2 * time.Minute)
		r.ping(id)
		r.equal("states", []model.Status{<-saved, <-saved, <-saved}, []model.Status{model.Pending, model.Success, model.Success})
	})
}
