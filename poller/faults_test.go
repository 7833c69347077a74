package poller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestPreviewLeavesNothingToPoll(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "2s"})
		id := f.add(model.Feed{URL: "https://a.test/"})
		f.run()
		_, err := f.Preview(t.Context(), f.info(id).Feed)
		check(t, err)
		f.during(10 * time.Second)
		equal(t, "polls", len(f.during(20*time.Second)), 10)
		f.edit(id, func(f *model.Feed) { f.Paused = true })
		equal(t, "polls while paused", f.during(time.Minute), nil)
	})
}

func TestTwoPollsOfOneMemoryAnnounceOnce(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.expect(s.id, Changed)
	before, err := s.store.Memory(s.id)
	check(t, err)
	late := newReport(&trackedFeed{id: s.id, info: compact(new(s.info(s.id)))}, &job{})

	s.body = rssOf("b", "a")
	s.poll(t.Context(), []*report{late})
	check(t, late.unsaved)
	equal(t, "the version that the poll names", late.poll.Version, before.Version)
	if err := s.record(late); !errors.Is(err, model.ErrStale) {
		t.Fatalf("got %v", err)
	}
	s.expect(s.id, Unchanged)
	equal(t, "announced", s.announced(), []string{"b"})
}

func TestLateAnswerIsDroppedAfterAnEdit(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(*model.Feed){
		"URL":      func(f *model.Feed) { f.URL += "&mended" },
		"password": func(f *model.Feed) { f.Password = "mended" },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newStage(t, rssOf("a"))
			s.before = func(req *http.Request) {
				s.status = http.StatusOK
				if _, password, _ := req.BasicAuth(); password == "" && !req.URL.Query().Has("mended") {
					s.status = http.StatusGone
					s.edit(s.id, mend)
				}
			}
			s.run()
			synctest.Wait()
			info := s.info(s.id)
			equal(t, name+": disabled", info.Disabled, "")
			equal(t, name+": entries", info.Status.Entries, 1)
			equal(t, name+": alerts", s.announced(), nil)
		})
	}
}

func TestPollOfFeedsThatCannotBeReadFails(t *testing.T) {
	s := newStage(t, rssOf("a"))
	check(t, s.store.Close())
	contains(t, s.Poll(t.Context(), Request{FeedIDs: []int64{s.id}}, nil), "read the feeds")
	contains(t, s.Run(t.Context()), "read the feeds")
}

func TestCloseEndsEveryCall(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{})
		id := f.add(model.Feed{URL: "https://hang.test/"})
		calls := []func() error{
			func() error { return f.Run(t.Context()) },
			func() error { return f.Poll(t.Context(), Request{FeedIDs: []int64{id}}, nil) },
			func() error {
				_, err := f.Preview(t.Context(), f.info(id).Feed)
				return err
			},
		}
		ended := make([]chan error, len(calls))
		for i, call := range calls {
			ended[i] = make(chan error, 1)
			go func() { ended[i] <- call() }()
		}
		synctest.Wait()
		start := time.Now()
		check(t, f.Close())
		for i, want := range []error{nil, context.Canceled, context.Canceled} {
			equal(t, fmt.Sprint("end of call ", i), errors.Is(<-ended[i], want), true)
			contains(t, calls[i](), "closed")
		}
		equal(t, "time to close", time.Since(start), 0)
		equal(t, "status", f.info(id).Status, model.FeedStatus{})
		equal(t, "feeds kept", len(f.feeds), 0)
		check(t, f.Close())
	})
}

// A scarceNetwork has no open file to spare while short is set.
type scarceNetwork struct {
	*rig
	short atomic.Bool
}

func (n *scarceNetwork) RoundTrip(req *http.Request) (*http.Response, error) {
	if n.short.Load() {
		return nil, &net.OpError{Op: "dial", Err: syscall.EMFILE}
	}
	return n.rig.RoundTrip(req)
}

func TestOurShortageIsNoFailureOfTheFeed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		network := &scarceNetwork{rig: s.rig}
		network.short.Store(true)
		s.settings.Load().client.Network = unguarded{network}
		s.run()
		time.Sleep(10 * time.Second)
		equal(t, "status", s.info(s.id).Status, model.FeedStatus{})
		equal(t, "log lines", strings.Count(s.logs.take(), "short of open files"), 1)
		network.short.Store(false)
		time.Sleep(5 * time.Second)
		equal(t, "entries", s.info(s.id).Status.Entries, 1)
	})
}

func TestRefreshSeesThroughAFrozenETag(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.header.Set("ETag", "frozen")
		s.expect(s.id, Changed)
		s.body = rssOf("b", "a")
		s.expect(s.id, Unchanged)
		check(t, s.Poll(t.Context(), Request{FeedIDs: []int64{s.id}, Refresh: true}, nil))
		equal(t, "announced", s.announced(), []string{"b"})
	})
}

func TestLastModifiedAheadHidesNothing(t *testing.T) {
	t.Parallel()
	for ahead, want := range map[time.Duration][]string{-time.Hour: nil, 30 * time.Minute: {"b"}, 30000 * time.Hour: {"b"}} {
		synctest.Test(t, func(t *testing.T) {
			body, modified := rssOf("a"), time.Now().Add(ahead)
			r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
				http.ServeContent(w, req, "feed.xml", modified, strings.NewReader(body))
			})
			id := r.add(model.Feed{URL: "https://a.test/"})
			r.expect(id, Changed)
			body = rssOf("b", "a")
			time.Sleep(time.Hour)
			r.pollOne(id)
			equal(t, fmt.Sprint("announced with a date ", ahead, " ahead"), r.announced(), want)
		})
	}
}

// The network of this test is in memory, so it dials nothing.
func TestAllowPrivateIsNotForRedirectsFromPublicHosts(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var reached atomic.Int32
		network := memnet.New(t)
		redirect := http.RedirectHandler("http://inside.test/", http.StatusMovedPermanently)
		network.Handle("public.test", redirect)
		network.HandleAt("nas.test", netip.MustParseAddr("127.0.0.2"), redirect)
		network.HandleAt("inside.test", netip.MustParseAddr("127.0.0.3"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			reached.Add(1)
			fmt.Fprint(w, rssOf("a"))
		}))
		r := newRig(t, Options{AllowNetworks: []netip.Prefix{}}, nil)
		ctx := netguard.WithNetwork(t.Context(), network)
		poll := func(id int64) (err error) {
			check(t, r.Poll(ctx, Request{FeedIDs: []int64{id}}, func(result Result) { err = result.Err }))
			return err
		}
		public := r.add(model.Feed{URL: "http://public.test/", AllowPrivate: true})
		contains(t, poll(public), "does not cover a redirect")

		moved := r.add(model.Feed{URL: "http://public.test/moved", AllowPrivate: true})
		known := note{access: accessHash(new(r.info(moved).Feed))}
		check(t, r.store.RecordPoll(model.Poll{FeedID: moved, Status: model.FeedStatus{MovedTo: "http://inside.test/", Fetch: known.pack()}}))
		r.restart()
		contains(t, poll(moved), "does not cover a redirect")
		equal(t, "requests inside", reached.Load(), 0)

		check(t, poll(r.add(model.Feed{URL: "http://nas.test/", AllowPrivate: true})))
	})
}
