package poller

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/hubtest"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	publicURL = "https://feeds.test"
	topicURL  = "https://blog.test/canonical?a=1&b=2"
	hubLinks  = `<link xmlns="http://www.w3.org/2005/Atom" rel="hub" href="https://hub.test/"/>` +
		`<link xmlns="http://www.w3.org/2005/Atom" rel="self" href="/canonical?a=1&amp;b=2"/>`
)

// A pushRig is a running poller with a blog that it polls once a year, and that blog's hub.
type pushRig struct {
	*rig
	blog      *blog
	hub       *hubtest.Hub
	id        int64
	stop      func()
	callbacks atomic.Pointer[Poller]           // that serves them; nil if they cannot be reached
	atHub     atomic.Pointer[http.HandlerFunc] // answers in the hub's place, if not nil
}

func newPushRig(t *testing.T) *pushRig {
	r := &pushRig{blog: &blog{titles: []string{"a"}, head: hubLinks}}
	r.hub = &hubtest.Hub{Client: &http.Client{Transport: r}, Lease: time.Hour}
	r.rig = newRig(t, Options{PublicURL: publicURL + "/", Schedule: "365d"}, func(w http.ResponseWriter, req *http.Request) {
		switch other := r.atHub.Load(); {
		case req.URL.Host == "blog.test":
			r.blog.ServeHTTP(w, req)
		case other != nil && req.URL.Host == "hub.test":
			(*other)(w, req)
		default:
			r.hub.ServeHTTP(w, req)
		}
	})
	r.id = r.add(model.Feed{URL: blogURL})
	return r
}

func (r *pushRig) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if p := r.callbacks.Load(); p != nil {
		p.WebSub().ServeHTTP(w, req)
	} else {
		w.WriteHeader(http.StatusBadGateway)
	}
	return w.Result(), nil
}

func (r *pushRig) start() *pushRig {
	r.callbacks.Store(r.Poller)
	r.stop = r.run()
	synctest.Wait()
	r.blog.take()
	return r
}

func (r *pushRig) publish(title string) {
	r.blog.publish(title)
	r.hub.Publish(topicURL, rssOf("not to be believed"))
	synctest.Wait()
}

func (r *pushRig) subscription() hubtest.Subscription {
	r.t.Helper()
	all := r.hub.Subscriptions(topicURL)
	equal(r.t, "subscriptions", len(all), 1)
	return all[0]
}

func TestSubscriptionFromStartToEnd(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t).start()
		first := r.subscription()
		contains(t, first.Callback, publicURL+"/websub/")
		equal(t, "push", r.Push(r.info(r.id)), Push{Hub: "https://hub.test/", Active: true})

		r.publish("b")
		equal(t, "announced at once", r.announced(), []string{"b"})
		equal(t, "last push", r.Push(r.info(r.id)).LastAt.Unix(), time.Now().Unix())
		pass(10 * time.Minute)
		equal(t, "polls", r.blog.take(), []string{"200"})

		r.stop()
		r.restart()
		r.start()
		equal(t, "requests, with a restart", r.hub.TakeRequests(), []string{"subscribe"})
		for range 18 {
			pass(10 * time.Minute)
			equal(t, "callback", r.subscription().Callback, first.Callback)
		}
		equal(t, "renewals in three hours", len(r.hub.TakeRequests()), 3)
		r.publish("c")
		equal(t, "announced after a restart", r.announced(), []string{"c"})

		r.edit(r.id, func(f *model.Feed) { f.Paused = true })
		pass(time.Hour)
		equal(t, "requests when paused", r.hub.TakeRequests(), []string{"unsubscribe"})
		equal(t, "a late push", r.hub.Push(first, "x"), http.StatusGone)
		if logs := r.logs.take(); strings.Contains(logs, first.Secret) || strings.Contains(logs, "/websub/") {
			t.Errorf("the log has a secret:\n%s", logs)
		}
	})
}

func TestFollowersShareASubscription(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		check(t, r.store.RemoveFeed(r.id, nil))
		first := r.follow(model.Feed{URL: blogURL})
		r.start().publish("b")
		pass(time.Hour / 2)
		second := r.follow(model.Feed{URL: blogURL})
		synctest.Wait()
		equal(t, "what the second learns of the first", r.Push(r.info(second)), Push{Hub: "https://hub.test/"})
		r.blog.take()

		r.publish("c")
		equal(t, "polls", r.blog.take(), []string{"200"})
		equal(t, "announced", r.announcedTo(), map[int64][]string{first: {"b", "c"}, second: {"c"}})
		check(t, r.store.RemoveFeed(first, nil))
		pass(time.Minute)
		equal(t, "requests", r.hub.TakeRequests(), []string{"subscribe"})
		equal(t, "active", r.Push(r.info(second)).Active, true)
	})
}

func TestAResumedFeedDoesNotLearnOfAnotherSubscriber(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.follow(model.Feed{URL: blogURL})
		id := r.follow(model.Feed{URL: blogURL})
		r.start()
		r.edit(id, func(f *model.Feed) { f.Paused = true })
		pass(10 * time.Minute)
		r.edit(id, func(f *model.Feed) { f.Paused = false })
		pass(time.Second)
		equal(t, "push at once", r.Push(r.info(id)), Push{Hub: "https://hub.test/"})
		pass(time.Minute)
		equal(t, "active later", r.Push(r.info(id)).Active, true)
	})
}

func TestPushBehindAStaleCache(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t).start()
		r.hub.Publish(topicURL, "x")
		pass(30 * time.Minute)
		equal(t, "polls that find nothing", r.blog.take(), []string{"200", "200", "200", "304"})

		r.hub.Publish(topicURL, "x")
		pass(30 * time.Second)
		r.blog.publish("b")
		pass(31 * time.Second)
		equal(t, "announced", r.announced(), []string{"b"})
		pass(10 * time.Minute)
		equal(t, "polls until it is found", len(r.blog.take()), 3)
	})
}

func TestBadCallbacksChangeNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t).start()
		good, commits := r.subscription(), r.commits.Load()
		equal(t, "wrong signature", r.hub.Push(hubtest.Subscription{Callback: good.Callback, Secret: "guess"}, "x"), http.StatusAccepted)
		resp, err := r.hub.Client.Post(good.Callback, "text/xml", strings.NewReader("x"))
		check(t, err)
		resp.Body.Close()
		for _, callback := range []string{good.Callback + "x", good.Callback[:strings.LastIndexByte(good.Callback, '/')], publicURL + "/websub/inbox/"} {
			equal(t, callback, r.hub.Push(hubtest.Subscription{Callback: callback, Secret: good.Secret}, "x"), http.StatusGone)
		}
		for _, query := range []url.Values{
			{"hub.mode": {"unsubscribe"}, "hub.topic": {topicURL}, "hub.challenge": {"c"}},
			{"hub.mode": {"subscribe"}, "hub.topic": {blogURL}, "hub.challenge": {"c"}},
			{"hub.mode": {"subscribe"}, "hub.topic": {topicURL}},
			{"hub.mode": {"denied"}, "hub.topic": {blogURL}},
			{"hub.topic": {topicURL}, "hub.challenge": {"c"}},
		} {
			status, body := r.hub.Ask(good.Callback, query)
			equal(t, query.Encode(), fmt.Sprint(status, body), "404")
		}
		pass(10 * time.Minute)
		equal(t, "polls", r.blog.take(), nil)
		equal(t, "commits", r.commits.Load(), commits)
		equal(t, "active", r.Push(r.info(r.id)).Active, true)
	})
}

func TestFloodOfPushes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t).start()
		for range 600 {
			r.hub.Publish(topicURL, "x")
			pass(time.Second)
		}
		if polls := len(r.blog.take()); polls > 16 {
			t.Errorf("%d polls in ten minutes", polls)
		}
		r.publish("b")
		pass(time.Minute)
		equal(t, "the post amid the flood", r.announced(), []string{"b"})
	})
}

func TestHubThatDoesNotSubscribe(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.atHub.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })))
		r.start()
		contains(t, r.Push(r.info(r.id)).Error, "status 500")

		r.atHub.Store(new(http.HandlerFunc(http.RedirectHandler("https://other.test/", http.StatusTemporaryRedirect).ServeHTTP)))
		r.callbacks.Store(nil)
		pass(10 * time.Minute)
		contains(t, r.Push(r.info(r.id)).Error, "never called back")
		equal(t, "requests in ten minutes", len(r.hub.TakeRequests()), 3)

		r.callbacks.Store(r.Poller)
		pass(10 * time.Minute)
		r.hub.Ask(r.subscription().Callback, url.Values{"hub.mode": {"denied"}, "hub.topic": {topicURL}, "hub.reason": {"not\nyou"}})
		equal(t, "denied", r.Push(r.info(r.id)).Error, "the hub denied the subscription: not you")
		r.hub.TakeRequests()
		pass(23 * time.Hour)
		equal(t, "requests after a denial", r.hub.TakeRequests(), nil)
		pass(61 * time.Minute)
		equal(t, "active a day later", r.Push(r.info(r.id)).Active, true)
	})
}

func TestFeedRemovedWhileStoppedIsUnsubscribed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t).start()
		r.stop()
		check(t, r.store.RemoveFeed(r.id, nil))
		r.restart()
		r.start().publish("b")
		equal(t, "requests", r.hub.TakeRequests(), []string{"subscribe", "unsubscribe"})
		equal(t, "subscriptions", r.hub.Subscriptions(topicURL), nil)
	})
}

func TestAnotherNodeServesTheCallbacks(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		other, err := New(r.store, r.options)
		check(t, err)
		defer other.subscriber.Start(t.Context())() // as on a node that polls no feed
		r.callbacks.Store(other)
		r.run()
		synctest.Wait()
		for _, title := range []string{"b", "c"} {
			r.publish(title)
			pass(3 * time.Second)
			equal(t, "announced", r.announced(), []string{title})
		}
		equal(t, "requests", r.hub.TakeRequests(), []string{"subscribe"})
	})
}

func TestPublicURLChanges(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		configure := func(publicURL string) {
			r.options.PublicURL = publicURL
			s, err := newSettings(r.options)
			check(t, err)
			s.client.Network = unguarded{r.rig}
			r.apply(s)
		}
		configure("")
		r.start()
		equal(t, "while it is off", r.Push(r.info(r.id)), Push{})

		configure(publicURL)
		r.pollOne(r.id)
		synctest.Wait()
		old := r.subscription()

		configure("https://moved.test")
		synctest.Wait()
		equal(t, "a push to the old callback", r.hub.Push(old, "x"), http.StatusGone)
		contains(t, r.hub.Subscriptions(topicURL)[1].Callback, "https://moved.test/websub/")
	})
}

func TestHubIsBehindTheGuard(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		network, reached := memnet.New(t), false
		network.Handle("blog.test", &blog{titles: []string{"a"}, head: hubLinks})
		network.HandleAt("hub.test", netip.MustParseAddr("10.0.0.1"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }))
		r := newRig(t, Options{PublicURL: publicURL}, nil)
		id := r.add(model.Feed{URL: blogURL, AllowPrivate: true})
		go func() { _ = r.Run(netguard.WithNetwork(t.Context(), network)) }()
		defer r.Close()
		pass(time.Second)
		contains(t, r.Push(r.info(id)).Error, "the hub's address is refused")
		equal(t, "reached", reached, false)
	})
}

func TestAHubLikeWordPressComs(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.hub.VerifiesFirst, r.hub.Lease = true, 10*365*24*time.Hour
		r.start().publish("b")
		equal(t, "announced at once", r.announced(), []string{"b"})

		r.edit(r.id, func(f *model.Feed) { f.Paused = true })
		pass(time.Hour)
		equal(t, "requests", r.hub.TakeRequests(), []string{"subscribe", "unsubscribe"})
		equal(t, "subscriptions", len(r.hub.Subscriptions(topicURL)), 0)
	})
}
