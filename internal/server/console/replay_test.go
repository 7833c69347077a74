package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const replayPath = "/webhooks/1/replay"

// queued returns how many deliveries wait for the first webhook.
func (s *site) queued() int64 { return must(s.store.Webhook(1)).Health.Pending }

func TestReplayAsksFirst(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.arrive(1, posts("<b>Gale</b>", "Sponsored: rope"))
	s.arrive(1, posts(numbered(replayTitles+1)...))
	s.addWebhook(wire.WebhookInput{
		Webhook: model.Webhook{Name: "late", Standing: model.Standing{Paused: true}}, Exclude: []wire.Rule{{Match: "sponsored"}},
	})
	v.expect(v.get("/webhooks/1"), http.StatusOK, `action="webhooks/1/replay"`, `name="since" value="7d"`)

	asked := v.expect(v.get(replayPath), http.StatusOK, `value="7d"`, "Send 12 entries to late?", "<b>Gale</b>", "and 2 more", "sends nothing for now")
	v.refute(asked, "Sponsored", "Post 9.")
	if s.queued() != 0 || strings.Contains(asked.body, "<b>Gale") {
		t.Fatalf("asking queued %d, with the page:\n%s", s.queued(), asked.body)
	}

	s.arrive(1, posts("Meanwhile"))
	v.expect(v.submit(asked, replayPath), http.StatusOK, "Queued 13 entries.", "Recent deliveries")
	v.expect(v.submit(asked, replayPath), http.StatusOK, "Queued 0 entries.")
	if n := s.queued(); n != 13 {
		t.Errorf("%d are pending", n)
	}
	v.refute(v.expect(v.get(replayPath), http.StatusOK, "Nothing to replay"), "Queue ", `type="hidden"`)
}

func TestReplayQueuesThePeriodThatWasShown(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, url: "http://example.org"}
		s.restart(dir)
		defer s.store.Close()
		must(s.store.AddFeed(model.Feed{Name: "harbour", URL: "https://example.org/feed"}, 0))
		s.arrive(1, posts("Too old"))
		time.Sleep(time.Hour)
		s.arrive(1, posts("Just inside"))
		time.Sleep(59 * time.Minute)
		must(s.store.AddWebhook(model.Webhook{Name: "late", URL: "https://example.org/in", AllFeeds: true}, 0))
		v := s.visitor()
		v.client.Transport = s
		v.post("/sign-in", "key", must(s.admin.AddKey(admin.Local(), wire.KeyInput{})).Secret, "next", "keys")

		asked := v.expect(v.get(replayPath+"?since=1h"), http.StatusOK, "Send 1 entry", "Just inside")
		time.Sleep(10 * time.Minute)
		v.refute(v.expect(v.submit(asked, replayPath), http.StatusOK, "Queued 1 entry.", "Just inside"), "Too old")
	})
}

func TestReplayRefusesAWrongPeriodBesideItsInput(t *testing.T) {
	s, v := weatherSite(t)
	for typed, message := range map[string]string{"lately": "not a time", "2999-01-01": "future"} {
		for _, page := range []reply{v.get(replayPath + "?since=" + typed), v.post(replayPath, "since", typed)} {
			v.refute(v.expect(page, http.StatusBadRequest, `value="`+typed+`"`), "Queue ", "Nothing to replay")
			if beside := page.errorBeside("since"); !strings.Contains(beside, message) {
				t.Errorf("%s has %q beside it", typed, beside)
			}
		}
	}
	v.expect(v.post(replayPath), http.StatusBadRequest, "how far back")
	if n := s.queued(); n != 0 {
		t.Errorf("%d were queued", n)
	}
}

func TestReplayForAWebhookOfTheFile(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.arrive(1, posts("Gale"))
	must(s.store.ApplyFile(nil, []model.Webhook{{Name: "pipeline", URL: s.receiver, AllFeeds: true}}))
	v.expect(v.get("/webhooks/1"), http.StatusOK, "config file", "Replay…")
	v.expect(v.submit(v.get(replayPath), replayPath), http.StatusOK, "Queued 1 entry.")

	must(s.store.ApplyFile(nil, nil))
	v.refute(v.get("/webhooks/1"), "Replay")
	v.refute(v.expect(v.get(replayPath), http.StatusBadRequest, "left the configuration file"), `name="since"`)
}

func TestARateLimitedReplayCanBeConfirmedAgain(t *testing.T) {
	s := newSite(t)
	ada, key := s.user("ada")
	feed, _ := s.follow(ada)
	must(s.admin.UpdateUser(admin.Local(), "ada", wire.UserPatch{Quota: wire.Set(&wire.QuotaPatch{RequestsPerMinute: wire.Set(new(1))})}))
	v := s.signIn(key)
	v.post("/webhooks/1") // A test spends what is left.
	s.arrive(feed.ID, posts("Gale", "Fog"))

	asked := v.get(replayPath)
	refused := v.expect(v.submit(asked, replayPath), http.StatusTooManyRequests, "try again in", "Gale", "Queue 2 entries")
	if hiddenInput.FindString(refused.body) != hiddenInput.FindString(asked.body) || s.queued() != 0 {
		t.Errorf("%d were queued, and the page is now:\n%s", s.queued(), refused.body)
	}
}

func TestLongWorkOutlastsTheWriteTimeout(t *testing.T) {
	s, v := weatherSite(t)
	form := v.get("/webhooks/1/edit")
	hasty := httptest.NewUnstartedServer(s.console)
	hasty.Config.WriteTimeout = time.Nanosecond
	hasty.Start()
	defer hasty.Close()
	v.url = hasty.URL
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	v.expect(v.sendForm(form, "try", "true"), http.StatusOK, "Tried on")
	asked := v.expect(v.get(replayPath), http.StatusOK, "Queue 1 entry")
	v.expect(v.submit(asked, replayPath), http.StatusSeeOther)
}

func TestBrowserShowsThatAReplayIsAtWork(t *testing.T) {
	s, _ := weatherSite(t)
	b := s.browser(t)
	b.url = s.behindProxy()
	b.signIn(must(s.admin.AddKey(admin.Local(), wire.KeyInput{})).Secret)
	b.open("/webhooks/1")
	evaluate[bool](b, `addEventListener("submit", (event) => (sessionStorage.cursor = getComputedStyle(event.submitter).cursor)), true`)
	b.press("Replay")
	if cursor := evaluate[string](b, "sessionStorage.cursor"); cursor != "progress" {
		t.Errorf("the pressed button had the cursor %q", cursor)
	}
	b.press("Queue 1 entry")
	b.expect("main", "Queued 1 entry.", "Fog warning")
}
