package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// A site is a home with feeds on a publisher and one webhook, "sink", on a receiver.
type site struct {
	*home
	publisher *publisher
	receiver  *receiver
	feeds     []string
	titles    []string // of the posts that are to arrive
}

// newSite takes the feeds' baselines. The settings are added to the file.
func newSite(t *testing.T, feeds int, settings string) *site {
	s := &site{home: newHome(t, t.TempDir()), receiver: newReceiver(t)}
	s.publisher = newPublisher(t, s.dir)
	config := settings + "\nallow_networks: [127.0.0.0/8]\npolling: {schedule: 1s, per_host: 8}\n" +
		"webhooks: [{name: sink, url: '" + s.receiver.URL + "/sink'}]\nfeeds:\n"
	for i := range feeds {
		name := fmt.Sprint("feed", i)
		s.feeds, config = append(s.feeds, name), config+"  - url: "+s.publisher.URL+"/"+name+"\n"
		s.publisher.publish(name, "old post")
	}
	s.write("config.yaml", config)
	s.run("once")
	return s
}

// publishRound adds a post to each feed.
func (s *site) publishRound() {
	for _, feed := range s.feeds {
		s.titles = append(s.titles, fmt.Sprint("post ", len(s.titles)))
		s.publisher.publish(feed, s.titles[len(s.titles)-1])
	}
}

type item struct {
	ID   string
	Data struct{ Item struct{ Title string } }
}

func (r request) item() (i item) {
	_ = json.Unmarshal(r.body, &i) // an empty title fails the test
	return i
}

// awaitAll waits until every post is accepted, and returns how many requests
// were repeats. Each title must have had one id, and each id one title.
func (s *site) awaitAll() (repeats int) {
	accepted, read := map[string]bool{}, 0
	requests := s.receiver.await("sink", func(requests []request) bool {
		// Each request is read once, since the receiver stands still meanwhile.
		for ; read < len(requests); read++ {
			if r := requests[read]; r.status == http.StatusOK {
				accepted[r.item().Data.Item.Title] = true
			}
		}
		return len(accepted) >= len(s.titles)
	})
	ids, titles := map[string]string{}, map[string]string{}
	for _, r := range requests {
		id, title := r.item().ID, r.item().Data.Item.Title
		if !strings.HasPrefix(title, "post ") || ids[title] != "" && ids[title] != id || titles[id] != "" && titles[id] != title {
			s.t.Fatalf("%q came as %s; before, that title was %q and that id was %q", title, id, ids[title], titles[id])
		}
		ids[title], titles[id] = id, title
	}
	return len(requests) - len(ids)
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	s, random := newSite(t, 40, "delivery: {retries: [1s, 1s, 1s, 1s, 1s, 1s]}"), rand.New(rand.NewPCG(4, 2))
	kills := long.Or(6, 36)
	for round := range kills {
		s.publishRound()
		before := len(s.receiver.await("sink", func([]request) bool { return true }))
		p := start(t, s.command([]string{"run", "once"}[round%2]))
		if round%3 == 0 {
			// While it starts, polls or commits. The moment is the input here, not a wait for anything.
			<-time.After(time.Duration(random.IntN(150)) * time.Millisecond)
		} else {
			// With requests in flight, and results that are not yet on disk.
			target := before + 1 + random.IntN(30)
			s.receiver.await("sink", func(r []request) bool { return len(r) >= target })
		}
		p.kill()
	}
	daemon := s.daemon()
	// A kill repeats at most the results that await their commit, and the request in flight.
	mostRepeats := kills * (32 + 1)
	repeats := s.awaitAll()
	t.Logf("%d posts, %d repeats", len(s.titles), repeats)
	if repeats > mostRepeats {
		t.Errorf("%d kills caused %d repeats; want at most %d", kills, repeats, mostRepeats)
	}
	daemon.stop()
}

func TestQueueOutlivesAnOutageAndARestart(t *testing.T) {
	long.Only(t)
	t.Parallel()
	s := newSite(t, 3, "delivery: {retries: [2s, 2s, 2s, 2s, 2s, 2s, 2s, 2s, 2s, 2s]}")
	s.receiver.reply("sink", http.StatusBadGateway, "")
	daemon := s.daemon()
	s.publishRound()
	s.receiver.await("sink", func(r []request) bool { return len(r) >= 3 })
	daemon.stop()

	s.receiver.reply("sink", http.StatusOK, "")
	daemon = s.daemon()
	s.awaitAll()
	daemon.stop()
	if log := s.run("deliveries", "list", "--json"); strings.Count(log, `"status": "success"`) != 3 || strings.Contains(log, `"attempts": 1,`) {
		t.Errorf("the log has lost the attempts before the restart:\n%s", log)
	}
}

func TestSIGTERMSeesARequestOut(t *testing.T) {
	long.Only(t)
	t.Parallel()
	var requests atomic.Int64
	arrived := make(chan struct{}, 3)
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(new(item)) // only then does the server notice a hang-up
		requests.Add(1)
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	s := newSite(t, 3, "delivery: {timeout: 3s}")
	s.run("webhooks", "add", hanging.URL, "--name", "hanging")
	daemon := s.daemon()
	s.publishRound()
	s.awaitAll()
	<-arrived
	daemon.stop()

	log := s.run("deliveries", "list", "--webhook", "hanging", "--json")
	if strings.Count(log, `"status": "pending"`) != 3 || int64(strings.Count(log, "no reply within 3s")) != requests.Load() {
		t.Errorf("after %d requests, the log is:\n%s", requests.Load(), log)
	}
}
