// Package storetest has the steps that the tests of the store and of its
// backends share. Each panics at an error.
package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Store has the methods of store.Store that these steps use.
type Store interface {
	AddFeed(model.Feed, int) (model.Feed, error)
	AddWebhook(model.Webhook, int) (model.Webhook, error)
	FeedByName(int64, string) (model.FeedInfo, error)
	RecordPoll(model.Poll) error
	Feed(int64) (model.FeedInfo, error)
	Backlog(userID int64, limit int) (model.Backlog, error)
	SaveRouting(userID, through int64, r model.Routing) error
	NextDue(int64, time.Time, func(int64) bool) (model.Job, time.Time, error)
	SaveResult(url string, r model.Result) <-chan error
	Delivery(model.DeliveryID) (model.Job, []model.Attempt, error)
}

// FeedNamed returns a feed with a URL of its own.
func FeedNamed(name string) model.Feed {
	return model.Feed{Name: name, URL: "https://example.org/" + name}
}

// WebhookNamed returns a webhook that wants all feeds.
func WebhookNamed(name string) model.Webhook {
	return model.Webhook{Name: name, URL: "https://example.org/hooks/" + name, AllFeeds: true, Secret: "secret of " + name}
}

// AddFeed adds a feed of admin's and returns its id.
func AddFeed(s Store, name string) int64 { return OK(s.AddFeed(FeedNamed(name), 0)).ID }

// AddWebhook adds a webhook of admin's and returns its id.
func AddWebhook(s Store, name string) int64 { return OK(s.AddWebhook(WebhookNamed(name), 0)).ID }

// Posts returns events for n new entries.
func Posts(n int) (all []model.Event) {
	for i := range n {
		all = append(all, model.Event{Type: model.ItemCreated, Entry: model.Entry{Title: fmt.Sprint("post ", i)}})
	}
	return all
}

// Publish records a poll, routes each event of its user's backlog to each webhook, and
// returns the events' numbers.
func Publish(s Store, feedID int64, events []model.Event, webhookIDs ...int64) (numbers []int64) {
	Must(s.RecordPoll(model.Poll{FeedID: feedID, Events: events}))
	userID := OK(s.Feed(feedID)).UserID
	backlog := OK(s.Backlog(userID, 1<<20)).Events
	var routes []model.Route
	for i, e := range backlog {
		numbers = append(numbers, e.Number)
		for _, w := range webhookIDs {
			routes = append(routes, model.Route{Webhook: w, Events: []*model.Event{&backlog[i]}})
		}
	}
	Must(s.SaveRouting(userID, numbers[len(numbers)-1], model.Routing{Routes: routes}))
	return numbers
}

// Succeed saves an attempt that got a 200.
func Succeed(s Store, id model.DeliveryID) {
	Must(<-s.SaveResult("", model.Result{ID: id, Status: model.Success, Spent: true, Attempt: model.Attempt{At: time.Now(), Status: model.Success, Code: 200}}))
}

// Refuse fails an attempt. The next is due after wait, or never if that is zero.
func Refuse(s Store, id model.DeliveryID, wait time.Duration) {
	r := model.Result{ID: id, Status: model.Pending, Spent: true, NextAttemptAt: time.Now().Add(wait),
		Attempt: model.Attempt{At: time.Now(), Status: model.Failed, Code: 500, Error: "HTTP 500"}}
	if wait == 0 {
		r.Status, r.Reason = model.Failed, "out of attempts"
	}
	Must(<-s.SaveResult("", r))
}

// NextDue returns the event of the delivery that is due, or zero.
func NextDue(s Store, webhookID int64, now time.Time) int64 {
	job, _, err := s.NextDue(webhookID, now, nil)
	Must(err)
	return job.ID.Event
}

// Delivery returns a delivery that must exist.
func Delivery(s Store, id model.DeliveryID) model.Delivery {
	job, _, err := s.Delivery(id)
	Must(err)
	return job.Delivery
}

// Listed makes feeds from "name=path" pairs.
func Listed(pairs ...string) (all []model.Feed) {
	for i, p := range pairs {
		name, path, _ := strings.Cut(p, "=")
		all = append(all, model.Feed{ID: int64(100 + i), Name: name, URL: "https://example.org/" + path})
	}
	return all
}

// IDOf returns the id of admin's feed.
func IDOf(s Store, name string) int64 { return OK(s.FeedByName(model.AdminID, name)).ID }

// OK returns v, and panics at an error.
func OK[T any](v T, err error) T {
	Must(err)
	return v
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// Must panics at an error.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
