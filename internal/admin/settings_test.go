package admin

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/internal/wire/wiretest"
	"github.com/feedlatch/feedlatch/store/model"
)

// The values need not be valid: a check notes its problem, and keeps the value.
func TestAnEditKeepsEverySettingThatItDoesNotGive(t *testing.T) {
	k := validate.New(netguard.Rules{}, model.AdminID, 0)
	find := func(ref string) (int64, error) { return parseID(ref), nil }

	givenFeed := wiretest.Filled[wire.FeedInput]()
	feed := k.Feed(givenFeed)
	feed.ID, feed.TLS, feed.Paused = 1, (*model.TLS)(givenFeed.TLS), true
	sameSettings(t, givenFeed, feedInput(feed))
	editedFeed := k.Feed(wire.FeedPatch{Values: givenFeed, Given: []string{"name"}}.Overlay(feedInput(feed)))

	givenWebhook := wiretest.Filled[wire.WebhookInput]()
	webhook := k.Webhook(givenWebhook, find)
	webhook.ID, webhook.TLS, webhook.Paused = 1, (*model.TLS)(givenWebhook.TLS), true
	webhook.After, webhook.OldSecret = 7, "old"
	sameSettings(t, givenWebhook, webhookInput(webhook, idRef))
	editedWebhook := k.Webhook(patched(webhook, wire.WebhookPatch{Values: givenWebhook, Given: []string{"name"}}), find)

	if diff := cmp.Diff([]any{feed, webhook}, []any{editedFeed, editedWebhook}); diff != "" {
		t.Error(diff)
	}
}

func sameSettings[In wire.Input[In]](t *testing.T, given, stored In) {
	t.Helper()
	for _, s := range given.Table() {
		if diff := cmp.Diff(s.Field(&given), s.Field(&stored)); diff != "" {
			t.Errorf("%s is not stored as it was given:\n%s", s.Key, diff)
		}
	}
}
