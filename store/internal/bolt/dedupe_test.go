package bolt

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestLinksAreKeptForAYearAtMostAndNoLongerThanTheirWebhook(t *testing.T) {
	const century = 36500 * 24 * time.Hour
	s := open(t)
	w := storetest.WebhookNamed("chat")
	w.Dedupe = century
	hook := ok(s.AddWebhook(w, 0)).ID
	withinAYear := func(key uint64) bool {
		a := ok(view(s.DB, func(t *txn) (rules.Announcement, error) {
			return load[rules.Announcement](t, announced, linkKey(rules.Link{Webhook: hook, Key: key}))
		}))
		return a.Event != 0 && time.Until(a.Until) <= rules.LongestDedupe
	}
	storetest.Publish(s, storetest.AddFeed(s, "blog"), []model.Event{{Type: model.ItemCreated, Entry: model.Entry{LinkKey: 1}}}, hook)
	equal(t, "a new link ends within a year", withinAYear(1), true)

	// Rows as the release left them: for a century, and of a webhook that is gone.
	storetest.Must(s.commit(func(t *txn) error {
		for _, id := range []int64{hook, 99} {
			t.SaveAnnouncement(rules.Link{Webhook: id, Key: 2}, rules.Announcement{Event: 1, Until: t.now.Add(century)})
		}
		return nil
	}))
	storetest.OK(s.Prune(t.Context(), time.Hour))
	equal(t, "an old link ends within a year", withinAYear(2), true)

	storetest.Must(s.RemoveWebhook(hook, nil))
	equal(t, "rows", size(s, announced), 0)
}
