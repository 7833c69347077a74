package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	otherUser    = "other"
	otherEntries = 100
	storedFor    = 29 * 24 * time.Hour
)

func (d *daemon) addOtherUser(ctx context.Context) error {
	_, err := d.call(ctx, http.MethodPost, "/v1/users", fmt.Sprintf(`{"name": %q}`, otherUser))
	return err
}

// storeEntries writes the entries numbered from up to to, of a total that is spread over the
// retention, while the daemon is stopped. Polling a million would take most of the run.
// No webhook is owed them. The other user's come before them all.
func (d *daemon) storeEntries(ctx context.Context, from, to, total int) error {
	d.stop()
	s, err := store.Open(store.Options{Dir: d.dir, URL: d.databaseURL()})
	if err != nil {
		return err
	}
	s.TakeOverPruning()
	w := entryWriter{s, texttest.Languages[0].Posts(), time.Now().Add(-storedFor), storedFor / time.Duration(total)}
	if from == 0 {
		err = w.addOtherUsers()
	}
	if err == nil {
		err = w.addAdmins(d.farm.feeds, from, to)
	}
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	return d.restart(ctx)
}

type entryWriter struct {
	store *store.Store
	posts []texttest.Post
	first time.Time
	step  time.Duration
}

func (w entryWriter) addOtherUsers() error {
	users, err := w.store.UsersByName(otherUser, 1)
	if err != nil {
		return err
	}
	feed, err := w.store.AddFeed(model.Feed{UserID: users[0].ID, Name: "theirs", URL: "http://127.0.0.1/", Standing: model.Standing{Paused: true}}, 0)
	if err != nil {
		return err
	}
	w.step = 0
	if err := w.add(model.FeedInfo{Feed: feed}, 0, otherEntries); err != nil {
		return err
	}
	return w.markFannedOut(feed.UserID)
}

func (w entryWriter) addAdmins(feeds, from, to int) error {
	const perPoll = 1000
	for ; from < to; from += perPoll {
		feed, err := w.store.FeedByName(model.AdminID, feedName(from/perPoll%feeds))
		if err == nil {
			err = w.add(feed, from, min(from+perPoll, to))
		}
		if err != nil {
			return err
		}
	}
	return w.markFannedOut(model.AdminID)
}

func (w entryWriter) markFannedOut(userID int64) error {
	span, err := w.store.Span(userID, time.Time{}, time.Time{})
	return errors.Join(err, w.store.SaveRouting(userID, span.Last, model.Routing{}))
}

func (w entryWriter) add(feed model.FeedInfo, from, to int) error {
	poll := model.Poll{FeedID: feed.ID, Status: feed.Status, FromRevision: feed.Status.Revision}
	for i := from; i < to; i++ {
		p := w.posts[i%len(w.posts)]
		if i%commonEvery == 0 {
			p.Title += " " + commonWord
		}
		link := fmt.Sprint(p.URL, "/", i)
		poll.Events = append(poll.Events, model.Event{
			Type: model.ItemCreated, CreatedAt: w.first.Add(time.Duration(i) * w.step), EntryID: uint64(i + 1), Feed: model.Source{Name: feed.Name},
			Entry: model.Entry{
				GUID: link, URL: link, LinkKey: uint64(i + 1), Title: p.Title, Author: p.Author, Categories: p.Categories,
				Summary: p.Summary, ContentHTML: p.HTML,
			},
		})
	}
	return w.store.RecordPoll(poll)
}
