package poller

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

const smallQuota = 20_000

// A storageRig has one user, whose feeds list each post that was published. A post takes about 4 KB.
type storageRig struct {
	*rig
	user int64

	mu       sync.Mutex
	items    string
	posts    int
	requests int
}

func newStorageRig(t *testing.T) *storageRig {
	r := &storageRig{items: "<item><title>old</title></item>"}
	r.rig = newRig(t, Options{Schedule: "1h", UserQuota: model.Quota{MaxStorage: smallQuota}}, func(w http.ResponseWriter, _ *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests++
		fmt.Fprint(w, channel(r.items))
	})
	r.user = r.addUser("ann")
	alerts := model.Webhook{UserID: r.user, Name: "alerts", URL: "https://hook.test/", Events: []model.EventType{model.FeedFailing}, Tags: []string{"watched"}}
	_, err := r.store.AddWebhook(alerts, 0)
	check(t, err)
	return r
}

func (r *storageRig) addFeed(url string) int64 {
	id := r.add(model.Feed{UserID: r.user, URL: url, Tags: []string{"watched"}})
	r.expect(id, Changed)
	return id
}

func (r *storageRig) publish(posts int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range posts {
		var words strings.Builder
		for range 150 {
			words.WriteString(rand.Text() + " ")
		}
		r.posts++
		r.items = fmt.Sprintf("<item><title>%d</title><guid>%[1]d</guid><description>%s</description></item>", r.posts, &words) + r.items
	}
}

func (r *storageRig) takeRequests() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, r.requests = r.requests, 0
	return n
}

// waiting returns the user's events that await fan-out: a new entry's title, or else the type.
func (r *storageRig) waiting() (titles []string, last int64) {
	backlog, err := r.store.Backlog(r.user, 1000)
	check(r.t, err)
	for _, e := range backlog.Events {
		if last = e.Number; e.Type == model.ItemCreated {
			titles = append(titles, e.Entry.Title)
		} else {
			titles = append(titles, string(e.Type))
		}
	}
	return titles, last
}

// fanOut sends the events that wait to nobody, so that they are no longer owed.
func (r *storageRig) fanOut() []string {
	titles, last := r.waiting()
	check(r.t, r.store.SaveRouting(r.user, last, model.Routing{}))
	return titles
}

func (r *storageRig) expectWithinQuota() {
	r.t.Helper()
	used, err := r.store.Storage(r.user)
	check(r.t, err)
	if used.Bytes > smallQuota || used.Bytes < smallQuota/2 {
		r.t.Fatalf("the user stores %d bytes", used.Bytes)
	}
}

func TestOldEntriesMakeRoomForNewOnes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		id := r.addFeed("https://a.test/")
		r.run()
		for i := range 20 {
			r.publish(1)
			r.passTurn(id)
			equal(t, "announced", r.fanOut(), []string{fmt.Sprint(i + 1)})
		}
		r.expectWithinQuota()
	})
}

func TestALowerQuotaActsAtTheNextPoll(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		check(t, r.store.UpdateQuota(r.user, func(q *model.Quota) { q.MaxStorage = 1 << 20 }))
		id := r.addFeed("https://a.test/")
		r.run()
		r.publish(20)
		r.passTurn(id)
		r.fanOut()
		check(t, r.store.UpdateQuota(r.user, func(q *model.Quota) { q.MaxStorage = 0 }))
		r.passTurn(id)
		r.expectWithinQuota()
	})
}

func TestWhatIsStoredAfterAPollMakesRoomAtTheNext(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		id := r.addFeed("https://a.test/")
		r.run()
		r.publish(4)
		r.passTurn(id)
		r.fanOut()
		r.expectWithinQuota()

		webhooks, err := r.store.Webhooks(r.user)
		check(t, err)
		for used := (model.Storage{}); used.Bytes <= smallQuota; {
			_, err = r.store.RecordTest(webhooks[0].ID, model.Event{Type: model.Ping})
			check(t, err)
			used, err = r.store.Storage(r.user)
			check(t, err)
		}
		r.passTurn(id)
		r.expectWithinQuota()
	})
}

func TestPollsWaitWhileAllIsOwed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		first := r.addFeed("https://a.test/")
		r.publish(8)
		second := r.addFeed("https://b.test/")
		r.expect(first, Changed)
		r.publish(1)
		r.takeRequests()

		r.run()
		synctest.Wait()
		contains(t, r.expect(first, Held).Err, "your storage of 20 kB is full")
		r.expect(second, Held)
		contains(t, r.info(second).Status.Error, "storage")
		waiting, _ := r.waiting()
		equal(t, "one alert at first", waiting[8:], []string{"feed.failing"})
		pass(2 * time.Hour)
		equal(t, "requests", r.takeRequests(), 0)
		equal(t, "the other in its time", r.fanOut()[8:], []string{"feed.failing", "feed.failing"})

		pass(maxRetryWait)
		equal(t, "without waiting for their turns", r.fanOut(), []string{"9", "feed.recovered", "9", "feed.recovered"})
		equal(t, "error", r.info(first).Status.Error, "")
	})
}

func TestTheFirstAlertIsOneThatAWebhookGets(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		unwatched, watched := r.addFeed("https://a.test/"), r.addFeed("https://b.test/")
		r.edit(unwatched, func(f *model.Feed) { f.Tags = nil })
		r.publish(8)
		r.expect(unwatched, Changed)
		r.run()
		synctest.Wait()
		r.expect(unwatched, Held)
		waiting, _ := r.waiting()
		equal(t, "for nobody", waiting[8:], nil)
		r.expect(watched, Held)
		equal(t, "for the webhook", r.fanOut()[8:], []string{"feed.failing"})
	})
}

func TestAPollThatFindsTheStorageFullSavesNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newStorageRig(t)
		feeds := []int64{r.addFeed("https://a.test/"), r.addFeed("https://b.test/")}
		r.publish(8)
		// The second is fetched while there is room, and ends when the first has taken it.
		serve := r.handler
		r.handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Host == "b.test" {
				time.Sleep(time.Second)
			}
			serve.ServeHTTP(w, req)
		})
		var outcomes []Outcome
		check(t, r.Poll(t.Context(), Request{FeedIDs: feeds}, func(result Result) { outcomes = append(outcomes, result.Outcome) }))
		equal(t, "outcomes", outcomes, []Outcome{Changed, Held})
		equal(t, "events", r.fanOut()[8:], []string{"feed.failing"})
		equal(t, "found again", r.expect(feeds[1], Changed).Verdicts[model.VerdictNew], 8)
	})
}
