package lane

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAClockThatGoesBackShortensTheWait(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Open(store.Options{Dir: t.TempDir()})
	must(err)
	defer st.Close()
	w, err := st.AddWebhook(model.Webhook{Name: "hook", URL: "https://hook.test/", Limit: "1/1h"}, 0)
	must(err)
	feed, err := st.AddFeed(model.Feed{Name: "news", URL: "https://news.test/"}, 0)
	must(err)
	must(st.RecordPoll(model.Poll{FeedID: feed.ID, Events: []model.Event{{Type: model.ItemCreated}}}))
	backlog, err := st.Backlog(model.AdminID, 1)
	must(err)
	e := &backlog.Events[0]
	must(st.SaveRouting(model.AdminID, e.Number, model.Routing{Routes: []model.Route{{Webhook: w.ID, Events: []*model.Event{e}}}}))
	waitsUntil := func() time.Time {
		job, _, err := st.Delivery(model.DeliveryID{Webhook: w.ID, Event: e.Number})
		must(err)
		return job.NextAttemptAt
	}

	now := time.Now().Truncate(time.Second)
	wrong := now.AddDate(1, 0, 0)
	l := newLane(NewEnv(st, nil), w.ID)
	must(l.load())
	l.gathering.recent = recentMessages{{at: wrong}}
	must(l.reviewDueTimes(wrong))
	job, _, err := st.NextDue(w.ID, wrong, nil)
	must(err)
	_, err = l.prepare(request{target: l.target, job: job}, wrong)
	must(err)
	if got := waitsUntil(); !got.Equal(wrong.Add(time.Hour)) {
		t.Fatalf("by the wrong clock it waits until %v", got)
	}
	must(l.reviewDueTimes(now))
	if got := waitsUntil(); !got.Equal(now.Add(time.Hour)) {
		t.Errorf("it waits until %v, want an hour after %v", got, now)
	}
}
