package console

import (
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestARetiredWebhookTakesADryRunButNoTest(t *testing.T) {
	w := newWorld(t)
	must(w.store.ApplyFile(nil, []model.Webhook{{Name: "left", URL: "https://ci.example.org/hook", AllFeeds: true}}))
	must(w.store.ApplyFile(nil, nil))
	ping := func(body string) reply {
		return w.client.send(http.MethodPost, "/v1/webhooks/left/ping", "application/json", body)
	}
	w.client.expect(ping(`{}`), http.StatusBadRequest, "list it there again")
	w.client.expect(ping(`{"dryRun": true}`), http.StatusOK, "ci.example.org")
}
