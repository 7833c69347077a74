package postgres

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAnUpgradeFillsTheListsAndCounts(t *testing.T) {
	const user = 2
	url := releasedWithFeeds(t, []model.Feed{{ID: 1, UserID: user, Name: "news", URL: "https://example.org/"}})
	old := valueOrFail(pgx.Connect(t.Context(), url))
	defer old.Close(t.Context())
	insert := func(row string, args ...any) {
		valueOrFail(old.Exec(t.Context(), `INSERT INTO feedlatch.`+row, args...))
	}
	encoded := func(v any) []byte { return valueOrFail(record.Encode(v)) }
	insert(`webhooks VALUES (5, $1, 'ci', false, false, 1, $2, $3)`, user,
		encoded(model.Webhook{ID: 5, UserID: user, Name: "CI", URL: "https://example.org/"}),
		encoded(model.Health{Pending: 1, Succeeded: 1, LastError: "a reply with \x00 in it"}))
	for _, number := range []int64{10, 11} {
		e := model.Event{Number: number, Type: model.ItemCreated, UserID: user, FeedID: 1}
		insert(`events VALUES ($1, $2, 1, 0, true, false, $3)`, number, user, valueOrFail(record.EncodeEvent(e)))
	}
	insert(`ended VALUES (10, 5, 2, 0, $1)`, encoded(model.Delivery{Status: model.Success}))
	insert(`pending VALUES (11, 5, 0, NULL, $1)`, encoded(model.Delivery{Status: model.Pending}))

	for range 2 { // The second start must not count again.
		db := opened(t, Open, url)
		want := model.WebhookCounts{Total: 1, Failing: 1, Erring: 1, Pending: 1, Succeeded: 1}
		if got := valueOrFail(db.CountWebhooks(user)); got != want {
			t.Errorf("the counts are %+v, want %+v", got, want)
		}
		if got := valueOrFail(db.CountFeeds(user)); got.Total != 1 {
			t.Errorf("%d feeds are counted, want 1", got.Total)
		}
		if found := valueOrFail(db.WebhooksByName(model.WebhookQuery{UserID: user, Mark: model.MarkFailing, Name: "ci"})); len(found) != 1 {
			t.Errorf("%d webhooks are found by name, want 1", len(found))
		}
		if log, _, err := db.Deliveries(model.DeliveryQuery{UserID: user}); err != nil || len(log) != 2 {
			t.Errorf("the log has %d deliveries, want 2: %v", len(log), err)
		}
	}
}
