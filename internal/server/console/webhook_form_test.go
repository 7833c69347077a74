package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	matrixRoom = "https://chat.example.org/_matrix/client/v3/rooms/!abc:example.org/send/m.room.message"
	// matrixSettings has each setting that belongs to a chat's format.
	matrixSettings = `"text": "<b>{{.Title}}</b>", "options": {"notice": "true"}, "mentions": [{"match": "storm", "mention": "room"}],
		"content": "full", "updates": "edit", "events": ["item.created", "item.updated"]`
)

func TestTheFormDropsWhatBelongedToTheOldFormatAsTheAPIDoes(t *testing.T) {
	matrix := fmt.Sprintf(`"url": %q, %s`, services["matrix"].url, matrixSettings)
	for _, c := range []struct{ added, input, value, warning, content string }{
		{matrix, "url", services["mastodon"].url, "Its options, text, mentions and editing of updates belonged to the format matrix", "full"},
		{matrix, "format", "discord", "Its options, text, mentions and editing of updates belonged", "full"},
		{matrix, "format", "item", "Its options, choice of content, text, mentions and editing of updates belonged", ""},
		{`"url": "mailto:team@example.org", "content": "none"`, "url", "https://ci.example.org/hook", "Its format is now item", ""},
		{`"url": "https://ci.example.org/hook", "template": "{}", "method": "PUT"`, "format", "item", "Its template belonged", ""},
	} {
		w := newWorld(t)
		v := w.browser
		w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", %s}`, c.added)
		want := w.call(http.MethodPatch, "/v1/webhooks/chat", `{%q: %q}`, c.input, c.value)
		check(w.admin.RemoveWebhook(admin.Local(), "chat", "", true))

		w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", %s}`, c.added)
		v.expect(v.sendForm(v.get("/webhooks/chat/edit"), c.input, c.value), http.StatusOK, "Saved", c.warning)
		got := w.call(http.MethodGet, "/v1/webhooks/chat", "")
		if keys := wire.WebhookSettings.Differences(want.WebhookInput, got.WebhookInput); len(keys) > 0 || w.webhook("chat").Content != c.content {
			t.Errorf("with the %s %s, the form and the API differ in %v, and the content is %s", c.input, c.value, keys, got.Content)
		}
	}
}

func TestTheFormKeepsWhatWasTypedForTheNewFormat(t *testing.T) {
	w := newWorld(t)
	v := w.browser
	w.call(http.MethodPost, "/v1/webhooks", `{"name": "room", "url": %q, %s}`, services["matrix"].url, matrixSettings)
	before := w.webhook("room")
	v.expect(v.sendForm(v.get("/webhooks/room/edit"), "format", ""), http.StatusOK, "Saved")
	if diff := cmp.Diff(before, w.webhook("room")); diff != "" {
		t.Errorf("choosing the same format from the URL changed:\n%s", diff)
	}
	v.expect(v.sendForm(v.get("/webhooks/room/edit"), "url", services["mastodon"].url, "text", "New: {{.URL}}"), http.StatusOK, "Saved")
	if text := w.webhook("room").Text; text != "New: {{.URL}}" {
		t.Errorf("the text is %q", text)
	}
}

func TestAStoredTokenGoesToAnotherServiceOnlyIfThatIsConfirmed(t *testing.T) {
	for _, host := range []string{"chat.example.org", "social.example.org"} {
		w := newWorld(t)
		v := w.browser
		w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", "url": %q, "headers": {"Authorization": "Bearer old"}}`, matrixRoom)
		refused := v.sendForm(v.get("/webhooks/chat/edit"), "url", "https://"+host+"/api/v1/statuses")
		v.expect(refused, http.StatusBadRequest, "The stored headers", "or tick this box")
		v.expect(v.sendForm(refused, "headers", "Authorization: Bearer new"), http.StatusOK, "format is now mastodon")
	}
}

func TestAURLThatTheFormatRefusesSaysToChangeTheFormat(t *testing.T) {
	w := newWorld(t)
	v := w.browser
	w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", "url": %q, %s}`, services["matrix"].url, matrixSettings)
	const advice = "change the format too, such as to item"
	v.refute(v.expect(v.sendForm(v.get("/webhooks/chat/edit"), "url", matrixRoom), http.StatusBadRequest, "no access token"), advice)

	w.client.expect(w.client.send(http.MethodPatch, "/v1/webhooks/chat", "application/json", `{"url": "https://ci.example.org/hook"}`), http.StatusBadRequest, advice)
	refused := v.sendForm(v.get("/webhooks/chat/edit"), "url", "https://ci.example.org/hook")
	v.expect(refused, http.StatusBadRequest, advice, "room's id")
	v.expect(v.sendForm(refused, "format", "item"), http.StatusOK, "Saved")
}
