package console

import (
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAnEditCannotEraseAnother(t *testing.T) {
	s, v := signedInAdmin(t)
	c := admin.Local()
	feed, webhook := s.follow(c)
	feedForm, webhookForm := v.get("/feeds/1/edit"), v.get("/webhooks/1/edit")
	must(s.admin.UpdateFeed(t.Context(), c, "1", wire.FeedPatch{
		Given:  []string{"tags"},
		Values: wire.FeedInput{Feed: model.Feed{Tags: []string{"theirs"}}},
	}))
	must(s.admin.UpdateWebhook(t.Context(), c, "1", wire.WebhookPatch{
		Given:  []string{"label"},
		Values: wire.WebhookInput{Webhook: model.Webhook{Label: "theirs"}},
	}))

	for _, edit := range []struct {
		form   reply
		inputs []string
	}{
		{feedForm, []string{"url", feed.URL, "tags", ""}},
		{webhookForm, []string{"url", webhook.URL, "label", "", "format", "item", "allFeeds", "true", "events", "item.created"}},
	} {
		inputs := append(edit.inputs, "name", "mine", "allowPrivate", "true")
		conflict := v.submit(edit.form, edit.form.path, inputs...)
		v.expect(conflict, http.StatusPreconditionFailed, "changed elsewhere", "<code>theirs</code>", `value="mine"`)
		v.refute(conflict, "<dt>url", "<dt>etag")
		v.refute(v.expect(v.get(edit.form.path), http.StatusOK, "theirs"), "mine")
		v.expect(v.submit(conflict, edit.form.path, inputs...), http.StatusOK, "Saved.", "mine")
	}
}

func TestCredentialsMoveOnlyWhenAskedTo(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "pipeline", Headers: map[string]string{"X-Key": "k"}}})
	v.refute(v.get("/webhooks/1/edit"), "keepCredentials")
	inputs := []string{"name", "pipeline", "url", s.publisher, "headers", "X-Key: ***", "allowPrivate", "true", "events", "item.created"}
	v.expect(v.post("/webhooks/1/edit", inputs...), http.StatusBadRequest, `name="keepCredentials"`)
	v.expect(v.post("/webhooks/1/edit", append(inputs, "keepCredentials", "true")...), http.StatusOK, "Saved.")
}
