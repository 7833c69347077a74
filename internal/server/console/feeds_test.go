package console

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// addFeed gives admin a feed of the publisher's posts.
func (s *site) addFeed(name string, tags ...string) {
	in := wire.FeedInput{Feed: model.Feed{Name: name, URL: s.publisher + "/" + name + ".json", Tags: tags, AllowPrivate: true}}
	must(s.admin.AddFeed(s.t.Context(), admin.Local(), wire.AddFeed{FeedInput: in}))
}

// addWebhook gives admin a webhook, on the receiver unless in has a URL.
func (s *site) addWebhook(in wire.WebhookInput) wire.AddedWebhook {
	if in.URL == "" {
		in.URL = s.receiver + "/" + in.Name
	}
	in.AllowPrivate = true
	return must(s.admin.AddWebhook(s.t.Context(), admin.Local(), in))
}

// failingAfter serves the publisher's posts so many times, and then only a status.
func (s *site) failingAfter(successes int64, status int) string {
	var requests atomic.Int64
	return s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > successes {
			w.WriteHeader(status)
			return
		}
		s.servePosts(w, r)
	})) + "/posts.json"
}

func TestRemovingAFeedNamesItsWebhooks(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("tides", "sea", "moon")
	s.addFeed("ferries", "sea")
	s.addFeed("gone")
	for _, in := range []wire.WebhookInput{
		{Webhook: model.Webhook{Name: "by-name"}, Feeds: []wire.Ref{"tides", "gone"}}, {Webhook: model.Webhook{Name: "by-tag", Tags: []string{"Moon"}}},
		{Webhook: model.Webhook{Name: "both"}, Feeds: []wire.Ref{"tides", "ferries"}}, {Webhook: model.Webhook{Name: "seaside", Tags: []string{"sea"}}},
		{Webhook: model.Webhook{Name: "everything"}}, {Webhook: model.Webhook{Name: "elsewhere"}, Feeds: []wire.Ref{"ferries"}},
	} {
		s.addWebhook(in)
	}
	check(s.admin.RemoveFeed(admin.Local(), "gone", ""))
	r := v.expect(v.get("/feeds/1/remove"), http.StatusOK, "2 webhooks with no feed: by-name, by-tag.", "keep their other feeds: both, seaside.")
	v.refute(r, "everything", "elsewhere")
	v.expect(v.post("/feeds/1/remove"), http.StatusOK, "with no feed")
	v.expect(v.post("/feeds/1/remove", "warned", "true"), http.StatusOK, "Removed tides")
}

func TestAFailedFirstPollIsReported(t *testing.T) {
	s, v := signedInAdmin(t)
	r := v.post("/feeds/new", "url", s.failingAfter(1, http.StatusBadGateway), "allowPrivate", "true", "add", "true")
	v.refute(v.expect(r, http.StatusOK, "Added.", "note bad", "502", "no baseline yet"), "note good")
}

func TestAFeedNamedLikeAPage(t *testing.T) {
	s, v := signedInAdmin(t)
	for _, name := range []string{"new", "import", "export"} {
		s.addFeed(name)
		page := v.get("/" + webhookPath(s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: name}, Feeds: []wire.Ref{wire.Ref(name)}}).ID))
		for _, path := range []string{"/" + page.find(`href="(feeds/[^"]*)">`+name+"<"), "/why?search=" + name} {
			v.expect(v.get(path), http.StatusOK, "<h1>"+name+"</h1>", "Recent entries")
		}
	}
}

func TestMendingAFeedThatIsGone(t *testing.T) {
	s, v := signedInAdmin(t)
	v.post("/feeds/new", "url", s.failingAfter(2, http.StatusGone), "name", "harbour", "allowPrivate", "true", "add", "true")
	once := func(r reply, text string) {
		t.Helper()
		if n := strings.Count(r.body, `class="note `); n != 1 || !r.has(text) {
			t.Errorf("want one message with %q, and got %d:\n%s", text, n, r.body)
		}
	}
	save := func(address string) reply {
		return v.post("/feeds/1/edit", "name", "harbour", "url", address, "allowPrivate", "true")
	}
	once(v.post("/feeds/1/poll"), "410")
	once(v.post("/feeds/1/pause", "paused", "false"), "note bad")
	r := save(s.publisher + "/missing")
	once(r, "404")
	v.refute(r, "410 Gone")
	r = save(s.publisher + "/posts.json")
	once(r, "Saved.")
	v.refute(v.expect(r, http.StatusOK, "Healthy"), "404 Not Found")
}

func TestImportReportsEveryLine(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("tides")
	host := strings.TrimPrefix(s.publisher, "http://")
	r := v.upload(fmt.Sprintf(`<opml><outline text="Ferries" xmlUrl="http://%[1]s/ferries.json"/>
		<outline text="Ferries again" xmlUrl="HTTP://%[1]s/ferries.json/"/>
		<outline text="Tides again" xmlUrl="feed://%[1]s/tides.json#top"/>
		<outline text="Broken" xmlUrl="gopher://%[1]s"/></opml>`, host))
	v.expect(r, http.StatusOK, "Added 1 feed.", "already followed 1", "Skipped 1 line", "1 line could not be imported",
		"Added as ferries", "the same feed as on line 1 (ferries)", "You follow it already (tides)", "line 4")
	if feeds := must(s.admin.Feeds(admin.Local(), wire.FeedQuery{})).Data; len(feeds) != 2 {
		t.Errorf("there are %d feeds", len(feeds))
	}
}

func TestAnnounceSinceOnEachPage(t *testing.T) {
	s, v := signedInAdmin(t)
	add := func(since string) reply {
		return v.post("/feeds/new", "add", "true", "url", s.publisher+"/posts.json", "allowPrivate", "true", "announceSince", since)
	}
	v.expect(add("lately"), http.StatusBadRequest, "ot a time", `value="lately"`)
	v.expect(add("2020-03-02 09:15 +01:00"), http.StatusOK, "<dt>Announce since</dt><dd>2020-03-02T08:15:00Z")
	v.expect(v.get("/feeds/1/edit"), http.StatusOK, `value="2020-03-02T08:15:00Z"`)
	edit := func(since string) reply {
		return v.post("/feeds/1/edit", "name", "posts", "url", s.publisher+"/posts.json", "allowPrivate", "true", "announceSince", since)
	}
	v.refute(v.expect(edit("2020-03-02T08:15:00Z"), http.StatusOK, "Saved"), "first poll is past")
	v.expect(edit("7d"), http.StatusOK, "first poll is past")

	file := fmt.Sprintf(`<opml><outline text="Ferries" xmlUrl="%s/ferries.json"/></opml>`, s.publisher)
	v.expect(v.upload(file, "announceSince", "2999-01-01"), http.StatusBadRequest, "in the future", `value="2999-01-01"`)
	v.expect(v.upload(file, "announceSince", "36H"), http.StatusOK, "Added 1 feed.", "You have no webhook")
	v.expect(v.get("/feeds/2"), http.StatusOK, "<dt>Announce since</dt><dd>36h")
}

func TestHeldFeedSaysUntilWhen(t *testing.T) {
	s := newSite(t)
	ann, key := s.user("ann")
	feed, _ := s.follow(ann)
	sameSite := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if _, err := s.admin.Preview(t.Context(), ann, wire.FeedInput{Feed: model.Feed{URL: sameSite}}); err == nil {
		t.Fatal("the preview worked")
	}
	v := s.signIn(key)
	v.expect(v.get(fmt.Sprint("/feeds/", feed.ID)), http.StatusOK, "Throttled", "asked for a pause until")
	v.expect(v.get("/"), http.StatusOK, "Needs attention", "Throttled", "asked for a pause until")

	_, key = s.user("bob")
	v = s.signIn(key)
	v.refute(v.get("/"), "asked for a pause")
}

func TestFollowAPage(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.signIn(key)
	page := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><article><h2>Tides</h2><b>Locks</b></article>`)
	}))
	submit := func(path string, inputs ...string) reply {
		return v.post(path, append([]string{"url", page, "name", "news", "allowPrivate", "true", "fullText", "true"}, inputs...)...)
	}
	v.expect(submit("/feeds/new"), http.StatusUnprocessableEntity, "no feed was found")
	v.expect(submit("/feeds/new", "select.item", "p >"), http.StatusBadRequest, `aria-describedby="select.item-help" aria-invalid="true"`)
	v.expect(submit("/feeds/new", "select.item", "article"), http.StatusOK, "html, 1 entry", "Tides")
	v.expect(submit("/feeds/new", "select.item", "article", "add", "true"), http.StatusOK, "item=article", "Full text")

	v.expect(submit("/feeds/1/edit", "select.item", "b", "preview", "true"), http.StatusOK, "html, 1 entry", "Locks")
	v.expect(v.get("/feeds/1/edit"), http.StatusOK, `value="article"`, `value="true" checked`)
	v.expect(submit("/feeds/1/edit", "select.item", "b"), http.StatusOK, "item=b")
}
