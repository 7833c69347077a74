package console

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

var noteTone = regexp.MustCompile(`class="note (\w+)`)

// expectNote checks that a page has one note, of a tone.
func (v *visitor) expectNote(r reply, want tone, texts ...string) reply {
	v.t.Helper()
	if notes := noteTone.FindAllStringSubmatch(r.body, -1); len(notes) != 1 || notes[0][1] != string(want) {
		v.t.Errorf("%s has the notes %q, want one that is %s", r.path, notes, want)
	}
	return v.expect(r, http.StatusOK, texts...)
}

// address returns the first link or form's action of a page that has part in it.
func (r reply) address(part string) string {
	found := r.find(`(?:href|action)="([^"]*` + regexp.QuoteMeta(part) + `[^"]*)"`)
	return "/" + strings.TrimPrefix(html.UnescapeString(found), "./")
}

func (s *site) change(webhook string, p wire.WebhookPatch) {
	must(s.admin.UpdateWebhook(s.t.Context(), admin.Local(), webhook, p))
}

func TestASuccessIsNotGreenAboveAFailure(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 1)
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	form := []string{"name", "pipeline", "url", s.receiver, "allowPrivate", "true", "allFeeds", "true", "events", "item.created"}
	v.expectNote(v.post("/webhooks/1/edit", form...), bad, "Saved.", "Failing", "502")
	v.expectNote(v.post("/webhooks/1/pause", "paused", "true"), idle, "until you resume it")
	v.expectNote(v.post("/webhooks/1/pause", "paused", "false"), bad, "Resumed.", "Failing")
	v.expectNote(v.post("/webhooks/1/rotate"), bad, "new signing secret", "Failing")
	v.expectNote(v.post("/feeds/1/pause", "paused", "true"), idle, "until you resume it")
}

func TestAFirstSendingIsNotCalledAgain(t *testing.T) {
	s, v := signedInAdmin(t)
	s.digestOf("Gale")
	s.run(s.send)
	path := "/deliveries/" + s.deliveries()[0].ID + "/retry"
	v.refute(v.expectNote(v.post(path), good, "Sent, and delivered."), "Sent again")
	v.expectNote(v.post(path, "again", "true"), good, "Sent again, and delivered.")
}

func TestARetrySaysThatAPausedWebhookSendsNothing(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 2)
	one := s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	s.change("1", wire.WebhookPatch{Paused: wire.Set(true)})
	v.expectNote(v.post("/deliveries/"+one.String()+"/retry"), warn, "not sent yet", "The webhook is paused")
	v.expectNote(v.post("/deliveries/retry"), warn, "Queued 1 delivery", "sends nothing for now")
	v.expectNote(v.post("/deliveries/retry"), idle, "Queued 0 deliveries")
}

func TestCancellingWhatIsUnderWay(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, s *site, v *visitor) {
		arrived, answer := make(chan struct{}), make(chan struct{})
		slow := s.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			close(arrived)
			<-answer
		}))
		s.addFeed("harbour")
		s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "slow", URL: slow}})
		path := "/deliveries/" + s.arrive(1, posts("Gale", "Fog"), 1)[0].String()
		s.run(s.send)
		<-arrived
		v.expectNote(v.post(path+"/cancel"), warn, "may still arrive")
		v.expectNote(v.post("/webhooks/1/cancel"), warn, "Cancelled 1 delivery", "may still arrive")

		// This notice is shown only once the request has succeeded.
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		v.post(path + "/cancel")
		close(answer)
		s.nextAttempt()
		v.refute(v.expectNote(v.get(path), good, "The receiver accepted it"), "Cancelled", "may still arrive")
	})
}

func TestCancellingWhatHasFailed(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 1)
	id := s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	v.refute(v.expectNote(v.post("/deliveries/"+id.String()+"/cancel"), bad, "nothing to cancel", "Refused"), "Cancelled")
}

func TestNothingIsCalledAnnouncedWithoutAWebhook(t *testing.T) {
	s, v := signedInAdmin(t)
	add := func(name string) reply {
		return v.post("/feeds/new", "url", s.publisher+"/"+name+".json", "allowPrivate", "true", "backfill", "1", "add", "true")
	}
	v.refute(v.expectNote(add("first"), warn, "No webhook follows this feed, so its entries went nowhere"), "It announced")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "room"}})
	v.expectNote(add("second"), good, "It announced 1 entry")
}

func TestTheNumberOfFailuresIsThatOfTheirRows(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.code.Store(http.StatusBadGateway)
	s.queue(1, 1, 4)
	v.post("/webhooks/1")
	dismissed := s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	v.post("/deliveries/" + dismissed.String() + "/dismiss")
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	v.post("/webhooks/1/cancel")

	page := v.expect(v.get("/webhooks/1"), http.StatusOK, ">Dismissed<", ">Test failed<", ">Cancelled<")
	rows := strings.Count(v.get(page.address("status=failed")).body, `class="name"`)
	if labelled := strings.Count(page.body, ">Failed</span>"); rows != 2 || labelled != 2 {
		t.Errorf("2 failures lead to %d rows, and %d are labelled so", rows, labelled)
	}
}

func TestARefusedActionStaysOnItsPage(t *testing.T) {
	s := newSite(t)
	ada, key := s.user("ada")
	s.follow(ada)
	must(s.admin.UpdateUser(admin.Local(), "ada", wire.UserPatch{Quota: wire.Set(&wire.QuotaPatch{RequestsPerMinute: wire.Set(new(1))})}))
	v := s.signIn(key)
	v.post("/webhooks/1") // A test spends what is left.
	const place = "/feeds/1?search=tide+tables"
	if r := v.expectNote(v.post(v.get(place).address("/poll")), bad, "try again in", "Recent entries"); r.path != place {
		t.Errorf("it led to %s", r.path)
	}
}

func TestAnActionReturnsToItsPlaceInAList(t *testing.T) {
	s, v := signedInAdmin(t)
	for i := range pageSize + 2 {
		must(s.admin.AddUser(admin.Local(), wire.UserInput{Name: fmt.Sprintf("user-%02d", i)}))
	}
	f, _ := s.follow(admin.Local())
	s.queue(1, 1, 1)
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	s.recordGap(f.ID)
	second := v.get("/users").next()
	for _, step := range []struct{ place, action, done string }{
		{second, "/disable", "Disabled user-49"},
		{second, "/quota", "Saved the quota of user-49"},
		{second, "/remove", "Removed user-49"},
		{"/", "feeds/1/dismiss", "Dismissed the gap of harbour"},
		{"/deliveries?since=2d&status=failed", "deliveries/dismiss", "Dismissed 1 delivery"},
		{"/webhooks/1", "deliveries/retry", "Queued 0 deliveries"},
	} {
		r := v.expect(v.post(v.get(step.place).address(step.action), "disabled", "true"), http.StatusOK, step.done)
		if r.path != step.place {
			t.Errorf("%s on %s led to %s", step.action, step.place, r.path)
		}
	}
	v.expect(v.get(v.get(second).address("/remove")), http.StatusOK, `href=".`+second+`">Go back`)
}

func TestAnActionReturnsOnlyToTheConsole(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, from := range []string{"//example.org", "https://example.org", "../other", "%2e%2e/other", `..\page`, "/other", "a\nb"} {
		if to := v.post("/feeds/1/poll?from=" + url.QueryEscape(from)).header.Get("Location"); to != "./../../feeds/1" {
			t.Errorf("%q leads to %q", from, to)
		}
	}
}
