package bolt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// backToFormat2 takes away what format 3 has added for fan-out, and sets some of admin's entries aside.
func backToFormat2(t *txn, firstDeferred, cursor int64) error {
	listed, err := t.keys(within(userEvents))
	for _, k := range listed {
		if !rules.IsItem(ok(t.event(lastPart(k)))) {
			t.delete(userEvents, k)
		}
	}
	for b, name := range bucketNames {
		if addedIn[b] > 2 {
			storetest.Must(t.tx.DeleteBucket([]byte(name)))
		}
	}
	t.setCounter(metaFormat, 2)
	t.setCounter(metaCursor, cursor)
	t.put(meta, deferredKey(model.AdminID), key(firstDeferred))
	return err
}

func TestAnUpgradeGoesOnWhereFanOutStoodForEachUser(t *testing.T) {
	dir, restored := t.TempDir(), t.TempDir()
	s := openAt(t, Options{Dir: dir})
	annsFeed := storetest.FeedNamed("theirs")
	annsFeed.UserID = ok(s.AddUser("ann")).ID
	admins, anns := storetest.AddFeed(s, "blog"), ok(s.AddFeed(annsFeed, 0)).ID
	add := func(feedID int64, kind model.EventType, title string) int64 {
		storetest.Must(s.RecordPoll(model.Poll{FeedID: feedID, Events: []model.Event{{Type: kind, Entry: model.Entry{Title: title}}}}))
		return ok(view(s.DB, (*txn).LastEvent))
	}
	storetest.Publish(s, admins, storetest.Posts(1), storetest.AddWebhook(s, "ci"))
	firstDeferred := add(admins, model.ItemCreated, "set aside")
	add(admins, model.FeedFailing, "an alert that went ahead")
	add(anns, model.ItemCreated, "fanned out")
	cursor := add(admins, model.ItemCreated, "set aside too")
	add(admins, model.FeedRecovered, "a later alert")
	add(anns, model.ItemCreated, "later")
	bytes := ok(s.DB.Account(model.AdminID)).Bytes
	storetest.Must(s.Close())
	storetest.Must(edit(Path(dir), func(t *txn) error { return backToFormat2(t, firstDeferred, cursor) }))

	ok(Restore(restored, Path(dir)))
	for _, dir := range []string{dir, restored} {
		s := openAt(t, Options{Dir: dir})
		var waiting []string
		for _, userID := range ok(s.BacklogUsers()) {
			for _, e := range ok(s.Backlog(userID, 10)).Events {
				waiting = append(waiting, e.Entry.Title)
			}
		}
		equal(t, "backlogs", fmt.Sprintf("%q", waiting), `["set aside" "set aside too" "a later alert" "later"]`)
		equal(t, "bytes", ok(s.DB.Account(model.AdminID)).Bytes, bytes)
		storetest.Must(s.Close())
		storetest.Must(Check(Path(dir)))
	}
}

func TestCheckFindsAWrongAccount(t *testing.T) {
	path := Path(upgraded(t))
	storetest.Must(edit(path, func(t *txn) error {
		t.ChangeAccount(model.AdminID, rules.Account{Bytes: 1})
		return nil
	}))
	if err := Check(path); err == nil || !strings.Contains(err.Error(), "account of user 1") {
		t.Errorf("got %v", err)
	}
}
