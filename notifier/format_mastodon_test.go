package notifier

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/store/model"
)

func servedBy(server *mastodontest.Server) receiverFunc {
	return func(a arrival) (*http.Response, error) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, a.Request)
		return reply.Result(), nil
	}
}

// losingReplies has a server act on each request, and lets that time out.
func losingReplies(server *mastodontest.Server) receiverFunc {
	return func(a arrival) (*http.Response, error) {
		server.ServeHTTP(httptest.NewRecorder(), a.Request)
		return hanging(a)
	}
}

func addMastodon(r *rig) int64 {
	w := formattest.Webhook("mastodon")
	w.Options = map[string]string{"mention": "@ada@example.org"}
	return r.addWebhook(w)
}

func copiesOn(server *mastodontest.Server) (copies int) {
	for _, status := range server.Statuses() {
		if strings.Contains(status.Text, "Tide tables") {
			copies++
		}
	}
	return copies
}

func TestATimeoutAtMastodonPostsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		arrived   bool
		outage    time.Duration
		writeOnly bool
		want      model.Status
	}{
		"retried while the key lasts": {true, 0, true, model.Success},
		"retried after an outage":     {true, 5 * time.Hour, false, model.Success},
		"it had not arrived":          {false, 5 * time.Hour, false, model.Success},
		"the token may not look":      {true, 5 * time.Hour, true, model.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			server := &mastodontest.Server{WriteOnly: c.writeOnly}
			first := hanging
			if c.arrived {
				first = losingReplies(server)
			}
			inBubble(t, first, func(_ *testing.T, r *rig) {
				id := addMastodon(r)
				event := r.publish(1)[0]
				r.start()
				r.pass(45 * time.Second)
				r.receive(unreachable)
				for i := range 90 {
					server.Add(fmt.Sprint("Another app's status ", i))
				}
				r.pass(c.outage)
				r.reopen()
				r.receive(servedBy(server))
				r.start()
				r.pass(24 * time.Hour)

				job, _ := r.delivery(id, event)
				r.equal("copies", copiesOn(server), 1)
				r.equal("status", job.Status, c.want)
				if c.want == model.Failed {
					r.contains("the reason", job.Reason, "read:statuses")
				}
			})
		})
	}
}

// sendAndCrash sends what is due, and reopens the store without any of the results.
func sendAndCrash(r *rig) {
	r.store.finish = func(string, model.Result) <-chan error {
		lost := make(chan error, 1)
		lost <- model.ErrStale
		return lost
	}
	r.start()
	r.pass(time.Second)
	r.reopen()
}

func TestACrashBeforeTheResultIsSavedPostsOnceAtMastodon(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
		id := addMastodon(r)
		event := r.publish(1)[0]
		sendAndCrash(r)
		r.pass(2 * time.Hour)
		r.start()
		r.pass(time.Minute)

		job, attempts := r.delivery(id, event)
		r.equal("copies and attempts in the log", []int{copiesOn(server), job.Attempts}, []int{1, 1})
		r.contains("the log", attempts[0].Reply, "not posted again")
	})
}

func TestEqualEntriesThatWaitedAreEachPostedAtMastodon(t *testing.T) {
	for _, writeOnly := range []bool{false, true} {
		t.Run(fmt.Sprint("write-only ", writeOnly), func(t *testing.T) {
			server := &mastodontest.Server{WriteOnly: writeOnly}
			inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
				id := addMastodon(r)
				r.edit(id, func(w *model.Webhook) { w.Paused = true })
				r.publish(2)
				r.start()
				r.pass(2 * time.Hour)
				r.reopen()
				r.edit(id, func(w *model.Webhook) { w.Paused = false })
				r.start()
				r.pass(time.Minute)
				r.equal("copies", copiesOn(server), 2)
			})
		})
	}
}

func TestAStatusIsShortenedForTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		link  string
	}{
		"a lower limit":             {300, "https://example.org/77"},
		"a domain it does not know": {500, "https://example.zip/" + strings.Repeat("a", 200)},
	} {
		t.Run(name, func(t *testing.T) {
			server := &mastodontest.Server{MaxCharacters: c.limit}
			inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
				addMastodon(r)
				e := formattest.Event()
				e.Entry.URL, e.Entry.Summary = c.link, strings.Repeat("tide ", 100)
				drainEvents(r, e)
				r.equal("copies", copiesOn(server), 1)
				r.contains("the status", server.Statuses()[0].Text, c.link)
			})
		})
	}
}

func TestMastodonsRateLimitDelaysAndLosesNothing(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
		r.pass(time.Until(time.Now().Truncate(3 * time.Hour).Add(3 * time.Hour)))
		for range 295 {
			server.Add("Another app's status")
		}
		id := addMastodon(r)
		r.publish(10)
		r.start()
		r.pass(3*time.Hour - time.Minute)
		r.equal("copies within the limit", copiesOn(server), 5)
		r.pass(5 * time.Minute)
		r.equal("copies and failures", []int{copiesOn(server), int(r.webhook(id).Health.Failed)}, []int{10, 0})
		r.equal("requests refused, one an hour", len(r.arrived(func(a arrival) bool { return a.code == http.StatusTooManyRequests })), 2)
	})
}

func TestARetryByHandDoesNotPostAgainAtMastodon(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
		id := model.DeliveryID{Webhook: addMastodon(r), Event: r.publish(1)[0]}
		r.start()
		for i, later := range []time.Duration{time.Minute, 48 * time.Hour} {
			r.pass(later)
			_, err := r.store.Retry(id)
			r.must(err)
			r.pass(time.Minute)
			job, _ := r.delivery(id.Webhook, id.Event)
			r.equal("copies, attempts and status", []any{copiesOn(server), job.Attempts, job.Status}, []any{1, i + 2, model.Success})
		}
		r.equal("the key", server.Statuses()[0].Key, id.String())
	})
}

// checkLimit expects the server to have each of some entries once, in at most count statuses an hour.
func (r *rig) checkLimit(server *mastodontest.Server, count, entries int) {
	r.t.Helper()
	statuses := server.Statuses()
	for i, status := range statuses {
		entries -= strings.Count(status.Text, "Tide tables")
		if i >= count && status.CreatedAt.Sub(statuses[i-count].CreatedAt) < time.Hour {
			r.t.Fatalf("status %d is over the limit, at %v", i, status.CreatedAt)
		}
	}
	r.equal("entries that are missing", entries, 0)
}

func TestEachStatusCountsAgainstTheLimit(t *testing.T) {
	long := "{{.Title}} " + strings.Repeat("word ", 60)
	for name, c := range map[string]struct {
		count        int
		text, digest string
	}{
		"lists":         {count: 1},
		"one in each":   {count: 1, text: long},
		"several":       {count: 3, text: long},
		"with a digest": {count: 2, digest: "TZ=UTC 0 9 * * *"},
	} {
		t.Run(name, func(t *testing.T) {
			server := new(mastodontest.Server)
			inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
				id := addMastodon(r)
				r.edit(id, func(w *model.Webhook) {
					w.Limit, w.Text, w.Digest, w.Concurrency = fmt.Sprint(c.count, "/1h"), c.text, c.digest, 4
				})
				events := r.publish(40)
				r.start()
				r.pass(90 * time.Minute)
				r.reopen()
				r.start()
				r.pass(time.Minute)
				job, _ := r.delivery(id, events[39])
				wait := lane.WaitOf(r.webhook(id), job.Delivery, time.Now())
				r.equal("waiting, and until when", []any{job.Waiting, job.NextAttemptAt}, []any{true, wait.Until})
				r.pass(40 * time.Hour)
				r.checkLimit(server, c.count, 40)

				forecast := lane.NewForecast(r.webhook(id).Webhook)
				for _, number := range events {
					e, err := r.store.Event(number)
					r.must(err)
					forecast.Add(&e)
				}
				r.equal("the forecast", forecast.Messages(), len(server.Statuses()))
			})
		})
	}
}

func TestAStatusThatIsRetriedWaitsForTheLimit(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, answering(http.StatusConflict), func(_ *testing.T, r *rig) {
		id := addMastodon(r)
		r.edit(id, func(w *model.Webhook) { w.Limit, w.Retries = "1/1h", []time.Duration{90 * time.Minute} })
		first := r.publish(2)[0]
		r.start()
		r.pass(time.Minute)
		r.receive(servedBy(server))
		r.pass(110 * time.Minute)
		job, _ := r.delivery(id, first)
		wait := lane.WaitOf(r.webhook(id), job.Delivery, time.Now())
		r.equal("why and until when", []any{wait.Settings, wait.Until}, []any{[]string{"limit"}, job.NextAttemptAt})
		r.reopen()
		r.start()
		r.pass(time.Hour)
		r.checkLimit(server, 1, 2)
	})
}

func TestTheLimitHoldsThroughAnOutageOfMastodon(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		r.edit(addMastodon(r), func(w *model.Webhook) { w.Limit = "2/1h" })
		r.start()
		for range 20 {
			r.publish(2)
			r.pass(20 * time.Minute)
		}
		r.receive(servedBy(server))
		r.pass(6 * time.Hour)
		r.checkLimit(server, 2, 40)
	})
}

func TestAHigherLimitAppliesToAllStatusesThatWait(t *testing.T) {
	server := new(mastodontest.Server)
	inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
		id := addMastodon(r)
		r.edit(id, func(w *model.Webhook) { w.Limit = "1/7d" })
		r.publish(40)
		r.start()
		r.pass(time.Minute)
		r.edit(id, func(w *model.Webhook) { w.Limit = "3/1h" })
		r.pass(3 * time.Hour)
		r.checkLimit(server, 3, 40)
	})
}

func TestAStatusIsNotTakenForThatOfAnEqualEntry(t *testing.T) {
	for name, firstTimesOut := range map[string]bool{"the first has succeeded": false, "both are in doubt": true} {
		t.Run(name, func(t *testing.T) {
			server := new(mastodontest.Server)
			first := servedBy(server)
			if firstTimesOut {
				first = losingReplies(server)
			}
			inBubble(t, first, func(_ *testing.T, r *rig) {
				addMastodon(r)
				r.publish(1)
				r.start()
				r.pass(time.Second)
				r.receive(hanging)
				r.publish(1)
				r.pass(3 * time.Hour)
				r.receive(servedBy(server))
				r.pass(24 * time.Hour)
				r.equal("copies", copiesOn(server), 2)
			})
		})
	}
}

func TestAWaitOrARetryAfterACrashPostsOnceAtMastodon(t *testing.T) {
	for _, byHand := range []bool{false, true} {
		t.Run(fmt.Sprint("by hand ", byHand), func(t *testing.T) {
			server := new(mastodontest.Server)
			inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
				id := addMastodon(r)
				r.edit(id, func(w *model.Webhook) { w.Hours = []string{"00:00-01:00 UTC"} })
				event := r.publish(1)[0]
				sendAndCrash(r)
				r.pass(2 * time.Hour)
				if byHand {
					_, err := r.store.Retry(model.DeliveryID{Webhook: id, Event: event})
					r.must(err)
				}
				r.start()
				r.pass(23 * time.Hour)
				r.equal("copies and successes", []int{copiesOn(server), int(r.webhook(id).Health.Succeeded)}, []int{1, 1})
			})
		})
	}
}
