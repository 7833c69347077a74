package wire_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/internal/wire/wiretest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestEveryFieldOfARecordIsASettingOrKnownNotToBe(t *testing.T) {
	feed, webhook := wiretest.Filled[wire.FeedInput](), wiretest.Filled[wire.WebhookInput]()
	const common = "ID UserID Listing Standing "
	for _, c := range []struct {
		filled                     any
		notSettings, inAnotherForm string
	}{
		{feed.Feed, common + "Replaces Returns", "ByGUID TLS"},
		{
			webhook.Webhook, common + "Secret SecretGiven OldSecret OldSecretUntil SecretURL LostFeeds After",
			"FeedIDs AllFeeds Include Exclude Mentions EditUpdates TLS",
		},
		{feed, "", ""},
		{webhook, "", ""},
	} {
		withoutRow := strings.Fields(c.notSettings + " " + c.inAnotherForm)
		for field, value := range reflect.ValueOf(c.filled).Fields() {
			if hasRow := !value.IsZero(); hasRow == slices.Contains(withoutRow, field.Name) {
				t.Errorf("%T.%s must either have a row in its table, or be listed here", c.filled, field.Name)
			}
		}
	}
}

func through[T any](t *testing.T, sent T) (got T) {
	t.Helper()
	data, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func same(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%s", what, diff)
	}
}

func TestEverySettingTravelsInJSON(t *testing.T) {
	feed, webhook := wiretest.Filled[wire.FeedInput](), wiretest.Filled[wire.WebhookInput]()
	same(t, "a feed's reply", feed, through(t, wire.AddedFeed{Feed: wire.Feed{FeedInput: feed}}).FeedInput)
	same(t, "a webhook's reply", webhook, through(t, wire.AddedWebhook{Webhook: wire.Webhook{WebhookInput: webhook}}).WebhookInput)
	feed.TLS, webhook.TLS = nil, nil
	same(t, "a new feed", feed, through(t, wire.AddFeed{FeedInput: feed}).FeedInput)
	same(t, "a new webhook", webhook, through(t, webhook))
}

func TestAReplyHasNullOrTheDefaultForWhatIsUnset(t *testing.T) {
	feed := through(t, struct{ Reply any }{wire.Feed{FeedInput: wire.FeedSettings.Shown(wire.FeedInput{})}}).Reply
	webhook := through(t, struct{ Reply any }{wire.Webhook{WebhookInput: wire.WebhookSettings.Shown(wire.WebhookInput{})}}).Reply
	for _, c := range []struct {
		reply any
		want  string
	}{
		{feed, `{"name":"", "schedule":null, "tags":[], "backfill":0, "identity":"auto", "select":null, "headers":{}, "password":null, "tls":null, "expectEvery":null}`},
		{webhook, `{"label":"", "options":{}, "allFeeds":false, "include":[], "updates":"post", "dedupeBy":["link"], "limit":null, "hours":[], "concurrency":1}`},
	} {
		var want map[string]any
		if err := json.Unmarshal([]byte(c.want), &want); err != nil {
			t.Fatal(err)
		}
		got := c.reply.(map[string]any)
		maps.DeleteFunc(got, func(name string, _ any) bool { return !strings.Contains(c.want, `"`+name+`":`) && name != "retries" })
		same(t, "the reply", want, got)
	}
}

// Passing over the key would erase the selector that it was meant for.
func TestAPatchRefusesAMisspeltKeyInsideASetting(t *testing.T) {
	if err := json.Unmarshal([]byte(`{"select": {"item": "li", "titel": "h2"}}`), new(wire.FeedPatch)); err == nil {
		t.Error("it was accepted")
	}
}

func TestAPatchChangesOnlyWhatItGives(t *testing.T) {
	patchEach[wire.FeedInput](t)
	patchEach[wire.WebhookInput](t)
}

func patchEach[In wire.Input[In]](t *testing.T) {
	old := wiretest.Filled[In]()
	for _, s := range old.Table() {
		var p wire.Patch[In]
		err := json.Unmarshal([]byte(`{"`+s.Name()+`": null}`), &p)
		if refused := err != nil; refused != s.FileOnly {
			t.Errorf("%s: the error is %v", s.Key, err)
		}
		if s.FileOnly {
			continue
		}
		reset := p.Overlay(old)
		same(t, s.Key+" after null", []string(nil), s.Lines(&reset))
		wiretest.Fill(s, &p.Values)
		same(t, "all else after an edit of "+s.Key, old, through(t, p).Overlay(reset))
	}
}

func TestAReplyHoldsNoSecret(t *testing.T) {
	const secret = "hunter2"
	headers := map[string]string{"X-Key": secret}
	feed := wire.FeedInput{Feed: model.Feed{Password: secret, Headers: headers}}
	webhook := wire.WebhookInput{Webhook: model.Webhook{Secret: secret, OldSecret: secret, Headers: headers}}
	shownFeed, shownWebhook := wire.FeedSettings.Shown(feed), wire.WebhookSettings.Shown(webhook)
	records, _ := json.Marshal([]any{shownFeed.Feed, shownWebhook.Webhook})
	if strings.Contains(string(records), secret) {
		t.Errorf("these would be shown: %s", records)
	}
	sentBack := wire.FeedPatch{Values: shownFeed, Given: []string{"password", "headers"}}
	same(t, "after the masks came back", feed, sentBack.Overlay(feed))
}

func TestARequestSetsNothingButSettings(t *testing.T) {
	for _, name := range []string{"id", "user", "secret", "after", "fromFile", "editUpdates", "Webhook", "Values", "IfMatch"} {
		for _, into := range []any{new(wire.AddFeed), new(wire.WebhookInput), new(wire.WebhookPatch)} {
			if err := json.Unmarshal([]byte(`{"`+name+`": null}`), into); err == nil {
				t.Errorf("%T takes %s", into, name)
			}
		}
	}
}

func TestTheLastOfARepeatedKeyCounts(t *testing.T) {
	var in wire.WebhookInput
	err := json.Unmarshal([]byte(`{"feeds": null, "feeds": ["news"]}`), &in)
	if err != nil || !slices.Equal(in.Feeds, []wire.Ref{"news"}) {
		t.Errorf("got %q, %v", in.Feeds, err)
	}
}
