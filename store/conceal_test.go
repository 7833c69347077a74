package store

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestTokensOfVariablesAreNotStored(t *testing.T) {
	const token, hook = "t0ken-of-the-feed", "https://chat.test/hooks/k3y-of-the-hook"
	t.Setenv("FEED_TOKEN", token)
	t.Setenv("HOOK_URL", hook)
	t.Setenv("PASSWORD", "plain words")
	s := open(t)
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url := "https://a.test/" + token + "/feed"
	apply := func() []model.Change {
		changes, err := s.ApplyFile(
			[]model.Feed{{ID: 1, Name: "private", URL: url, Password: "plain words", Listing: using("FEED_TOKEN", "PASSWORD")}, {ID: 2, Name: "public", URL: "https://b.test/"}},
			[]model.Webhook{{Name: "chat", URL: hook, Headers: map[string]string{"X-Key": token}, Listing: using("HOOK_URL", "FEED_TOKEN")}})
		ok(err)
		return changes
	}
	apply()
	if changes := apply(); len(changes) > 0 {
		t.Errorf("the same file changes %v", changes)
	}
	_, err := s.AddFeed(model.Feed{Name: "again", URL: url}, 0)
	if _, conflict := errors.AsType[*model.ConflictError](err); !conflict {
		t.Errorf("adding the same URL gave %v", err)
	}

	f, err := s.FeedByName(model.AdminID, "private")
	ok(err)
	link := "https://a.test/1.mp3?t=" + token
	ok(s.RecordPoll(model.Poll{
		FeedID: f.ID, URL: f.URL, Status: model.FeedStatus{MovedTo: url + "/new", Fetch: []byte("etag " + token)},
		Events: []model.Event{{Type: model.ItemCreated, Feed: model.Source{URL: url}, Entry: model.Entry{ContentHTML: link, Media: []model.Media{{URL: link}}}}},
	}))
	webhooks, err := s.Webhooks(model.AdminID)
	ok(err)
	backlog, err := s.Backlog(model.AdminID, 10)
	ok(err)
	e := &backlog.Events[0]
	ok(s.SaveRouting(model.AdminID, e.Number, model.Routing{Routes: []model.Route{{Webhook: webhooks[0].ID, Events: []*model.Event{e}}}}))
	job, _, err := s.NextDue(webhooks[0].ID, time.Now(), func(int64) bool { return false })
	ok(err)
	ok(<-s.SaveResult("", model.Result{ID: job.ID, Status: model.Failed, Alert: hook, Attempt: model.Attempt{At: time.Now(), Status: model.Failed, Reply: hook}}))

	f, err = s.Feed(f.ID)
	ok(err)
	if f.URL != url || f.MaskedURL == "" || f.Password != "plain words" || f.Status.MovedTo != url+"/new" || webhooks[0].URL != hook || job.Events[0].Entry.Media[0].URL != link {
		t.Errorf("read back %+v, %+v and %+v", f, webhooks[0], job)
	}
	var backup bytes.Buffer
	ok(s.Backup(&backup))
	decoded := strings.Join(items(s.Store), "\n") // since events are compressed
	equal(t, "an entry has a reference", strings.Contains(decoded, "1.mp3?t=$(FEED_TOKEN."), true)
	for _, secret := range []string{token, "k3y-of-the-hook", "plain words"} {
		if strings.Contains(backup.String()+decoded, secret) {
			t.Errorf("the database holds %q", secret)
		}
	}

	// A publisher who has seen the database writes one of its references into a post.
	_, rest, _ := strings.Cut(backup.String(), "$(HOOK_URL.")
	public, err := s.FeedByName(model.AdminID, "public")
	ok(err)
	forged := "$(HOOK_URL." + rest[:9] + " $(HOOK_URL.." + rest[:9]
	ok(s.RecordPoll(model.Poll{FeedID: public.ID, Status: model.FeedStatus{Title: forged}, Events: []model.Event{{Type: model.ItemCreated, Entry: model.Entry{Title: forged}}}}))
	public, err = s.Feed(public.ID)
	ok(err)
	equal(t, "the feed's title", public.Status.Title, forged)
	backlog, err = s.Backlog(model.AdminID, 10)
	ok(err)
	if title := backlog.Events[len(backlog.Events)-1].Entry.Title; title != forged {
		t.Errorf("the title reads %q", title)
	}
}
