package poller

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

const blogURL = "https://blog.test/feed.xml"

// A blog lists its three latest posts, with an ETag, and notes each request.
type blog struct {
	mu       sync.Mutex
	titles   []string // newest first
	head     string   // elements of the channel
	header   http.Header
	requests []string // each as its status, and the user it came from if any
	times    []time.Time
}

func (b *blog) publish(title string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.titles = append([]string{title}, b.titles[:min(len(b.titles), 2)]...)
}

func (b *blog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.times = append(b.times, time.Now())
	user, _, _ := r.BasicAuth()
	etag := fmt.Sprintf(`"%s"`, b.titles[0])
	if r.Header.Get("If-None-Match") == etag {
		b.requests = append(b.requests, "304"+user)
		w.WriteHeader(http.StatusNotModified)
		return
	}
	b.requests = append(b.requests, "200"+user)
	maps.Copy(w.Header(), b.header)
	w.Header().Set("ETag", etag)
	fmt.Fprint(w, strings.Replace(rssOf(b.titles...), "<channel>", "<channel>"+b.head, 1))
}

// take returns the requests since the last call, sorted.
func (b *blog) take() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests := b.requests
	b.requests = nil
	slices.Sort(requests)
	return requests
}

// follow adds a user who has f.
func (r *rig) follow(f model.Feed) int64 {
	user, err := r.store.AddUser(fmt.Sprint("user-", r.added))
	check(r.t, err)
	f.UserID = user.ID
	return r.add(f)
}

// announcedTo returns the new titles since the last call, by feed.
func (r *rig) announcedTo() map[int64][]string {
	titles := map[int64][]string{}
	for _, e := range r.events() {
		titles[e.FeedID] = append(titles[e.FeedID], e.Entry.Title)
	}
	return titles
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// passTurn lets the time pass until just after a feed's next poll.
func (r *rig) passTurn(id int64) {
	synctest.Wait()
	pass(time.Until(r.NextPoll(r.info(id))) + time.Second)
}

func TestFollowersShareEachTurn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := &blog{titles: []string{"old"}}
		r := newRig(t, Options{}, b.ServeHTTP)
		stop := r.run()
		want := map[int64][]string{}
		var id int64
		for range 20 {
			id = r.follow(model.Feed{URL: blogURL})
			want[id] = []string{"new"}
			pass(70 * time.Second)
		}
		r.passTurn(id)
		b.take()

		b.publish("new")
		pass(45 * time.Minute)
		equal(t, "requests in three turns", b.take(), []string{"200", "304", "304"})
		equal(t, "announced", r.announcedTo(), want)

		stop()
		r.restart()
		pass(20 * time.Minute)
		r.run()
		pass(3 * time.Second)
		equal(t, "requests to make up a missed turn", b.take(), []string{"304"})
	})
}

func TestFollowersKeepTheirOwnPlace(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := &blog{titles: []string{"a"}}
		r := newRig(t, Options{}, b.ServeHTTP)
		fast, slow := r.follow(model.Feed{URL: blogURL}), r.follow(model.Feed{URL: blogURL, Schedule: "1h"})
		paused := r.follow(model.Feed{URL: blogURL})
		r.run()
		r.passTurn(slow)
		r.passTurn(slow)
		r.edit(paused, func(f *model.Feed) { f.Paused = true })

		b.publish("b")
		pass(15 * time.Minute)
		equal(t, "after a fast turn", r.announcedTo(), map[int64][]string{fast: {"b"}})

		before := r.info(fast).Status.LastPollAt
		joined := r.follow(model.Feed{URL: blogURL})
		pass(time.Minute)
		equal(t, "another's poll when one joins", r.info(fast).Status.LastPollAt, before)
		b.take()

		// The others' validators would get a 304, but the slow one has not seen their body.
		r.passTurn(slow)
		equal(t, "requests", b.take(), []string{"200", "304", "304"})
		equal(t, "after a slow turn", r.announcedTo(), map[int64][]string{slow: {"b"}})

		b.publish("c")
		r.edit(paused, func(f *model.Feed) { f.Paused = false })
		pass(time.Hour)
		equal(t, "in the end", r.announcedTo(), map[int64][]string{fast: {"c"}, slow: {"c"}, joined: {"c"}, paused: {"b", "c"}})
	})
}

func TestWhoSharesARequest(t *testing.T) {
	for name, c := range map[string]struct {
		feed model.Feed
		want int
	}{
		"the same":        {model.Feed{URL: blogURL, ByGUID: true, Schedule: "1d"}, 1},
		"another query":   {model.Feed{URL: blogURL + "?by=a@b"}, 2},
		"private network": {model.Feed{URL: blogURL, AllowPrivate: true}, 2},
		"password":        {model.Feed{URL: blogURL, Username: "ann", Password: "x"}, 3},
		"user in the URL": {model.Feed{URL: "https://ann:x@blog.test/feed.xml"}, 3},
		"header":          {model.Feed{URL: blogURL, Headers: map[string]string{"Accept-Language": "nb"}}, 3},
	} {
		b := &blog{titles: []string{"a"}}
		r := newRig(t, Options{}, b.ServeHTTP)
		ids := []int64{r.follow(model.Feed{URL: blogURL}), r.follow(c.feed), r.follow(c.feed)}
		var changed int
		check(t, r.Poll(t.Context(), Request{FeedIDs: ids}, func(result Result) { changed += result.Verdicts[model.VerdictBaseline] }))
		equal(t, name+": baselines", changed, 3)
		equal(t, name+": requests", len(b.take()), c.want)

		check(t, r.Poll(t.Context(), Request{FeedIDs: []int64{ids[0], r.add(model.Feed{URL: blogURL})}}, nil))
		equal(t, name+": requests with admin, who may reach other addresses", len(b.take()), 2)
	}
}

func TestFollowerEditedWhileQueued(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := &blog{titles: []string{"a"}}
		r := newRig(t, Options{PerHost: 1}, b.ServeHTTP)
		slot, err := r.sites.Acquire(t.Context(), model.AdminID, "blog.test")
		check(t, err)
		first := r.follow(model.Feed{URL: blogURL})
		r.follow(model.Feed{URL: blogURL})
		r.follow(model.Feed{URL: blogURL})
		r.run()
		synctest.Wait()
		r.edit(first, func(f *model.Feed) { f.Username = "ann" })
		synctest.Wait()
		slot.Release()
		synctest.Wait()
		equal(t, "requests", b.take(), []string{"200", "200ann"})
	})
}

func TestPublishersWishes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cacheControl, head, schedule string
		want                         time.Duration
	}{
		"none":            {"", "", "", 15 * time.Minute},
		"one turn":        {"public, max-age=900", "", "", 15 * time.Minute},
		"max-age":         {`Max-Age="1200"`, "", "", 30 * time.Minute},
		"ttl":             {"max-age=60", "<ttl> 45 </ttl>", "", 45 * time.Minute},
		"at most an hour": {"max-age=99999999999999999999", "<ttl>1440</ttl>", "", time.Hour},
		"not to be kept":  {"max-age=3600, no-cache", "", "", 15 * time.Minute},
		"no numbers":      {"max-age=-5, s-maxage=3600", "<ttl>soon</ttl>", "", 15 * time.Minute},
		"own schedule":    {"max-age=3600", "<ttl>60</ttl>", "10m", 10 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := &blog{titles: []string{"a"}, head: c.head, header: http.Header{"Cache-Control": {c.cacheControl}}}
			r := newRig(t, Options{}, b.ServeHTTP)
			id := r.add(model.Feed{URL: blogURL, Schedule: c.schedule})
			stop := r.run()
			r.passTurn(id)
			r.passTurn(id)
			stop()
			r.restart()
			r.run()
			r.passTurn(id)
			equal(t, name, b.times[3].Sub(b.times[2]), c.want)
		})
	}
}
