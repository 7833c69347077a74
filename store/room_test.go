package store

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// stillStored returns which of the events are stored, by their places among them.
func stillStored(s *testStore, numbers []int64) string {
	versions := ok(s.Versions(numbers))
	var places []int
	for i, number := range numbers {
		if versions[number].Event.Number != 0 {
			places = append(places, i)
		}
	}
	return fmt.Sprint(places)
}

// addStranger adds a user with a feed.
func addStranger(s *testStore) (userID, feedID int64) {
	f := storetest.FeedNamed("theirs")
	f.UserID = ok(s.AddUser("ann")).ID
	return f.UserID, ok(s.AddFeed(f, 0)).ID
}

func TestMakeRoomDeletesOneUsersOldestUpToTheLimit(t *testing.T) {
	s := open(t)
	ann, annsFeed := addStranger(s)
	anns := storetest.Publish(s, annsFeed, storetest.Posts(2))
	annsBytes := ok(s.Storage(ann)).Bytes
	feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
	n := storetest.Publish(s, feed, storetest.Posts(4), hook)
	queued := ok(s.Storage(model.AdminID)).Bytes
	for _, number := range n {
		storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: number})
	}
	full := ok(s.Storage(model.AdminID)).Bytes
	equal(t, "bytes of four attempts", full-queued, 4*rules.RowBytes)

	equal(t, "at the limit", ok(s.MakeRoom(t.Context(), model.AdminID, full)), full)
	left := ok(s.MakeRoom(t.Context(), model.AdminID, full*6/10))
	equal(t, "stored", stillStored(s, n), "[2 3]")
	equal(t, "Storage", ok(s.Storage(model.AdminID)).Bytes, left)
	equal(t, "log", ok(s.Webhook(hook)).Health.Succeeded, 2)

	equal(t, "without room", ok(s.MakeRoom(t.Context(), model.AdminID, 0)), 0)
	equal(t, "another user's events", stillStored(s, anns), "[0 1]")
	equal(t, "their bytes", ok(s.Storage(ann)).Bytes, annsBytes)
	equal(t, "their history is pruned", ok(s.Span(ann, time.Time{}, time.Time{})).Pruned(), false)
}

func TestMakeRoomKeepsWhatIsOwedUntilItIsNot(t *testing.T) {
	s := open(t)
	feed, hook, other := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci"), storetest.AddWebhook(s, "other")
	n := storetest.Publish(s, feed, storetest.Posts(4), hook, other)
	for _, number := range n {
		storetest.Succeed(s, model.DeliveryID{Webhook: other, Event: number})
	}
	id := func(i int) model.DeliveryID { return model.DeliveryID{Webhook: hook, Event: n[i]} }
	storetest.Refuse(s, id(1), 0)
	storetest.Succeed(s, id(2))
	storetest.Succeed(s, id(3))
	ok(s.Retry(id(3)))
	must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(1)}))
	n = append(n, ok(s.Backlog(model.AdminID, 1)).Through)
	makeRoom := func() string {
		ok(s.MakeRoom(t.Context(), model.AdminID, 0))
		return stillStored(s, n)
	}

	equal(t, "pending, failed, retried and not fanned out", makeRoom(), "[0 1 3 4]")
	equal(t, "their log", ok(s.Webhook(other)).Health.Succeeded, 3)
	makeRoom() // It looks once more at what was settled before its first pass.
	before := s.commits.Load()
	makeRoom()
	equal(t, "commits while all is owed", s.commits.Load(), before)

	_, _, err := s.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Dismiss: true})
	must(err)
	equal(t, "after a dismissal", makeRoom(), "[0 3 4]")
	storetest.Succeed(s, id(0))
	equal(t, "after a success", makeRoom(), "[3 4]")
	must(s.RemoveWebhook(hook, nil))
	equal(t, "without the webhook", makeRoom(), "[4]")
	must(s.SaveRouting(model.AdminID, n[4], model.Routing{}))
	equal(t, "after fan-out", makeRoom(), "[]")
	equal(t, "bytes", ok(s.Storage(model.AdminID)).Bytes, 0)
}

func TestMakeRoomDeletesABatchOnlyWhole(t *testing.T) {
	s := open(t)
	feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
	must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(4)}))
	e := ok(s.Backlog(model.AdminID, 4)).Events
	n := []int64{e[0].Number, e[1].Number, e[2].Number, e[3].Number}
	must(s.SaveRouting(model.AdminID, n[3], model.Routing{Routes: []model.Route{{Webhook: hook, Events: []*model.Event{&e[0], &e[2]}}}}))
	full := ok(s.Storage(model.AdminID)).Bytes

	ok(s.MakeRoom(t.Context(), model.AdminID, full-1))
	equal(t, "while it is pending", stillStored(s, n), "[0 2 3]")
	storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: n[0]})
	ok(s.MakeRoom(t.Context(), model.AdminID, ok(s.Storage(model.AdminID)).Bytes-1))
	equal(t, "once it is sent", stillStored(s, n), "[3]")
	equal(t, "swept", ok(s.Span(model.AdminID, time.Time{}, time.Time{})).Swept, n[2])
}

// An edit would follow the older version, which does not show who had the deleted one.
func TestAnEventBeforeADeletedOneIsNeitherAFirstMatchNorReplayed(t *testing.T) {
	s := open(t)
	feed, paused, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "paused"), storetest.AddWebhook(s, "ci")
	first := storetest.Publish(s, feed, storetest.Posts(1), paused)[0]
	edit := storetest.Publish(s, feed, []model.Event{{Type: model.ItemUpdated, Previous: first, First: first}}, hook)[0]
	limit := ok(s.Storage(model.AdminID)).Bytes - 1
	alert := storetest.Publish(s, feed, []model.Event{{Type: model.FeedFailing}})
	ok(s.MakeRoom(t.Context(), model.AdminID, limit))
	equal(t, "alerts", stillStored(s, alert), "[]")
	equal(t, "First while no entry is deleted", ok(s.Versions([]int64{first}))[first].First, first)

	storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: edit})
	ok(s.MakeRoom(t.Context(), model.AdminID, limit))
	target := newOptions(t)
	ok(Restore(target, backUp(t, s.Store)))
	for _, s := range []*testStore{s, openAt(t, target)} {
		equal(t, "stored", stillStored(s, []int64{first, edit}), "[0]")
		v := ok(s.Versions([]int64{first}))[first]
		equal(t, "First", v.First, 0)
		equal(t, "pruned", ok(s.Span(model.AdminID, time.Time{}, time.Time{})).Pruned(), true)
		events := []*model.Event{&v.Event}
		replay := model.Replay{Webhook: hook, Entries: []model.ReplayedEntry{{Events: events, Last: first}}, Read: edit}
		replay.Routes = []model.Route{{Webhook: hook, Events: events}}
		equal(t, "replayed", ok(s.SaveReplay(replay)), model.Replayed{})
	}
}

func TestMakeRoomBesidePollsAndSendingLosesNothing(t *testing.T) {
	const rounds, perRound = 20, 3
	s := open(t)
	other := s
	if onPostgres {
		other = openAt(t, Options{URL: s.options.URL})
	}
	feed, hook, paused := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci"), storetest.AddWebhook(s, "paused")
	done := make(chan struct{})
	var makers sync.WaitGroup
	for _, maker := range []*testStore{s, other} {
		makers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					ok(maker.MakeRoom(t.Context(), model.AdminID, 0))
				}
			}
		})
	}
	var all []int64
	for range rounds {
		n := storetest.Publish(s, feed, storetest.Posts(perRound), hook, paused)
		all = append(all, n...)
		for i, number := range n {
			storetest.Succeed(other, model.DeliveryID{Webhook: hook, Event: number})
			if i > 0 {
				storetest.Succeed(s, model.DeliveryID{Webhook: paused, Event: number})
			}
		}
	}
	close(done)
	makers.Wait()
	ok(s.MakeRoom(t.Context(), model.AdminID, 0))
	equal(t, "stored", len(ok(s.Versions(all))), rounds)
	equal(t, "pending", ok(s.Webhook(paused)).Health.Pending, rounds)
}

func TestABacklogOutlastsTheRetentionAndHoldsUpNoPruning(t *testing.T) {
	s := open(t)
	old := func(count int) []model.Event {
		events := storetest.Posts(count)
		for i := range events {
			events[i].CreatedAt = time.Now().Add(-2 * time.Hour)
		}
		return events
	}
	storetest.AddWebhook(s, "ci")
	ann, annsFeed := addStranger(s)
	must(s.RecordPoll(model.Poll{FeedID: annsFeed, Events: old(backend.Chunk + 1)}))
	admins := storetest.Publish(s, storetest.AddFeed(s, "blog"), old(2))
	ok(s.Prune(t.Context(), time.Hour))

	equal(t, "admin's events", stillStored(s, admins), "[]")
	equal(t, "only ann waits", slices.Equal(ok(s.BacklogUsers()), []int64{ann}), true)
	backlog := ok(s.Backlog(ann, 1000))
	equal(t, "her backlog", len(backlog.Events), backend.Chunk+1)
	oldest := backlog.Events[0]
	equal(t, "since", ok(s.BacklogSince(ann)).UnixMicro(), oldest.CreatedAt.UnixMicro())
	equal(t, "an edit can still be its first match", ok(s.Versions([]int64{oldest.Number}))[oldest.Number].First, oldest.Number)

	must(s.SaveRouting(ann, backlog.Through, model.Routing{}))
	equal(t, "her bytes once it is fanned out", ok(s.Storage(ann)).Bytes, 0)
	equal(t, "users who wait", len(ok(s.BacklogUsers())), 0)
}
