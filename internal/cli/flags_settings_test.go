package cli

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/internal/wire/wiretest"
)

func TestFlagsReachEverySetting(t *testing.T) {
	var feed wire.AddFeed
	sendEverySetting(t, &feed, &feed.FeedInput, "feeds", "add", "url", "--force")
	var webhook wire.WebhookInput
	sendEverySetting(t, &webhook, &webhook, "webhooks", "add", "url", "--paused")
	if !feed.Force || !webhook.Paused {
		t.Errorf("force is %t, and paused is %t", feed.Force, webhook.Paused)
	}
	var patch wire.WebhookPatch
	sendEverySetting(t, &patch, &patch.Values, "webhooks", "update", "w", "--url", "url")
}

// sendEverySetting runs a command with a flag for each setting, and reads what it sends into body, which holds got.
func sendEverySetting[In wire.Input[In]](t *testing.T, body any, got *In, args ...string) {
	t.Helper()
	want := wiretest.Filled[In]()
	settings := slices.DeleteFunc(slices.Clone(want.Table()), func(s wire.Setting[In]) bool { return s.FileOnly })
	for _, s := range settings {
		for _, line := range when(s.Key != "url", s.Lines(&want)) {
			args = append(args, "--"+s.FlagName()+"="+line)
		}
	}
	if err := json.Unmarshal([]byte(sent(t, "", args...)), body); err != nil {
		t.Fatal(err)
	}
	for _, s := range settings {
		if diff := cmp.Diff(s.Field(&want), s.Field(got)); diff != "" {
			t.Errorf("%s %s: %s\n%s", args[0], args[1], s.Key, diff)
		}
	}
}

func TestShowHasALineForEachSettingWithALabel(t *testing.T) {
	hasLines(t, feedSettings(wire.Feed{FeedInput: wiretest.Filled[wire.FeedInput]()}), wire.FeedSettings)
	hasLines(t, webhookSettings(wire.Webhook{WebhookInput: wiretest.Filled[wire.WebhookInput]()}), wire.WebhookSettings)
}

func hasLines[In any](t *testing.T, shown sheet, table wire.Table[In]) {
	t.Helper()
	for _, s := range table {
		if s.Show != "" && !slices.ContainsFunc(shown, func(r sheetRow) bool { return r.label == s.Show }) {
			t.Errorf("%s has no line", s.Key)
		}
	}
}
