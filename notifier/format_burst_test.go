package notifier

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

// A fakeRoom is a chat room of a formattest.Service. Its requests come one at a time.
type fakeRoom struct {
	formattest.Service
	bucket   *rate.Limiter
	accepted []time.Time

	posts   []string
	refused int
}

// admit returns how long a request is too early.
func (room *fakeRoom) admit(now time.Time) time.Duration {
	if room.Interval > 0 && !room.bucket.AllowN(now, 1) {
		return time.Duration((1 - room.bucket.TokensAt(now)) * float64(room.Interval))
	}
	if n := len(room.accepted); room.Window > 0 && n >= room.Burst {
		if wait := room.accepted[n-room.Burst].Add(room.Window).Sub(now); wait > 0 {
			return wait
		}
	}
	room.accepted = append(room.accepted, now)
	return 0
}

var postNumber = regexp.MustCompile(`Post \d+`)

func (room *fakeRoom) receive(a arrival) (*http.Response, error) {
	body, _ := io.ReadAll(a.Body)
	resp, reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}}, "ok"
	if title, err := room.Accept(formattest.Request{URL: a.URL.String(), Header: a.Header, Body: body}); err != nil {
		resp.StatusCode, reply = http.StatusBadRequest, err.Error()
	} else if wait := room.admit(a.at); wait > 0 {
		resp.StatusCode, reply = http.StatusTooManyRequests, room.SlowDown(resp.Header, wait)
		if room.SlowDownIn200 {
			resp.StatusCode = http.StatusOK
		}
		room.refused++
	} else {
		room.posts = append(room.posts, postNumber.FindString(title))
	}
	resp.Body = io.NopCloser(strings.NewReader(reply))
	return resp, nil
}

// sendBurst expects 100 posts of one poll to arrive whole and in order, and
// returns how many requests were told to slow down.
func sendBurst(r *rig, name string, service formattest.Service) int {
	room := &fakeRoom{Service: service, bucket: rate.NewLimiter(rate.Every(service.Interval), service.Burst)}
	r.receive(room.receive)
	w := formattest.Webhook(name)
	w.Retries = []time.Duration{} // slowing down must not need a retry
	id := r.addWebhook(w)

	var events []model.Event
	var want []string
	for i := range 100 {
		want = append(want, fmt.Sprint("Post ", i))
		filler := []string{"", formattest.HostileText, strings.Repeat(formattest.LongUnit, 500)}[i%3]
		events = append(events, formattest.EventSaying(want[i]+" "+filler, "https://example.org/77"))
	}
	r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: events}))
	r.start()
	r.pass(3 * time.Hour)
	r.stop()
	r.equal("posts", room.posts, want)
	r.equal("deliveries that succeeded", r.webhook(id).Health.Succeeded, int64(len(want)))
	return room.refused
}

func TestBurstKeepsToEachServicesRate(t *testing.T) {
	for name, service := range formattest.Services {
		t.Run(name, func(t *testing.T) {
			if name != "discord" {
				long.Only(t)
			}
			inBubble(t, nil, func(_ *testing.T, r *rig) {
				r.equal("requests told to slow down", sendBurst(r, name, service), 0)
			})
		})
	}
}

// A room that other senders share takes less than the documented rate.
func TestBurstSurvivesBeingToldToSlowDown(t *testing.T) {
	for name, service := range formattest.Services {
		if service.SlowDown == nil {
			continue
		}
		service.Interval, service.Window = 3*service.Interval, 3*service.Window
		t.Run(name, func(t *testing.T) {
			if name != "discord" {
				long.Only(t)
			}
			inBubble(t, nil, func(t *testing.T, r *rig) {
				if sendBurst(r, name, service) == 0 {
					t.Error("the room never asked to slow down")
				}
			})
		})
	}
}
