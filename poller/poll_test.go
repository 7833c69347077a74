package poller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A stage is a rig with one feed, whose answer the test sets between polls.
type stage struct {
	*rig
	id     int64
	status int
	header http.Header
	body   string
	before func(*http.Request)
}

func newStage(t *testing.T, body string) *stage {
	s := &stage{status: http.StatusOK, header: http.Header{}, body: body, before: func(*http.Request) {}}
	s.rig = newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
		s.before(req)
		maps.Copy(w.Header(), s.header)
		(&casePoll{Status: s.status, body: []byte(s.body), Headers: map[string]string{"ETag": s.header.Get("ETag")}}).ServeHTTP(w, req)
	})
	s.id = s.add(model.Feed{URL: "https://news.example.org/feed?token=hunter2", Tags: []string{"sea"}})
	return s
}

func TestPollExplainsItself(t *testing.T) {
	s := newStage(t, rssOf("b", "a"))
	s.expect(s.id, Changed)
	contains(t, s.logs.take(), `silent baseline: entries that appear from now on are announced" feed=feed-1 entries=2`)

	s.body = strings.Replace(rssOf("c", "c", "b", "a"), "id-a", "other", 1)
	equal(t, "counts", s.expect(s.id, Changed).Verdicts, map[model.VerdictKind]int{"new": 1, "duplicate": 2, "unchanged": 1})
	contains(t, s.logs.take(), `msg="new entries" feed=feed-1 new=1 duplicate=2 why="listed twice`)
	event := s.events()[0]
	equal(t, "source", event.Feed, model.Source{
		Name: "feed-1", Title: "Harbour", URL: "https://news.example.org/feed?token=***", SiteURL: "https://example.org/", Tags: []string{"sea"},
	})

	s.body += "\n"
	s.expect(s.id, Changed)
	equal(t, "the log when nothing is different", s.logs.take(), "")
	verdicts, err := s.store.Verdicts(s.id)
	check(t, err)
	rows := map[string]bool{}
	for _, v := range verdicts {
		rows[fmt.Sprint(v.Title, " ", v.Kind, " ", v.Event == event.Number, ": ", v.Reason)] = true
	}
	equal(t, "rows", len(verdicts), len(rows))
	equal(t, "rows", rows, map[string]bool{
		"a baseline false: listed at the first poll":                                            true,
		"b baseline false: listed at the first poll":                                            true,
		"c new true: matches nothing seen before":                                               true,
		"a duplicate false: a known entry under another guid; recognised by its link and title": true,
		"c duplicate false: listed twice in the document, with the same guid, link and title":   true,
	})
}

func TestUnchangedPollsCommitNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.expect(s.id, Changed)
		synctest.Wait()
		commits := s.commits.Load()
		s.expect(s.id, Unchanged) // the same bytes
		s.header.Set("ETag", "1")
		s.expect(s.id, Unchanged) // and a new ETag
		s.body = "not sent"
		time.Sleep(time.Second)
		s.expect(s.id, Unchanged)
		equal(t, "commits", s.commits.Load(), commits)
		equal(t, "last poll", s.info(s.id).Status.LastPollAt, time.Now())
	})
}

func TestUpdatesOnlyForThoseWhoAsk(t *testing.T) {
	s := newStage(t, rssOf("a"))
	edit := func(from, to string) []string {
		s.body = strings.Replace(s.body, from, to, 1)
		s.expect(s.id, Changed)
		return s.announced()
	}
	s.expect(s.id, Changed)
	equal(t, "unasked", edit("<title>a", "<title>A"), nil)
	_, err := s.store.AddWebhook(model.Webhook{Name: "w", URL: "https://example.org/hook", Secret: "s", Events: []model.EventType{model.ItemUpdated}}, 0)
	check(t, err)
	equal(t, "a new title", edit("<title>A", "<title>B"), []string{"item.updated"})
	equal(t, "a title seen before", edit("<title>B", "<title>a"), []string{"item.updated"})
	equal(t, "a new guid and date", edit("id-a</guid>", "id-b</guid><pubDate>2030-01-01</pubDate>"), nil)
}

func TestAnotherURL(t *testing.T) {
	s := newStage(t, rssOf("b", "a"))
	s.expect(s.id, Changed)
	move := func(to string, titles ...string) []string {
		s.edit(s.id, func(f *model.Feed) { f.URL, f.Backfill = to, 5 })
		s.body = rssOf(titles...)
		s.expect(s.id, Changed)
		return s.announced()
	}
	equal(t, "with an entry in common", move("https://a.test/1", "c", "b"), []string{"c"})
	equal(t, "with none", move("https://a.test/2", "y", "x"), nil)
	equal(t, "afterwards", move("https://a.test/2", "z"), []string{"z"})
}

func TestAlertsComeOncePerEpisode(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.header.Set("ETag", "1")
		after := func(wait time.Duration, status int) []string {
			time.Sleep(wait)
			s.restart()
			s.header.Set("ETag", fmt.Sprint(status))
			s.status = status
			s.pollOne(s.id)
			return s.announced()
		}
		failing, recovered := []string{"feed.failing"}, []string{"feed.recovered"}
		for i, step := range []struct {
			wait   time.Duration
			status int
			want   []string
		}{
			{0, 200, nil},
			{0, 500, nil}, {2 * time.Hour, 500, nil}, {0, 200, nil}, // long, but two polls
			{0, 500, nil}, {0, 500, nil}, {59 * time.Minute, 500, nil},
			{time.Minute, 404, failing}, {time.Hour, 500, nil}, {0, 200, recovered}, {0, 200, nil},
			{0, 410, failing}, {0, 410, nil}, {0, 200, nil}, // not until it is resumed
		} {
			equal(t, fmt.Sprint("step ", i), after(step.wait, step.status), step.want)
		}
		info := s.info(s.id)
		contains(t, info.Disabled, "410 Gone")
		equal(t, "next poll", s.NextPoll(info), time.Time{})
		equal(t, "failures", info.Status.Failures, 2)
	})
}

func TestTheTurnAtTheEndOfFailingAfterAlerts(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.expect(s.id, Changed)
		s.status = http.StatusInternalServerError
		for range failuresToAlert {
			s.expect(s.id, Failed)
		}
		time.Sleep(time.Hour - 30*time.Second) // as if the first had timed out
		s.expect(s.id, Failed)
		equal(t, "announced", s.announced(), []string{string(model.FeedFailing)})
	})
}

func TestGoneFeedRecoversOnlyOnceItIsResumed(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.expect(s.id, Changed)
	s.status = http.StatusGone
	s.expect(s.id, Failed)
	s.status, s.body = http.StatusOK, rssOf("b", "a")
	s.expect(s.id, Changed)
	equal(t, "while it is disabled", s.announced(), []string{string(model.FeedFailing), "b"})

	s.edit(s.id, func(f *model.Feed) { f.Disabled = "" })
	s.expect(s.id, Unchanged)
	events := s.events()
	equal(t, "events", len(events), 1)
	equal(t, "type", events[0].Type, model.FeedRecovered)
	contains(t, events[0].Alert.Reason, "410")
}

func TestGoneDoesNotStopAnEditedFeed(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.before = func(req *http.Request) {
		s.status = http.StatusOK
		if req.URL.Path != "/new" {
			s.status = http.StatusGone
			s.edit(s.id, func(f *model.Feed) { f.URL = "https://a.test/new" })
		}
	}
	s.expect(s.id, Changed)
	equal(t, "disabled", s.info(s.id).Disabled, "")
}

func TestRetryAfterHoldsTheSiteAcrossRestarts(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		sibling, stranger := s.add(model.Feed{URL: "https://blog.example.org/"}), s.add(model.Feed{URL: "https://example.net/"})
		s.status = http.StatusTooManyRequests
		s.header.Set("Retry-After", "999999")
		s.expect(s.id, Failed)
		s.status = http.StatusOK
		s.expect(sibling, Held)

		until := time.Now().Add(fetch.MaxRetryAfter)
		time.Sleep(fetch.MaxRetryAfter - time.Second)
		s.restart()
		equal(t, "next poll", s.NextPoll(s.info(s.id)), until)
		contains(t, s.expect(sibling, Held).Err, "example.org asked for a pause")
		s.expect(s.id, Held)
		s.expect(stranger, Changed)
		time.Sleep(time.Second)
		s.expect(sibling, Changed)

		s.status = http.StatusTooManyRequests
		s.header.Del("Retry-After")
		s.expect(s.id, Failed)
		s.expect(sibling, Held)
		s.status = http.StatusOK
		time.Sleep(impliedHold)
		s.expect(s.id, Changed)
	})
}

func TestFrozenETagIsSeenThroughDaily(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.header.Set("ETag", "frozen")
		s.expect(s.id, Changed)
		full := 0
		s.body = rssOf("b", "a")
		s.before = func(req *http.Request) {
			if s.status = http.StatusOK; req.Header.Get("If-None-Match") == "" {
				if full++; full == 1 {
					s.status = http.StatusBadGateway // so it is still owed
				}
			}
		}
		for range 3 * 24 {
			time.Sleep(time.Hour)
			s.pollOne(s.id)
		}
		equal(t, "fetches without validators", full, 3+1)
		equal(t, "announced", s.announced(), []string{"b"})
	})
}

func TestNothingIsLostWhenTheStoreFails(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.header.Set("ETag", "1")
		s.expect(s.id, Changed)
		stop := s.run()
		synctest.Wait()

		start := time.Now()
		var at []time.Duration
		s.header.Set("ETag", "2")
		s.body = rssOf("b", "a")
		s.before = func(req *http.Request) {
			at = append(at, time.Since(start))
			if req.Header.Get("If-None-Match") == "2" {
				t.Error("the ETag of a poll that was not saved is sent")
			}
			s.store.Close()
		}
		contains(t, s.expect(s.id, Failed).Err, "could not be saved")
		time.Sleep(20 * time.Second)
		stop()
		equal(t, "polls", at, []time.Duration{0, 2 * time.Second, 6 * time.Second, 14 * time.Second})
		equal(t, "errors logged", strings.Count(s.logs.take(), "level=ERROR"), 1)

		// The same poller carries on with a store that works.
		var err error
		s.store, err = store.Open(store.Options{Dir: s.dir})
		check(t, err)
		s.before = func(*http.Request) {}
		s.expect(s.id, Changed)
		equal(t, "announced", s.announced(), []string{"b"})
	})
}

func TestDamagedMemoryCausesNoFlood(t *testing.T) {
	s := newStage(t, rssOf("b", "a"))
	s.edit(s.id, func(f *model.Feed) { f.Backfill = 5 })
	check(t, s.store.RecordPoll(model.Poll{FeedID: s.id, FromRevision: s.info(s.id).Status.Revision, Entries: []byte{99}}))
	contains(t, s.expect(s.id, Failed).Err, "newer feedlatch")
	check(t, s.store.RecordPoll(model.Poll{FeedID: s.id, FromRevision: s.info(s.id).Status.Revision, Entries: []byte{1}}))
	s.expect(s.id, Changed)
	contains(t, s.logs.take(), "damaged")
	equal(t, "announced", s.announced(), nil)
}

func TestAnErasedBaselineTimeComesBack(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.expect(s.id, Changed)
	check(t, s.store.RecordPoll(model.Poll{FeedID: s.id, FromRevision: s.info(s.id).Status.Revision}))
	s.restart()
	s.body = rssOf("b", "a")
	s.expect(s.id, Changed)
	equal(t, "announced", s.announced(), []string{"b"})
	equal(t, "without a baseline", s.info(s.id).Status.BaselineAt.IsZero(), false)
}

func TestPreviewTouchesNothing(t *testing.T) {
	s := newStage(t, rssOf("b", "a"))
	doc, err := s.Preview(t.Context(), s.info(s.id).Feed)
	check(t, err)
	equal(t, "newest", doc.Entries[0].Title, "b")
	s.body = "<html>"
	_, err = s.Preview(t.Context(), s.info(s.id).Feed)
	if _, ok := errors.AsType[*feedguess.PageError](err); !ok {
		t.Errorf("got %v", err)
	}
	equal(t, "status", s.info(s.id).Status, model.FeedStatus{})
	equal(t, "feeds kept", len(s.feeds), 0)
}

func TestPollOfAMissingFeed(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.before = func(*http.Request) { check(t, s.store.RemoveFeed(s.id, nil)) }
	for _, when := range []string{"removed during its poll", "removed before"} {
		if err := s.expect(s.id, Failed).Err; !errors.Is(err, model.ErrNotFound) {
			t.Errorf("%s: got %v", when, err)
		}
	}
	equal(t, "log", s.logs.take(), "")
}

func TestCancelledPollIsNoFailure(t *testing.T) {
	s := newStage(t, rssOf("a"))
	ctx, cancel := context.WithCancel(t.Context())
	s.before = func(*http.Request) { cancel() }
	if err := s.Poll(ctx, Request{FeedIDs: []int64{s.id, s.id}}, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	equal(t, "status", s.info(s.id).Status, model.FeedStatus{})
	s.expect(s.id, Changed)
}

func TestBadOptionsChangeNothing(t *testing.T) {
	s := newStage(t, rssOf("a"))
	before := s.settings.Load()
	for want, o := range map[string]Options{
		"default schedule": {Schedule: "often"}, "negative": {PerHost: -1}, "proxy": {Proxy: "nowhere"}, "one line": {UserAgent: "a\nb"},
	} {
		contains(t, s.Configure(o), want)
	}
	equal(t, "the settings stay", s.settings.Load() == before, true)
}

func TestAnEditCostsTheSameBesideManyWebhooks(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.expect(s.id, Changed)
	edit := func() {
		s.body = strings.Replace(s.body, "<title>a", "<title>aa", 1)
		s.expect(s.id, Changed)
	}
	alone := testing.AllocsPerRun(5, edit)
	const webhooks = 100
	for i := range webhooks {
		name := fmt.Sprint("w", i)
		_, err := s.store.AddWebhook(model.Webhook{Name: name, URL: "https://example.org/" + name, Secret: "s", AllFeeds: true}, 0)
		check(t, err)
	}
	if more := testing.AllocsPerRun(5, edit) - alone; more > 2*webhooks {
		t.Errorf("%v allocations more than without webhooks", more)
	}
}
