package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func namesMarked(s *testStore, q model.WebhookQuery) string {
	q.UserID = model.AdminID
	var names []string
	for _, w := range ok(s.WebhooksByName(q)) {
		names = append(names, w.Name)
	}
	return strings.Join(names, " ")
}

func editWebhook(s *testStore, id int64, edit func(*model.Webhook)) {
	ok(s.UpdateWebhook(id, func(w *model.Webhook) error {
		edit(w)
		return nil
	}))
}

func TestListsAndCountsFollowWebhooks(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "news")
	c, a, b := storetest.AddWebhook(s, "c"), storetest.AddWebhook(s, "A"), storetest.AddWebhook(s, "a-b")
	other := ok(s.AddWebhook(model.Webhook{UserID: ok(s.AddUser("ann")).ID, Name: "a", URL: "https://example.org/", Tags: []string{"hers"}}, 0))
	marked := func(mark model.Mark) string { return namesMarked(s, model.WebhookQuery{Mark: mark}) }
	equal(t, "all", marked(model.MarkAll), "A a-b c")
	equal(t, "a page", namesMarked(s, model.WebhookQuery{From: ok(s.Webhook(b)).Place(), Limit: 1}), "a-b")
	equal(t, "by name", namesMarked(s, model.WebhookQuery{Name: "a"}), "A")
	equal(t, "by id", len(ok(s.WebhooksByID([]int64{a, c, 99}))), 2)

	event := storetest.Publish(s, feed, storetest.Posts(1), a, b, c)[0]
	storetest.Succeed(s, model.DeliveryID{Webhook: a, Event: event})
	storetest.Refuse(s, model.DeliveryID{Webhook: b, Event: event}, time.Hour)
	editWebhook(s, c, func(w *model.Webhook) { w.Paused, w.Tags = true, []string{"Straße", "go"} })
	editWebhook(s, b, func(w *model.Webhook) { w.Name, w.Include = "z", []model.Rule{{Match: "x", Tag: "STRASSE"}} })
	s = reopen(t, s)
	equal(t, "queued", marked(model.MarkQueued), "c z")
	equal(t, "failing", marked(model.MarkFailing), "z")
	equal(t, "held", marked(model.MarkHeld), "c")
	equal(t, "of a tag", marked(model.TagMark("strasse")), "c z")
	equal(t, "tags", fmt.Sprint(ok(s.TagMarks(model.AdminID))), "[tag:go tag:strasse]")
	want := model.WebhookCounts{Total: 3, Paused: 1, Failing: 1, Erring: 1, Pending: 2, Succeeded: 1}
	equal(t, "counts", ok(s.CountWebhooks(model.AdminID)), want)
	want.Total++
	equal(t, "everyone's counts", ok(s.CountWebhooks(0)), want)

	storetest.Succeed(s, model.DeliveryID{Webhook: b, Event: event})
	must(s.RemoveWebhook(c, nil))
	must(s.RemoveUser(other.UserID))
	equal(t, "in trouble", marked(model.MarkQueued)+marked(model.MarkFailing)+marked(model.MarkHeld), "")
	equal(t, "counts that are left", ok(s.CountWebhooks(0)), model.WebhookCounts{Total: 2, Succeeded: 2})
}

func TestARetiredWebhookCountsTowardsTheQuotaButFreesItsName(t *testing.T) {
	s := open(t)
	ok(s.ApplyFile(nil, []model.Webhook{storetest.WebhookNamed("old")}))
	ok(s.ApplyFile(nil, nil))
	ok(s.AddWebhook(model.Webhook{Name: "OLD", URL: "https://example.org/another"}, 2))
	equal(t, "by name", namesMarked(s, model.WebhookQuery{Name: "old"}), "old OLD")
	_, err := s.AddWebhook(storetest.WebhookNamed("third"), 2)
	equal(t, "over the quota", errors.Is(err, model.ErrQuota), true)
}

func TestAURLThatIsStoredWithoutItsTokenIsStillTaken(t *testing.T) {
	const token = "k3y-of-the-hook-0123456789"
	t.Setenv("HOOK_TOKEN", token)
	s := open(t)
	listed := model.Webhook{Name: "chat", URL: "https://example.org/" + token, Listing: using("HOOK_TOKEN")}
	ok(s.ApplyFile(nil, []model.Webhook{listed}))
	equal(t, "stored without it", namesMarked(s, model.WebhookQuery{Mark: model.MarkHiddenURL}), "chat")
	_, err := reopen(t, s).AddWebhook(model.Webhook{Name: "again", URL: listed.URL}, 0)
	if conflict, found := errors.AsType[*model.ConflictError](err); !found || conflict.Field != "url" {
		t.Errorf("adding the same URL gave %v", err)
	}
}

// rowsRead returns how many rows and index entries PostgreSQL has read for the
// store, which it closes. A session reports them at the latest when it ends.
func rowsRead(t *testing.T, s *testStore) int64 {
	must(s.Close())
	conn := connect(t, s.options.URL)
	defer conn.Close(t.Context())
	const others = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`
	for queryNumber(conn, others) > 0 {
		time.Sleep(time.Millisecond)
	}
	return queryNumber(conn, `SELECT ((SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes))::bigint`)
}

// Another user's deliveries are newer, so a query that walks the wrong index must pass them all.
func TestPostgresReadsFewRowsForAPage(t *testing.T) {
	onlyOnPostgres(t)
	const many = 2000
	s := open(t)
	ann := ok(s.AddUser("ann")).ID
	hers := ok(s.AddWebhook(model.Webhook{UserID: ann, Name: "hers", URL: "https://example.org/"}, 0)).ID
	storetest.Publish(s, ok(s.AddFeed(model.Feed{UserID: ann, Name: "hers", URL: "https://example.org/"}, 0)).ID, storetest.Posts(1), hers)
	webhooks := make([]model.Webhook, many)
	for i := range webhooks {
		webhooks[i] = storetest.WebhookNamed(fmt.Sprint("hook-", i))
		webhooks[i].Tags = []string{"news"}
	}
	ok(s.ApplyFile(nil, webhooks))
	var ids []int64
	for _, w := range ok(s.Webhooks(model.AdminID)) {
		ids = append(ids, w.ID)
	}
	feed := storetest.AddFeed(s, "news")
	storetest.Publish(s, feed, storetest.Posts(1), ids...)

	for _, analyzed := range []bool{false, true} {
		if analyzed {
			conn := connect(t, s.options.URL)
			ok(conn.Exec(t.Context(), `ANALYZE`))
			must(conn.Close(t.Context()))
		}
		before := rowsRead(t, s)
		s = openAt(t, s.options)
		for _, q := range []model.DeliveryQuery{
			{UserID: ann}, {UserID: model.AdminID}, {UserID: model.AdminID, FeedID: feed},
			{UserID: model.AdminID, WebhookID: ids[0]}, {UserID: model.AdminID, Status: model.Failed},
		} {
			q.Limit = 5
			_, _, err := s.Deliveries(q)
			must(err)
		}
		namesMarked(s, model.WebhookQuery{Mark: model.MarkQueued, Limit: 5})
		namesMarked(s, model.WebhookQuery{Name: "hook-1999"})
		ok(s.TagMarks(model.AdminID))
		ok(s.CountWebhooks(model.AdminID))
		storetest.AddWebhook(s, fmt.Sprint("added-", analyzed))
		if read := rowsRead(t, s) - before; read == 0 || read > many/4 {
			t.Errorf("with statistics %v, %d rows were read among %d webhooks", analyzed, read, many)
		}
	}
}

func TestTheLogHoldsNoContent(t *testing.T) {
	s := open(t)
	posts := storetest.Posts(1)
	posts[0].Entry.ContentHTML = "<p>A long post"
	storetest.Publish(s, storetest.AddFeed(s, "news"), posts, storetest.AddWebhook(s, "a"), storetest.AddWebhook(s, "b"))
	page, _, err := s.Deliveries(model.DeliveryQuery{UserID: model.AdminID})
	must(err)
	equal(t, "deliveries", len(page), 2)
	for _, job := range page {
		equal(t, "title and content", job.Events[0].Entry.Title+job.Events[0].Entry.ContentHTML, "post 0")
	}
}

func TestCountsFollowFeeds(t *testing.T) {
	s := open(t)
	ok(s.ApplyFile(storetest.Listed("a=a", "b=b", "c=c", "d=d"), nil))
	must(s.RecordPoll(model.Poll{FeedID: storetest.IDOf(s, "a"), Status: model.FeedStatus{Error: "HTTP 404", GapAt: time.Now()}}))
	must(s.RecordPoll(model.Poll{FeedID: storetest.IDOf(s, "d"), Status: model.FeedStatus{Error: "HTTP 410"}, Disable: "gone"}))
	ok(s.UpdateFeed(storetest.IDOf(s, "b"), func(f *model.Feed) error {
		f.Paused = true
		return nil
	}))
	equal(t, "counts", ok(s.CountFeeds(model.AdminID)), model.FeedCounts{Total: 4, Failing: 2, Paused: 1, Gaps: 1})

	must(s.RemoveFeed(storetest.IDOf(s, "d"), nil))
	ok(s.ApplyFile(storetest.Listed("renamed=b", "c=c"), nil))
	ok(s.AddFeed(model.Feed{UserID: ok(s.AddUser("ann")).ID, Name: "hers", URL: "https://example.org/"}, 0))
	equal(t, "with one retired", ok(s.CountFeeds(model.AdminID)), model.FeedCounts{Total: 2, Paused: 1})
	equal(t, "everyone's", ok(s.CountFeeds(0)), model.FeedCounts{Total: 3, Paused: 1})
}
