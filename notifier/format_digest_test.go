package notifier

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func linkOfPost(n int) string { return fmt.Sprintf("https://example.org/%d/post", n) }

// publishTitled publishes posts that each have a link of their own.
func (r *rig) publishTitled(count int, title string) {
	poll := model.Poll{FeedID: r.feed}
	for n := range count {
		e := model.Entry{Title: title, URL: linkOfPost(n)}
		poll.Events = append(poll.Events, model.Event{Type: model.ItemCreated, Entry: e})
	}
	r.must(r.store.RecordPoll(poll))
}

// checkPostedOnce expects one status to link to each post, and nothing to be owed.
func (r *rig) checkPostedOnce(server *mastodontest.Server, webhook int64, posts int) (all string) {
	r.t.Helper()
	for _, status := range server.Statuses() {
		all += status.Text + "\n"
	}
	for n := range posts {
		r.equal(fmt.Sprint("copies of post ", n), strings.Count(all, linkOfPost(n)), 1)
	}
	health := r.webhook(webhook).Health
	r.equal("pending and failed", []int64{health.Pending, health.Failed}, []int64{0, 0})
	return all
}

var seventyLetters = strings.Repeat("Tide table", 7)

func TestADigestInDoubtThatNoLongerFitsPostsEachEntryOnce(t *testing.T) {
	changes := map[string]func(*model.Webhook){
		"a lower limit": func(w *model.Webhook) { w.Options = map[string]string{"max_characters": "300"} },
		"a warning":     func(w *model.Webhook) { w.Options = map[string]string{"content_warning": strings.Repeat("w", 100)} },
		"a longer text": func(w *model.Webhook) { w.Text = "New on the harbour's blog, so read it today: {{.Title}} {{.URL}}" },
	}
	// Only long titles can be cut to fit.
	for title, posts := range map[string]int{seventyLetters: 4, "Tide": 15} {
		for name, change := range changes {
			for _, arrived := range []bool{true, false} {
				for _, outage := range []time.Duration{0, 5 * time.Hour} {
					t.Run(fmt.Sprint(posts, " posts, ", name, ", arrived ", arrived, ", outage ", outage), func(t *testing.T) {
						server := &mastodontest.Server{WriteOnly: outage == 0}
						first := hanging
						if arrived {
							first = losingReplies(server)
						}
						inBubble(t, first, func(_ *testing.T, r *rig) {
							id := r.addWebhook(formattest.Webhook("mastodon"))
							r.edit(id, func(w *model.Webhook) { w.Digest = "1h" })
							r.start()
							r.publishTitled(posts, title)
							r.pass(time.Hour + 45*time.Second)
							r.receive(unreachable)
							r.edit(id, change)
							r.pass(outage)
							r.receive(servedBy(server))
							r.pass(13 * time.Hour)
							r.checkPostedOnce(server, id, posts)
						})
					})
				}
			}
		}
	}
}

func TestADigestInDoubtKeepsItsIDAtMatrix(t *testing.T) {
	inBubble(t, hanging, func(_ *testing.T, r *rig) {
		id := r.addWebhook(formattest.Webhook("matrix"))
		r.edit(id, func(w *model.Webhook) { w.Digest = "1h" })
		r.start()
		r.publishTitled(40, seventyLetters)
		r.pass(time.Hour + 45*time.Second)
		r.edit(id, func(w *model.Webhook) { w.Text = strings.Repeat("word ", 400) + "{{.URL}}" })
		r.receive(answering(http.StatusOK))
		r.pass(time.Hour)

		requests := r.arrived(func(arrival) bool { return true })
		r.equal("requests", len(requests), 2)
		r.equal("the transaction", requests[1].URL.Path, requests[0].URL.Path)
		body, err := requests[1].GetBody()
		r.must(err)
		sent, err := io.ReadAll(body)
		r.must(err)
		r.contains("the message", string(sent), linkOfPost(39))
	})
}

func TestADigestIsDividedForAServerWithALowerLimit(t *testing.T) {
	for name, change := range map[string]func(*model.Webhook){
		"a list":       func(*model.Webhook) {},
		"a text":       func(w *model.Webhook) { w.Text = "{{range .Items}}{{.Title}} {{.URL}}\n{{end}}" },
		"with a limit": func(w *model.Webhook) { w.Limit = "1/1h" },
	} {
		t.Run(name, func(t *testing.T) {
			server := &mastodontest.Server{MaxCharacters: 280}
			inBubble(t, servedBy(server), func(_ *testing.T, r *rig) {
				id := r.addWebhook(formattest.Webhook("mastodon"))
				r.edit(id, func(w *model.Webhook) { w.Digest = "1h" })
				r.edit(id, change)
				r.start()
				r.publishTitled(6, seventyLetters)
				r.pass(time.Hour + time.Minute)
				r.equal("the first is on time", len(server.Statuses()) > 0, true)
				r.pass(4 * time.Hour)
				r.equal("whole titles", strings.Count(r.checkPostedOnce(server, id, 6), seventyLetters), 6)
				if r.webhook(id).Limit != "" {
					r.checkLimit(server, 1, 0)
				}
			})
		})
	}
}

func TestDrainSendsThePartsOfARefusedDigest(t *testing.T) {
	server := &mastodontest.Server{MaxCharacters: 280}
	inBubble(t, servedBy(server), func(t *testing.T, r *rig) {
		id := r.addWebhook(formattest.Webhook("mastodon"))
		r.edit(id, func(w *model.Webhook) { w.Digest = "1h" })
		r.publishTitled(6, seventyLetters)
		for range 2 {
			_, err := r.Drain(t.Context())
			r.must(err)
			r.pass(time.Hour)
		}
		r.checkPostedOnce(server, id, 6)
	})
}
