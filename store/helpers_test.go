package store

import (
	"fmt"
	"testing"
	"time"
)

// open returns a store in a new directory, whose file is checked when the test ends.
func open(t testing.TB) *Store { return openAt(t, Options{Dir: t.TempDir()}) }

func openAt(t testing.TB, o Options) *Store {
	t.Helper()
	s := ok(Open(o))
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if err := Check(Path(o.Dir)); err != nil {
			t.Error(err)
		}
	})
	return s
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	must(s.Close())
	return openAt(t, Options{Dir: s.dir})
}

func ok[T any](v T, err error) T {
	must(err)
	return v
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func feedNamed(name string) Feed { return Feed{Name: name, URL: "https://example.org/" + name} }

func webhookNamed(name string) Webhook {
	return Webhook{Name: name, URL: "https://example.org/hooks/" + name, AllFeeds: true, Secret: "secret of " + name}
}

func addFeed(s *Store, name string) int64    { return ok(s.AddFeed(feedNamed(name), 0)).ID }
func addWebhook(s *Store, name string) int64 { return ok(s.AddWebhook(webhookNamed(name), 0)).ID }

func posts(n int) (all []Event) {
	for i := range n {
		all = append(all, Event{Type: ItemCreated, Entry: Entry{Title: fmt.Sprint("post ", i)}})
	}
	return all
}

// publish records a poll, owes each event of the backlog to each webhook, and
// returns the events' numbers.
func publish(s *Store, feedID int64, events []Event, webhookIDs ...int64) (numbers []int64) {
	must(s.RecordPoll(Poll{FeedID: feedID, Events: events}))
	backlog := ok(s.Backlog(1 << 20)).Events
	var routes []Route
	for i, e := range backlog {
		numbers = append(numbers, e.Number)
		for _, w := range webhookIDs {
			routes = append(routes, Route{w, []*Event{&backlog[i]}})
		}
	}
	must(s.FanOut(numbers[len(numbers)-1], routes))
	return numbers
}

func succeed(s *Store, id DeliveryID) {
	must(<-s.Finish(Result{ID: id, Status: Success, Spent: true, Attempt: Attempt{At: time.Now(), Status: Success, Code: 200}}))
}

// refuse fails an attempt. The next is due after wait, or never if that is zero.
func refuse(s *Store, id DeliveryID, wait time.Duration) {
	r := Result{ID: id, Status: Pending, Spent: true, NextAttemptAt: time.Now().Add(wait),
		Attempt: Attempt{At: time.Now(), Status: Failed, Code: 500, Error: "HTTP 500"}}
	if wait == 0 {
		r.Status, r.Reason = Failed, "out of attempts"
	}
	must(<-s.Finish(r))
}

// claim returns the event of the delivery that is due, or zero.
func claim(s *Store, webhookID int64, now time.Time) int64 {
	job, _, err := s.Claim(webhookID, now, nil)
	must(err)
	return job.ID.Event
}

func delivery(s *Store, id DeliveryID) Delivery {
	job, _, err := s.Delivery(id)
	must(err)
	return job.Delivery
}

func size(s *Store, b bucket) int {
	return ok(view(s, func(t *txn) (int, error) { return len(t.keys(b, nil)), nil }))
}

// commits returns how many transactions the file has had.
func commits(s *Store) int {
	return ok(view(s, func(t *txn) (int, error) { return t.tx.ID(), nil }))
}
