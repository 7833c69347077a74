package api

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// warned returns the warnings of the webhook "ci", having checked that every listing agrees.
func (r *rig) warned() []string {
	r.t.Helper()
	warnings := get[wire.Webhook](r.keyed, "/v1/webhooks/ci").Warnings
	equal(r.t, list[wire.Webhook](r.keyed, "/v1/webhooks")[0].Warnings, warnings)
	inStatus := []string{}
	for _, w := range get[wire.Status](r.keyed, "/v1/status").WarnedWebhooks {
		inStatus = append(inStatus, w.Warnings...)
	}
	equal(r.t, inStatus, warnings)
	return warnings
}

func TestARuleOutlivesItsFeed(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "ci", `,"exclude":[{"match":"sponsored","feed":"news"}]`)
	want := []string{`Feed 1 ("news") is gone, so it has no effect in the webhook's exclude rules.`}
	equal(t, list[wire.FeedWebhook](r.keyed, "/v1/feeds/news/webhooks"), []wire.FeedWebhook{{ID: 1, Name: "ci", Warnings: want}})
	equal(t, r.warned(), []string{})

	// This post is routed only after the feed has come back.
	r.site.publish("news", "sponsored-early")
	equal(t, ask[wire.PollResult](r.keyed, "POST /v1/feeds/news/poll", "").Verdicts.New, 1)
	ask[any](r.keyed, "DELETE /v1/feeds/news", "")
	shown := ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"label":"edited"}`)
	ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"exclude":%s}`, must(json.Marshal(shown.Exclude)))
	equal(t, r.warned(), want)

	r.addFeed(r.keyed, "news", "")
	r.announce(r.keyed, "news", "sponsored-late", "real")
	equal(t, titles(r.keyed, "/v1/deliveries"), []string{"real"})
	equal(t, r.warned(), []string{})
}

func TestAListedFeedThatIsGoneIsWarnedOfUntilFeedsAreGivenAgain(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "ci", `,"feeds":["news"]`)
	ask[any](r.keyed, "DELETE /v1/feeds/news", "")
	r.addFeed(r.keyed, "news", "")
	equal(t, r.warned(), []string{`Feed 1 ("news") is gone, so it has no effect in the webhook's feeds.`})
	ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"feeds":["news"]}`)
	equal(t, r.warned(), []string{})
}

func TestATagEditIsWarnedOf(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", `,"tags":["Straße","go"]`)
	r.addFeed(r.keyed, "other", `,"tags":["go"]`)
	r.addWebhook(r.keyed, "ci", `,"tags":["STRASSE"],"include":[{"match":"a","tag":"strasse"},{"match":"b","feed":"news","tag":"go"}]`)
	equal(t, r.warned(), []string{})
	equal(t, list[wire.FeedWebhook](r.keyed, "/v1/feeds/news/webhooks?tags=strasse,GO"), []wire.FeedWebhook{})
	equal(t, list[wire.FeedWebhook](r.keyed, "/v1/feeds/other/webhooks"), []wire.FeedWebhook{})

	want := []string{
		`No feed has the tag "STRASSE", so it has no effect in the webhook's tags.`,
		`No feed has the tag "strasse", so it has no effect in the webhook's include rules.`,
		`Feed 1 ("news") lacks the tag "go", so it has no effect in the webhook's include rules.`,
	}
	affected := list[wire.FeedWebhook](r.keyed, "/v1/feeds/news/webhooks?tags=,")
	equal(t, affected, []wire.FeedWebhook{{ID: 1, Name: "ci", Loses: true, OnlyFeed: true, Warnings: want}})
	equal(t, ask[wire.Feed](r.keyed, "PATCH /v1/feeds/news", `{"tags":[]}`).Warnings, wire.WarningsOf(affected))
	equal(t, r.warned(), want)
	ask[wire.Feed](r.keyed, "PATCH /v1/feeds/other", `{"tags":["straße"]}`)
	equal(t, r.warned(), want[2:])
}

func TestAReloadWarnsOfWebhooksBesideTheFile(t *testing.T) {
	var r *rig
	r = setup(t, func(o *admin.Options) {
		o.Reload = func(context.Context) (wire.ReloadResult, error) {
			_, err := r.Store.ApplyFile(nil, nil)
			return wire.ReloadResult{}, err
		}
	})
	must(r.Store.ApplyFile([]model.Feed{{ID: 1, Name: "news", URL: r.site.url + "/feeds/news", Tags: []string{"go"}}}, nil))
	r.addWebhook(r.keyed, "ci", `,"tags":["go"],"exclude":[{"match":"a","feed":"news"}]`)
	told := ask[wire.ReloadResult](r.keyed, "POST /v1/reload", "").Warnings
	equal(t, len(told), 2)
	equal(t, told, pluck(r.warned(), func(warning string) string { return "webhook ci: " + warning }))
	equal(t, ask[wire.ReloadResult](r.keyed, "POST /v1/reload", "").Warnings, []string{})
}
