package notifier

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store"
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
		"database's 400": {"mattermost", saying(400, `{"id":"web.incoming_webhook.general.app_error"}`), false},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, inTurn(c.reply), func(_ *testing.T, r *rig) {
				id := r.addWebhook(formattest.Webhook(c.format))
				r.publish(3)
				r.start()
				r.pass(time.Hour)
				r.equal("disabled", r.webhook(id).Disabled != "", c.disabled)
				r.edit(id, func(w *store.Webhook) { w.Disabled = "" })
				r.pass(time.Hour)
				r.equal("deliveries that succeeded", r.webhook(id).Health.Succeeded, int64(3))
			})
		})
	}
}
