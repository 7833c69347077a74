package postgres

import (
	"fmt"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAnUpgradeGoesOnWhereFanOutStoodForEachUser(t *testing.T) {
	const admin, ann = model.AdminID, 2
	url := releasedWithFeeds(t, nil)
	bytes := int64(3 * rules.RowBytes) // of a batch of two and its attempt
	for i, e := range []model.Event{
		{UserID: admin, Type: model.ItemCreated},
		{UserID: admin, Type: model.ItemCreated},
		{UserID: admin, Type: model.ItemCreated}, // 3 is the first that is set aside.
		{UserID: admin, Type: model.FeedFailing},
		{UserID: ann, Type: model.ItemCreated},
		{UserID: admin, Type: model.ItemCreated}, // 6 is the cursor.
		{UserID: admin, Type: model.FeedRecovered},
		{UserID: ann, Type: model.ItemCreated},
	} {
		e.Number = int64(i + 1)
		data := valueOrFail(record.EncodeEvent(e))
		execute(t, url, fmt.Sprintf(`INSERT INTO feedlatch.events VALUES (%d, %d, 1, 0, %t, false, '\x%x')`, e.Number, e.UserID, rules.IsItem(e), data))
		if e.UserID == admin {
			bytes += rules.StoredEventSize(len(data))
		}
	}
	execute(t, url, `SET search_path = feedlatch;
		INSERT INTO deferred VALUES (1, 3); UPDATE counters SET value = 6 WHERE name = 'cursor';
		INSERT INTO pending VALUES (1, 1, 0, 0, ''); INSERT INTO batched VALUES (2, 1, 1); INSERT INTO attempts VALUES (1, 1, 1, '')`)

	db := opened(t, Open, url)
	var waiting []int64
	for _, userID := range valueOrFail(db.BacklogUsers()) {
		for _, e := range valueOrFail(db.Backlog(userID, 10)).Events {
			waiting = append(waiting, e.Number)
		}
	}
	if got := fmt.Sprint(waiting); got != "[3 6 7 8]" {
		t.Errorf("the backlogs hold %s", got)
	}
	if got := valueOrFail(db.Account(admin)).Bytes; got != bytes {
		t.Errorf("admin has %d bytes, want %d", got, bytes)
	}
}
