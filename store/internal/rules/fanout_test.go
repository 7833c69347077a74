package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestFanOut(t *testing.T) {
	const plain, deduping, removed = 1, 2, 3
	const cursor, pruned, knownLink = 10, 99, 77
	var withDedupe model.Webhook
	withDedupe.ID, withDedupe.Dedupe = deduping, time.Hour
	state := FanOutState{
		Webhooks:  map[int64]model.Webhook{plain: {}, deduping: withDedupe},
		Events:    map[int64]bool{11: true, 12: true},
		Announced: map[dedupe.Link]dedupe.Announcement{{Webhook: deduping, Key: knownLink}: {Event: 4, FeedID: 1, Until: later}},
	}
	post := func(number, feed int64, link uint64) *model.Event {
		return &model.Event{Number: number, FeedID: feed, Type: model.ItemCreated, CreatedAt: now, Entry: model.Entry{LinkKey: link}}
	}
	update, late := post(11, 2, knownLink), post(11, 2, knownLink)
	update.Type = model.ItemUpdated
	late.CreatedAt = later

	for name, c := range map[string]struct {
		webhook int64
		events  []*model.Event
		owed    []int64
		noted   int // rows: two for a link that goes out, and one for a copy that does not
	}{
		"a batch":                {plain, []*model.Event{post(11, 1, 5), post(12, 2, 5)}, []int64{11, 12}, 0},
		"fanned out before":      {plain, []*model.Event{post(cursor, 1, 5), post(11, 1, 6)}, []int64{11}, 0},
		"event is gone":          {plain, []*model.Event{post(pruned, 1, 5)}, nil, 0},
		"webhook is gone":        {removed, []*model.Event{post(11, 1, 5)}, nil, 0},
		"link of another feed":   {deduping, []*model.Event{post(11, 2, knownLink)}, nil, 1},
		"link of the same feed":  {deduping, []*model.Event{post(11, 1, knownLink)}, []int64{11}, 2},
		"twice in one fan-out":   {deduping, []*model.Event{post(11, 1, 5), post(12, 2, 5)}, []int64{11}, 3},
		"no link":                {deduping, []*model.Event{post(11, 1, 0), post(12, 2, 0)}, []int64{11, 12}, 0},
		"update of a known link": {deduping, []*model.Event{update}, []int64{11}, 0},
		"after the window":       {deduping, []*model.Event{late}, []int64{11}, 2},
	} {
		var want []model.Delivery
		if c.owed != nil {
			want = append(want, NewDelivery(c.webhook, c.owed, now))
		}
		got, announced, _ := FanOut([]model.Route{{Webhook: c.webhook, Events: c.events}}, state, now)
		same(t, name, got, want)
		same(t, name+", links noted", len(announced), c.noted)
	}
}

func TestWhereAPageOfABacklogEnds(t *testing.T) {
	for name, c := range map[string]struct {
		poll        int64 // of all the events, or zero
		limit, size int
		want        int
	}{
		"at the limit":                  {0, 7, 0, 7},
		"at a hundred of one poll":      {1, 7, 0, 100},
		"at a megabyte":                 {0, 500, 300 << 10, 4},
		"within a poll of large events": {1, 500, 900 << 10, 6},
		"at the end":                    {0, 500, 0, 250},
	} {
		page := BacklogPage{Marks: Marks{Account: Account{Last: 260}}, Limit: c.limit}
		e := model.Event{Number: 1, Poll: c.poll, Entry: model.Entry{ContentHTML: strings.Repeat("x", c.size)}}
		for e.Number <= 250 && page.Add(e) {
			e.Number++
		}
		backlog := page.Finish()
		same(t, name, len(backlog.Events), c.want)
		same(t, name+", more", backlog.More, c.want < 250)
		if backlog.More {
			same(t, name+", through", backlog.Through, int64(c.want))
		} else {
			same(t, name+", through those that were pruned", backlog.Through, int64(260))
		}
	}
}
