package simulation

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const articleText = "The whole story, told at some length. "

// A gazette is a site without a feed, and the receiver of its follower's webhook.
type gazette struct {
	mu       sync.Mutex
	class    string   // of its list's items
	posts    []string // newest first
	articles manner
	received []string // bodies
}

func (g *gazette) change(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

func (g *gazette) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var articles manner
	g.change(func() { articles = g.articles })
	switch {
	case r.Method == http.MethodPost:
		g.change(func() { g.received = append(g.received, string(body)) })
	case r.URL.Path == "/":
		g.change(func() {
			fmt.Fprint(w, "<!doctype html>")
			for _, post := range g.posts {
				fmt.Fprintf(w, `<p class=%q><a href="/posts/%s">%[2]s</a></p>`, g.class, post)
			}
		})
	case !strings.HasPrefix(r.URL.Path, "/posts/"):
		http.NotFound(w, r)
	case !articles.wait(r):
	case articles.works():
		fmt.Fprintf(w, "<!doctype html><article><p>%s</article>", strings.Repeat(articleText, 20))
	default:
		articles.refuse(w)
	}
}

// followGazette plays, amid all else, a user who follows a page with its full text
// through a redesign. The user is gone again before the model could count them.
func (s *sim) followGazette() {
	if s.diskBroken {
		panic(&noObject{})
	}
	articles := oneOf(s, manner{}, manner{delay: slow}, manner{delay: forever}, manner{status: http.StatusForbidden})
	restarts := s.chance(3)
	reader := &user{name: s.newName("reader")}
	g, host := &gazette{class: "card", posts: []string{"old"}, articles: articles}, reader.name+".test"
	s.network.Handle(host, g)
	s.say("%s follows a page, whose articles' server %v; restart: %t", reader, articles, restarts)
	do := func(route string, body any) { s.call(request{as: reader, route: route, body: body}) }
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: reader.name}})
	do("POST /v1/webhooks", wire.WebhookInput{Webhook: storemodel.Webhook{URL: "https://" + host + "/hook"}})

	in := wire.FeedInput{Feed: storemodel.Feed{Name: "page", URL: host, FullText: true}}
	if s.call(request{as: reader, route: "POST /v1/feeds", body: in, mayGet: []wire.Code{wire.CodeUnreadableFeed}}) {
		s.failf("a page without a feed is added as one")
	}
	in.Select.Item = ".card"
	do("POST /v1/feeds", in)

	g.change(func() { g.class, g.posts = "tile", []string{"missed", "old", "older"} })
	do("POST /v1/feeds/page/poll", nil)
	if health := get[wire.Feed](s, reader, "/v1/feeds/page").Health; health != wire.HealthFailing {
		s.failf("a page on which the selector matches nothing is shown as %s", health)
	}
	do("PATCH /v1/feeds/page", wire.FeedPatch{
		Given:  []string{"select"},
		Values: wire.FeedInput{Feed: storemodel.Feed{Select: storemodel.Selectors{Item: ".tile"}}},
	})
	s.pass(slack)
	if restarts {
		s.restart()
	}
	s.pass(time.Minute)

	var received []string
	g.change(func() { received = g.received })
	if len(received) != 1 || !strings.Contains(received[0], "/posts/missed") {
		s.failf("a page's one new post is announced as %q", received)
	}
	if want := articles.works() && articles.delay != forever; strings.Contains(received[0], articleText) != want {
		s.failf("a post whose article's server %v is announced as %s", articles, received[0])
	}
	s.call(request{route: "DELETE /v1/users/" + reader.name + "?force=true"})
}
