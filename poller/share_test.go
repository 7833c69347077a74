package poller

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store/model"
)

func (r *rig) addUser(name string) int64 {
	u, err := r.store.AddUser(name)
	check(r.t, err)
	return u.ID
}

// podcasts is a network on which each path that starts with /podcast has 10 MB, of which
// the last nine never come. Other paths have a feed of 2 MB.
type podcasts struct{ reading atomic.Int64 }

func (p *podcasts) RoundTrip(req *http.Request) (*http.Response, error) {
	const megabyte = 1 << 20
	reply := &http.Response{StatusCode: http.StatusOK, ContentLength: -1}
	if !strings.HasPrefix(req.URL.Path, "/podcast") {
		reply.Body = io.NopCloser(strings.NewReader(rssOf("a") + strings.Repeat(" ", 2*megabyte)))
		return reply, nil
	}
	body, server := io.Pipe()
	reply.ContentLength, reply.Body = 10*megabyte, body
	go func() {
		if _, err := server.Write(spaces); err == nil {
			p.reading.Add(1)
			defer p.reading.Add(-1)
		}
		<-req.Context().Done()
		server.CloseWithError(req.Context().Err())
	}()
	return reply, nil
}

var spaces = []byte(strings.Repeat(" ", 1<<20))

func TestLargeSlowFeedsDelayNoOtherFeed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, network := newRig(t, Options{}, nil), &podcasts{}
		r.settings.Load().client.Network = unguarded{network}
		ann, bob := r.addUser("ann"), r.addUser("bob")
		for i := range 100 {
			r.add(model.Feed{UserID: ann, URL: fmt.Sprintf("https://host%d.test/podcast%d", i/2, i)})
		}
		r.run()
		time.Sleep(time.Second)
		if reading := network.reading.Load(); reading < 3 || reading*10<<20 > pollMemory/2 {
			t.Errorf("%d podcasts are read at once", reading)
		}

		began := time.Now()
		r.expect(r.add(model.Feed{UserID: bob, URL: "https://other.test/", Standing: model.Standing{Paused: true}}), Changed)
		r.expect(r.add(model.Feed{UserID: ann, URL: "https://own.test/", Standing: model.Standing{Paused: true}}), Changed)
		equal(t, "wait", time.Since(began), 0)

		// Only the sites whose podcasts are being read have no slot for him.
		var waited atomic.Int64
		var polls sync.WaitGroup
		for i := range 50 {
			id := r.add(model.Feed{UserID: bob, URL: fmt.Sprintf("https://host%d.test/", i), Standing: model.Standing{Paused: true}})
			polls.Go(func() {
				r.pollOne(id)
				if time.Since(began) > 0 {
					waited.Add(1)
				}
			})
		}
		polls.Wait()
		if waited.Load() > 3 {
			t.Errorf("his polls waited at %d sites", waited.Load())
		}
	})
}

func TestAnotherUsersArticlesCostNoArticle(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
			name, isFeed := strings.CutPrefix(req.URL.Path, "/feed/")
			if !isFeed {
				time.Sleep(200 * time.Millisecond)
				(&teaserSite{}).ServeHTTP(w, req)
				return
			}
			var titles []string
			for i := range 20 {
				titles = append(titles, fmt.Sprint(name, "-", i))
			}
			fmt.Fprint(w, rssOf(titles...))
		})
		ann, bob := r.addUser("ann"), r.addUser("bob")
		for i := range 55 {
			r.add(model.Feed{UserID: ann, URL: fmt.Sprint("https://example.org/feed/ann", i), FullText: true, Backfill: 20})
		}
		r.run()
		time.Sleep(time.Second)
		his := r.add(model.Feed{UserID: bob, URL: "https://example.org/feed/bob", FullText: true, Backfill: 20})
		time.Sleep(10 * time.Second)
		equal(t, "entries", r.info(his).Status.Entries, 20)
		equal(t, "missed", r.MissedArticles(r.info(his)), "")
	})
}

func TestASharedRequestWaitsBehindNoFollowersOthers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{PerHost: 1})
		ann, bob := f.addUser("ann"), f.addUser("bob")
		for i := range 100 {
			f.add(model.Feed{UserID: ann, URL: fmt.Sprint("https://busy.test/", i)})
		}
		his := f.add(model.Feed{UserID: bob, URL: "https://busy.test/99"})
		f.run()
		f.during(time.Second)
		equal(t, "entries", f.info(his).Status.Entries, 1)
	})
}

func TestAPollKeepsOnlySoMuchOfArticles(t *testing.T) {
	long.Only(t)
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		page := "<html><article>" + strings.Repeat("The whole story. ", 60_000)
		r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/feed" {
				fmt.Fprint(w, rssOf(strings.Split("abcdefghijklmnopqrstuvwxyz", "")...))
			} else {
				fmt.Fprint(w, page)
			}
		})
		id := r.add(model.Feed{URL: "https://example.org/feed", FullText: true, Backfill: 26, Article: model.ArticleSelectors{Select: "article"}})
		equal(t, "verdicts", r.expect(id, Changed).Verdicts[model.VerdictNew], 26)
		contains(t, r.MissedArticles(r.info(id)), "missed 5 of 26, the first because the poll has more than 20 MB of articles")
	})
}
