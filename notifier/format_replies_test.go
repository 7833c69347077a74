package notifier

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestTelegramGetsThePostWithoutARefusedPreview(t *testing.T) {
	refusePreviews := func(a arrival) (*http.Response, error) {
		if body, _ := io.ReadAll(a.Body); strings.Contains(string(body), "77.jpg") {
			return saying(400, `{"ok":false,"description":"Bad Request: WEBPAGE_URL_INVALID"}`)(a)
		}
		return saying(200, `{"ok":true}`)(a)
	}
	inBubble(t, refusePreviews, func(_ *testing.T, r *rig) {
		r.addWebhook(formattest.Webhook("telegram"))
		drainEvents(r, formattest.Event())
		r.equal("the time between the two requests", r.gaps(), []time.Duration{0})
	})
}

func TestAChannelsFaultKeepsTheQueue(t *testing.T) {
	for name, c := range map[string]struct {
		format   string
		reply    receiverFunc
		disabled bool
	}{
		"not a forum":    {"discord", saying(400, `{"code":220003}`), true},
		"tag required":   {"discord", saying(400, `{"code":40067}`), true},
		"restricted":     {"telegram", saying(400, `{"description":"Bad Request: CHAT_RESTRICTED"}`), true},
		"403 in a 200":   {"teams", saying(200, formattest.TeamsFailure(403)), true},
		"workflow off":   {"teams", saying(400, formattest.TeamsWorkflowOff), true},
		"URL cut short":  {"teams", saying(400, `{"error":{"code":"MissingApiVersionParameter"}}`), true},
		"unknown tag":    {"discord", saying(400, `{"code":10087}`), true},
		"bad thread_id":  {"discord", saying(400, `{"code":50035,"errors":{"thread_id":{}}}`), true},
		"user is gone":   {"slack", saying(400, "user_not_found"), true},
		"no access":      {"telegram", saying(400, `{"description":"Bad Request: have no access to the user"}`), true},
		"space's state":  {"googlechat", saying(400, `{"error":{"status":"FAILED_PRECONDITION"}}`), true},
		"token expired":  {"matrix", saying(401, formattest.MatrixTokenExpired), true},
		"bad room":       {"matrix", saying(400, `{"errcode":"M_INVALID_PARAM"}`), false},
		"proxy's 400":    {"gotify", saying(400, "<html>The plain HTTP request was sent to HTTPS port</html>"), false},
		"database's 400": {"mattermost", saying(400, `{"id":"web.incoming_webhook.general.app_error"}`), false},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, inTurn(c.reply), func(_ *testing.T, r *rig) {
				id := r.addWebhook(formattest.Webhook(c.format))
				r.publish(3)
				r.start()
				r.pass(time.Hour)
				r.equal("disabled", r.webhook(id).Disabled != "", c.disabled)
				r.edit(id, func(w *model.Webhook) { w.Disabled = "" })
				r.pass(time.Hour)
				r.equal("deliveries that succeeded", r.webhook(id).Health.Succeeded, int64(3))
			})
		})
	}
}

func TestAStoredDigestThatIsTooLargeIsDivided(t *testing.T) {
	inBubble(t, answering(500), func(_ *testing.T, r *rig) {
		// As an item's it has no limit, and so stands for one that an earlier version made.
		id := r.addWebhook(model.Webhook{Digest: "1h"})
		e := formattest.EventSaying(strings.Repeat("潮", 150), "https://example.org/77")
		r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: slices.Repeat([]model.Event{e}, 30)}))
		r.start()
		r.pass(2 * time.Hour)
		r.edit(id, func(w *model.Webhook) { w.Format = "discord" })
		posts := 0
		r.receive(func(a arrival) (*http.Response, error) {
			body, _ := io.ReadAll(a.Body)
			shown, err := formattest.Shown("discord", formattest.Request{URL: a.URL.String(), Header: a.Header, Body: body})
			if err != nil {
				return answering(500)(a)
			}
			posts += strings.Count(shown, e.Entry.URL)
			return answering(200)(a)
		})
		r.pass(4 * time.Hour)
		r.equal("posts", posts, 30)
	})
}
