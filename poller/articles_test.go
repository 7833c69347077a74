package poller

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/diskfault"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A teaserSite has a feed without content. A page that is named "hangs…" or "missing" does that.
type teaserSite struct {
	mu    sync.Mutex
	feed  string
	pages []string // that were asked for, each with any credentials
}

func (s *teaserSite) list(feed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed = feed
}

func (s *teaserSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	feed := s.feed
	if r.URL.Path != "/feed" {
		_, password, _ := r.BasicAuth()
		s.pages = append(s.pages, r.URL.Host+r.URL.Path+password+r.Header.Get("X-Key"))
	}
	s.mu.Unlock()
	switch {
	case r.URL.Path == "/feed":
		fmt.Fprint(w, feed)
	case strings.HasPrefix(r.URL.Path, "/hangs"):
		<-r.Context().Done()
	case r.URL.Path == "/missing":
		http.NotFound(w, r)
	default:
		fmt.Fprintf(w, "<html><article><p>%s</p></article>", strings.Repeat("The whole story, at length. ", 30))
	}
}

func followTeasers(t *testing.T, f model.Feed) (*rig, *teaserSite, int64) {
	site := &teaserSite{feed: rssOf("old")}
	r := newRig(t, Options{}, site.ServeHTTP)
	f.URL, f.FullText, f.Schedule = "https://example.org/feed", true, "24h"
	id := r.add(f)
	r.expect(id, Changed)
	return r, site, id
}

// told returns the titles since the last call, with a + for each that has its article.
func (r *rig) told() (titles []string) {
	for _, e := range r.events() {
		if strings.Contains(e.Entry.ContentHTML, "The whole story") {
			e.Entry.Title += "+"
		}
		titles = append(titles, e.Entry.Title)
	}
	return titles
}

func TestFullText(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, site, id := followTeasers(t, model.Feed{})
		site.list(rssOf("b", "hangs", "missing", "a", "old"))
		r.expect(id, Changed)
		equal(t, "announced", r.told(), []string{"a+", "missing", "hangs", "b+"})
		contains(t, r.logs.take(), "without their full text")

		site.list(strings.ReplaceAll(site.feed, "<item>", "<item> "))
		equal(t, "verdicts", r.expect(id, Changed).Verdicts, map[model.VerdictKind]int{"unchanged": 5})
		equal(t, "pages", len(site.pages), 4)

		began := time.Now()
		site.list(rssOf("last", "hangs4", "hangs3", "hangs2", "hangs1", "b"))
		r.expect(id, Changed)
		equal(t, "announced", r.told(), []string{"hangs1", "hangs2", "hangs3", "hangs4", "last"})
		equal(t, "wait", time.Since(began), maxArticleWait)
	})
}

func TestFullTextKeepsCredentialsAtHome(t *testing.T) {
	r, site, id := followTeasers(t, model.Feed{Password: " pw", Headers: map[string]string{"X-Key": " key"}})
	var items string
	for _, link := range []string{"https://example.org/a", "https://other.example/b", "http://example.org/c", "https://example.org/#d"} {
		items += fmt.Sprintf("<item><title>%s</title><link>%[1]s</link></item>", link)
	}
	site.list(channel(items))
	r.expect(id, Changed)
	equal(t, "pages", slices.Sorted(slices.Values(site.pages)), []string{"example.org/a pw key", "example.org/c", "other.example/b"})
}

func TestFullTextKeepsAllowPrivateAtHome(t *testing.T) {
	site := &teaserSite{}
	home := serve(t, site.ServeHTTP)
	otherHost := strings.Replace(home, "127.0.0.1", "localhost", 1)
	site.list(channel(fmt.Sprintf("<item><title>a</title><link>%s/a</link></item><item><title>b</title><link>%s/b</link></item>", home, otherHost)))
	r := newRig(t, Options{AllowNetworks: []netip.Prefix{}}, nil)
	r.expect(r.add(model.Feed{URL: home + "/feed", AllowPrivate: true, FullText: true, Backfill: 2}), Changed)
	equal(t, "announced", r.told(), []string{"b", "a+"})
}

func TestFullTextThroughARestart(t *testing.T) {
	t.Parallel()
	for _, crashes := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, site, id := followTeasers(t, model.Feed{})
			site.list(rssOf("hangs", "a", "old"))
			var polling sync.WaitGroup
			polling.Go(func() { _ = r.Poll(t.Context(), Request{FeedIDs: []int64{id}}, nil) }) // the restart ends it
			time.Sleep(9 * time.Second)
			if crashes {
				check(t, diskfault.FailWrites(store.Path(r.dir)))
			}
			check(t, r.Close())
			polling.Wait()
			_ = r.store.Close() // after a crash it cannot write
			r.open()

			stop := r.run()
			time.Sleep(maxArticleWait)
			equal(t, "announced", r.told(), []string{"a+", "hangs"})
			time.Sleep(48 * time.Hour)
			equal(t, "announced later", r.told(), nil)
			stop()
		})
	}
}

func TestFollowersShareAnArticle(t *testing.T) {
	r, site, id := followTeasers(t, model.Feed{})
	ann, err := r.store.AddUser("ann")
	check(t, err)
	bob, err := r.store.AddUser("bob")
	check(t, err)
	ids := []int64{id}
	for _, user := range []int64{ann.ID, bob.ID} {
		ids = append(ids, r.add(model.Feed{UserID: user, URL: "https://example.org/feed", FullText: true}))
	}
	check(t, r.Poll(t.Context(), Request{FeedIDs: ids}, nil))
	site.list(rssOf("a", "old"))
	check(t, r.Poll(t.Context(), Request{FeedIDs: ids}, nil))
	equal(t, "announced", r.told(), []string{"a+", "a+", "a+"})
	equal(t, "pages, for admin and for the users", len(site.pages), 2)
}

func TestMissedArticlesAreExplained(t *testing.T) {
	site := &teaserSite{feed: rssOf("old")}
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/walled":
			http.Redirect(w, r, "/login?token=secret", http.StatusFound)
		case "/login":
			fmt.Fprint(w, "<title>Sign in</title><p>Members read all our stories.<form><input type=password></form>")
		default:
			site.ServeHTTP(w, r)
		}
	})
	id := r.add(model.Feed{URL: "https://example.org/feed", FullText: true})
	r.expect(id, Changed)

	site.list(strings.ReplaceAll(rssOf("a", "missing", "walled", "old"), "</link></item>", "</link><description>Teaser</description></item>"))
	r.expect(id, Changed)
	equal(t, "the walled entry's text", r.events()[0].Entry.ContentHTML, "Teaser")
	verdicts, err := r.store.Verdicts(id)
	check(t, err)
	causes := map[string]string{}
	for _, v := range verdicts {
		if _, cause, missed := strings.Cut(v.Reason, "; its article could not be had: "); missed {
			causes[v.Title] = cause
		}
	}
	const wall = "the link leads to a consent or sign-in page"
	equal(t, "causes", causes, map[string]string{"walled": wall, "missing": "the server answered 404 Not Found"})

	r.restart()
	r.pollOne(id)
	equal(t, "warning", r.MissedArticles(r.info(id)), "The last poll that asked for articles missed 2 of 3, the first because "+wall+".")

	site.list(rssOf("b", "a"))
	r.expect(id, Changed)
	equal(t, "warning", r.MissedArticles(r.info(id)), "")
}

func TestAFeedsTitleStaysEvenIfItIsTheAddressInWords(t *testing.T) {
	feed := rssOf("old")
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/feed" {
			fmt.Fprint(w, feed)
			return
		}
		fmt.Fprint(w, "<title>Harbour</title><article><p>They rise by a tenth, from the first of March.")
	})
	id := r.add(model.Feed{URL: "https://example.org/feed", FullText: true})
	r.expect(id, Changed)
	feed = channel("<item><title>Ferry fares rise</title><link>https://example.org/ferry-fares-rise</link></item>")
	r.expect(id, Changed)
	entry := r.events()[0].Entry
	contains(t, entry.ContentHTML, "by a tenth")
	equal(t, "title", entry.Title, "Ferry fares rise")
}

func TestALinkThatLeadsBackToTheListGivesNoArticle(t *testing.T) {
	for _, list := range []string{"/port/news", "/port/news/?page=1", "/port/"} {
		page := cards("post", "old")
		r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/gone" {
				http.Redirect(w, r, list, http.StatusFound)
				return
			}
			fmt.Fprint(w, page)
		})
		id := r.add(model.Feed{URL: "https://example.org/port/news", FullText: true, Select: model.Selectors{Item: ".post"}})
		r.expect(id, Changed)
		page = cards("post", "gone", "old")
		r.expect(id, Changed)
		contains(t, r.MissedArticles(r.info(id)), "front page or list")
	}
}

func TestPageGivesASitemapsEntryItsTitle(t *testing.T) {
	paths := []string{"old"}
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/sitemap.xml" {
			fmt.Fprint(w, "<title>Winter ferries | Harbour</title><p class=story>They leave later.<span class=ad>Buy</span><p>Imprint")
			return
		}
		fmt.Fprint(w, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
		for _, path := range paths {
			fmt.Fprintf(w, "<url><loc>https://example.org/%s</loc></url>", path)
		}
		fmt.Fprint(w, "</urlset>")
	})
	id := r.add(model.Feed{URL: "https://example.org/sitemap.xml", FullText: true, Article: model.ArticleSelectors{Select: ".story", Remove: ".ad"}})
	r.expect(id, Changed)
	paths = append(paths, "post-17")
	r.expect(id, Changed)
	e := r.events()[0].Entry
	equal(t, "entry", []string{e.Title, e.Summary}, []string{"Winter ferries", "They leave later."})
	verdicts, err := r.store.Verdicts(id)
	check(t, err)
	equal(t, "explained as", verdicts[0].Title, e.Title)
}

func TestAnUpdateHasItsArticleIfAWebhookShowsIt(t *testing.T) {
	for content, want := range map[string]string{model.ContentFull: "Typo+", "": "Typo"} {
		r, site, id := followTeasers(t, model.Feed{})
		events := []model.EventType{model.ItemCreated, model.ItemUpdated}
		_, err := r.store.AddWebhook(model.Webhook{Name: "chat", URL: "https://chat.test/", AllFeeds: true, Events: events, Content: content}, 0)
		check(t, err)
		site.list(rssOf("Tpyo", "old"))
		r.expect(id, Changed)
		equal(t, "new", r.told(), []string{"Tpyo+"})
		site.list(strings.Replace(site.feed, "<title>Tpyo", "<title>Typo", 1))
		r.expect(id, Changed)
		equal(t, "update with content "+content, r.told(), []string{want})
	}
}

func TestFullTextKeepsALinkPostsLink(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, site, id := followTeasers(t, model.Feed{})
		site.list(`{"version": "https://jsonfeed.org/version/1.1", "items": [
			{"id": "new", "title": "new", "url": "/new", "external_url": "https://other.example/?a=1&b=2", "content_text": "Worth it."},
			{"id": "old", "title": "old", "url": "/old"}]}`)
		r.expect(id, Changed)
		events := r.events()
		at := slices.IndexFunc(events, func(e model.Event) bool { return e.Entry.Title == "new" })
		if at < 0 {
			t.Fatalf("the post was not announced: %+v", events)
		}
		content := events[at].Entry.ContentHTML
		if !strings.HasPrefix(content, `<p><a href="https://other.example/?a=1&amp;b=2"`) || !strings.Contains(content, "The whole story") {
			t.Errorf("want the link and then the article, got %s", content)
		}
	})
}
