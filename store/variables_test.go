package store

import (
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func using(variables ...string) model.Listing { return model.Listing{Variables: variables} }

// setVariable unsets the variable if the value is empty.
func setVariable(t *testing.T, name, value string) {
	t.Setenv(name, value)
	if value == "" {
		must(os.Unsetenv(name))
	}
}

func TestAWaitingPostOutlivesItsVariable(t *testing.T) {
	const key, newKey = "9f2c4e7a1b8d3f60", "7d1e5b9c3a2f8e41"
	for name, c := range map[string]struct {
		variable, path, value string
		later                 string // the variable's next value, or "written out" or "removed"
		isSecret              bool
		want                  string // in place of the value
	}{
		"a name, written out":      {"REPO", "/", "tide-tables-v4", "written out", false, "tide-tables-v4"},
		"a name, changed":          {"REPO", "/", "tide-tables-v4", "tide-tables-v5", false, "tide-tables-v4"},
		"a name, its feed removed": {"REPO", "/?q=", "a-rather-long-topic-2026", "removed", false, "a-rather-long-topic-2026"},
		"a name with an accent":    {"CITY", "/", "São-Paulo", "Santos", false, "São-Paulo"},
		"a word, changed":          {"SECTION_KEY", "/", "news", "sport", false, "news"},
		"a key by its variable":    {"FEED_TOKEN", "/", "open-sesame", "written out", true, "open-sesame"},
		"a key by its parameter":   {"T", "/?auth=", "open-sesame", "written out", true, "open-sesame"},
		"a key, changed":           {"T", "/", key, newKey, true, newKey},
		"a key, its feed removed":  {"T", "/", key, "removed", true, "***"},
	} {
		t.Run(name, func(t *testing.T) {
			setVariable(t, c.variable, c.value)
			s, webhooks := open(t), []model.Webhook{storetest.WebhookNamed("ci")}
			f := model.Feed{Name: "f", URL: "https://a.test" + c.path + c.value, Listing: using(c.variable)}
			ok(s.ApplyFile([]model.Feed{f}, webhooks))
			post := model.Event{Type: model.ItemCreated, Feed: model.Source{URL: ok(s.Feed(1)).MaskedURL}, Entry: model.Entry{URL: "https://a.test/" + c.value + "/1"}}
			if !c.isSecret {
				post.Entry.Title = c.value + " released"
			}
			storetest.Publish(s, 1, []model.Event{post}, 1)
			equal(t, "it is stored", strings.Contains(strings.Join(items(s.Store), "\n"), c.value), !c.isSecret)

			setVariable(t, c.variable, "")
			feeds := []model.Feed{f}
			switch c.later {
			case "written out":
				feeds[0].Listing = using()
			case "removed":
				feeds = nil
			default:
				setVariable(t, c.variable, c.later)
				feeds[0].URL = "https://a.test" + c.path + c.later
			}
			s = reopen(t, s)
			ok(s.ApplyFile(feeds, webhooks))
			s = reopen(t, s)
			job, _, err := s.NextDue(1, time.Now(), nil)
			must(err)
			e := job.Events[0]
			equal(t, "link", e.Entry.URL, "https://a.test/"+c.want+"/1")
			equal(t, "title", e.Entry.Title, post.Entry.Title)
			equal(t, "the feed's URL has a reference", strings.Contains(e.Feed.URL, "$("), false)
		})
	}
}

func TestAVariableConcernsOnlyThoseThatUseIt(t *testing.T) {
	const key = "9f2c4e7a1b8d3f60"
	setVariable(t, "SECTION", "news")
	setVariable(t, "FEED_TOKEN", key)
	s := open(t)
	ok(s.ApplyFile([]model.Feed{
		{ID: 1, Name: "uses", URL: "https://a.test/news/" + key, Listing: using("SECTION", "FEED_TOKEN")},
		{ID: 2, Name: "literal", URL: "https://b.test/news/"},
	}, []model.Webhook{{Name: "ci", URL: "https://c.test/news", AllFeeds: true}}))
	ok(s.UpdateFeed(1, func(f *model.Feed) error { f.Paused = true; return nil }))
	equal(t, "an edit stores the key", strings.Contains(strings.Join(items(s.Store), "\n"), key), false)
	private := storetest.Publish(s, 1, []model.Event{{Type: model.ItemCreated, Entry: model.Entry{URL: "https://a.test/1?t=" + key}}}, 1)[0]
	public := storetest.Publish(s, 2, storetest.Posts(1), 1)[0]

	setVariable(t, "SECTION", "")
	setVariable(t, "FEED_TOKEN", "")
	s = reopen(t, s)
	equal(t, "missing", ok(s.Feed(1)).MissingVariable, "SECTION")
	equal(t, "the other feed is active", ok(s.Feed(2)).Active(), true)
	equal(t, "the webhook is active", ok(s.Webhook(1)).Active(), true)
	equal(t, "due without the key", storetest.NextDue(s, 1, time.Now()), public)
	storetest.Succeed(s, model.DeliveryID{Webhook: 1, Event: public})
	job, next, err := s.NextDue(1, time.Now(), nil)
	must(err)
	equal(t, "the private post waits", job.Events == nil && !next.IsZero(), true)

	setVariable(t, "FEED_TOKEN", key)
	equal(t, "due with the key", storetest.NextDue(reopen(t, s), 1, time.Now()), private)
}

func TestAQueueFollowsItsURLToAnotherVariable(t *testing.T) {
	const private, public = "https://chat.test/private", "https://chat.test/public"
	setVariable(t, "HOOK", private)
	s, feeds := open(t), storetest.Listed("a=1")
	ok(s.ApplyFile(feeds, []model.Webhook{{Name: "team", URL: private, AllFeeds: true, Listing: using("HOOK")}}))
	storetest.Publish(s, 1, storetest.Posts(1), 1)

	setVariable(t, "HOOK", public)
	setVariable(t, "PRIVATE_HOOK", private)
	s = reopen(t, s)
	ok(s.ApplyFile(feeds, []model.Webhook{
		{Name: "team", URL: public, AllFeeds: true, Listing: using("HOOK")},
		{Name: "team-private", URL: private, AllFeeds: true, Listing: using("PRIVATE_HOOK")},
	}))
	equal(t, "the queue's URL", ok(s.Webhook(1)).URL, private)
}

func TestWhatIsRenamedIsKnownByItsURLWithoutItsVariable(t *testing.T) {
	const token, hook = "t0ken-of-the-feed", "https://chat.test/private"
	setVariable(t, "FEED_TOKEN", token)
	setVariable(t, "HOOK", hook)
	s := open(t)
	f := model.Feed{Name: "a", URL: "https://a.test/?token=" + token + "&page=1", Listing: using("FEED_TOKEN")}
	w := model.Webhook{Name: "a", URL: hook, AllFeeds: true, Listing: using("HOOK")}
	ok(s.ApplyFile([]model.Feed{f}, []model.Webhook{w}))
	storetest.Publish(s, 1, storetest.Posts(1), 1)

	setVariable(t, "FEED_TOKEN", "")
	setVariable(t, "HOOK", "")
	setVariable(t, "OTHER_TOKEN", token)
	f.Name, f.Listing = "b", using("OTHER_TOKEN")
	w.Name, w.Listing, w.Exclude = "b", using(), []model.Rule{{Match: "ad"}}
	s = reopen(t, s)
	equal(t, "changes", fmt.Sprint(ok(s.ApplyFile([]model.Feed{f}, []model.Webhook{w}))), "[{feed b changed} {webhook b changed}]")
	equal(t, "the token is stored", strings.Contains(strings.Join(items(s.Store), "\n"), token), false)
}

func TestThoseWithNoNameAreKnownByTheirVariablesWhenAllValuesChange(t *testing.T) {
	s := open(t)
	apply := func(token string, variables ...string) {
		var feeds []model.Feed
		var webhooks []model.Webhook
		for i, variable := range variables {
			setVariable(t, variable, "https://a.test/"+hex.EncodeToString([]byte(variable+token)))
			listing := model.Listing{NameGenerated: true, Variables: []string{variable}}
			feeds = append(feeds, model.Feed{ID: int64(i + 1), Name: fmt.Sprint("a-", i), URL: os.Getenv(variable), Listing: listing})
			webhooks = append(webhooks, model.Webhook{Name: fmt.Sprint("a-", i), URL: os.Getenv(variable), AllFeeds: true, Listing: listing})
		}
		s = reopen(t, s)
		ok(s.ApplyFile(feeds, webhooks))
	}
	apply("old", "TEAM_OPS", "TEAM_DEV", "DEV_OPS")
	apply("new", "DEV_OPS", "TEAM_OPS", "TEAM_DEV")
	for i, variable := range []string{"TEAM_OPS", "TEAM_DEV", "DEV_OPS"} {
		equal(t, "the feed of "+variable, ok(s.Feed(int64(i+1))).URL, os.Getenv(variable))
		equal(t, "the webhook of "+variable, ok(s.Webhook(int64(i+1))).URL, os.Getenv(variable))
	}
}

func TestAnAlertQuotesNoReference(t *testing.T) {
	const hook = "https://chat.test/hooks/k3y-of-the-hook"
	setVariable(t, "HOOK", hook)
	s := open(t)
	ok(s.ApplyFile(storetest.Listed("a=1"), []model.Webhook{{Name: "chat", URL: hook, Listing: using("HOOK")}}))
	ok(s.Webhook(1))
	id := model.DeliveryID{Webhook: 1, Event: storetest.Publish(s, 1, storetest.Posts(1), 1)[0]}
	must(<-s.SaveResult("", model.Result{ID: id, Status: model.Failed, Alert: "no k3y-of-the-hook here", Attempt: model.Attempt{At: time.Now(), Status: model.Failed}}))
	equal(t, "the alert", ok(s.Backlog(model.AdminID, 1)).Events[0].Alert.Reason, "no *** here")
}
