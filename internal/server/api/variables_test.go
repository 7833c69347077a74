package api

import (
	"os"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestATokenFromTheEnvironmentIsNeitherShownNorSent(t *testing.T) {
	const token = "t0ken-of-the-feed"
	variables := map[string]string{"FEEDLATCH_TEST_T": token, "FEEDLATCH_TEST_KEY": "sesame", "FEEDLATCH_TEST_PATH": "feeds"}
	r := setup(t)
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil { // t.Setenv refuses a parallel test.
			t.Fatal(err)
		}
	}
	feeds, webhooks, problems := validate.File(r.Settings.Rules,
		[]wire.FeedInput{{Feed: model.Feed{Name: "news", URL: r.site.url + "/feeds/news?t=" + token}}},
		[]wire.WebhookInput{
			{Webhook: model.Webhook{Name: "archive", URL: r.site.url + "/hooks/archive", Format: "miniflux"}},
			{Webhook: model.Webhook{Name: "ci", URL: r.site.url + "/hooks/sesame"}},
		})
	equal(t, problems, nil)
	feeds[0].Listing.Variables = []string{"FEEDLATCH_TEST_T", "FEEDLATCH_TEST_PATH"}
	webhooks[1].Listing.Variables = []string{"FEEDLATCH_TEST_KEY"}
	must(r.Store.ApplyFile(feeds, webhooks))
	ask[any](r.keyed, "POST /v1/feeds/news/poll", "")
	r.announce(r.keyed, "news", "Tides")
	delivery := list[wire.Delivery](r.keyed, "/v1/deliveries?webhook=archive")[0]
	feedURL := r.site.url + "/feeds/news?t=***"
	equal(t, get[wire.Feed](r.keyed, "/v1/feeds/news").URL, feedURL)
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/ci").URL, r.site.url+"/hooks/***")
	payload := string(get[wire.DeliveryDetail](r.keyed, "/v1/deliveries/"+delivery.ID).Payload)
	if strings.Contains(payload, token) || !strings.Contains(payload, feedURL) {
		t.Errorf("the payload is %s", payload)
	}
}
