package route

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func routerOf(webhooks ...model.Webhook) *Router {
	infos := make([]model.WebhookInfo, len(webhooks))
	for i, w := range webhooks {
		infos[i].Webhook = w
	}
	return New(infos)
}

// expectWithheld checks that fan-out and Withheld agree, and on what.
func withheld(w model.Webhook, e model.Event) string {
	reason, _ := WhyWithheld(context.Background(), w, nil, e, model.Version{}) // That context never ends.
	return reason
}

func expectWithheld(t *testing.T, w model.Webhook, e model.Event, want string) {
	t.Helper()
	reason, routes := withheld(w, e), routesOf(routerOf(w), e)
	if want == "" && (reason != "" || len(routes) != 1) || want != "" && (!strings.Contains(reason, want) || len(routes) != 0) {
		t.Errorf("got %d routes and %q, want %q", len(routes), reason, want)
	}
}

func TestSubscriptions(t *testing.T) {
	type (
		W = model.Webhook
		E = model.Event
	)
	alerts := []model.EventType{model.FeedFailing, model.WebhookFailing}
	failing := func(id int64) func(*E) {
		return func(e *E) {
			*e = E{Number: 918, UserID: 1, Type: model.WebhookFailing, Alert: model.Alert{WebhookID: id}}
		}
	}
	for name, c := range map[string]struct {
		w    W
		edit func(*E)
		want string
	}{
		"all feeds":           {W{AllFeeds: true}, nil, ""},
		"listed":              {W{FeedIDs: []int64{4, 5}}, nil, ""},
		"tagged":              {W{Tags: []string{"SEA"}}, nil, ""},
		"listed and tagged":   {W{FeedIDs: []int64{5, 5}, Tags: []string{"sea", "local"}}, nil, ""},
		"other feeds":         {W{FeedIDs: []int64{4}, Tags: []string{"go"}}, nil, `does not follow feed "harbour"`},
		"no feeds":            {W{}, nil, "does not follow"},
		"another user":        {W{AllFeeds: true}, func(e *E) { e.UserID = 2 }, "another user"},
		"created before":      {W{AllFeeds: true, After: 917}, nil, ""},
		"created after":       {W{AllFeeds: true, After: 918}, nil, "created after"},
		"inactive":            {W{AllFeeds: true, Standing: model.Standing{Paused: true, Disabled: "410", Suspended: true, RetiredAt: formattest.Time}}, nil, ""},
		"test":                {W{AllFeeds: true}, func(e *E) { e.Test = true }, "a test"},
		"update, unasked":     {W{AllFeeds: true}, func(e *E) { e.Type = model.ItemUpdated }, "(item.updated)"},
		"only alerts":         {W{AllFeeds: true, Events: alerts}, nil, "(item.created)"},
		"feed alert":          {W{FeedIDs: []int64{5}, Events: alerts, Include: []model.Rule{{Match: "nothing"}}}, func(e *E) { e.Type = model.FeedFailing }, ""},
		"other feed's alert":  {W{FeedIDs: []int64{4}, Events: alerts}, func(e *E) { e.Type = model.FeedFailing }, "does not follow"},
		"webhook alert":       {W{FeedIDs: []int64{4}, Events: alerts, Include: []model.Rule{{Match: "nothing"}}}, failing(4), ""},
		"own alert":           {W{AllFeeds: true, Events: alerts}, failing(3), "about this webhook"},
		"alert, unasked":      {W{AllFeeds: true}, failing(4), "(webhook.failing)"},
		"update, filtered":    {W{AllFeeds: true, Events: []model.EventType{model.ItemUpdated}, Exclude: []model.Rule{{Match: "tide"}}}, func(e *E) { e.Type = model.ItemUpdated }, "exclude rule"},
		"a rule that is void": {W{AllFeeds: true, Include: []model.Rule{{Match: "/(/"}}}, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := formattest.Event()
			e.Feed.Tags = []string{"Sea", "local"}
			if c.edit != nil {
				c.edit(&e)
			}
			c.w.ID, c.w.UserID = 3, 1
			expectWithheld(t, c.w, e, c.want)
		})
	}
}

func TestWithheldJudgesAnEntryWithoutAnEvent(t *testing.T) {
	e := formattest.Event()
	e.Number, e.UserID = 0, 0
	if reason := withheld(model.Webhook{UserID: 2, AllFeeds: true, After: 5000}, e); reason != "" {
		t.Error(reason)
	}
}

func TestBatches(t *testing.T) {
	var events []model.Event
	poll := func(kinds ...model.EventType) {
		first := int64(len(events) + 1)
		for _, kind := range kinds {
			number := int64(len(events) + 1)
			events = append(events, model.Event{Number: number, Type: kind, UserID: 1, FeedID: 5, Poll: first, Entry: model.Entry{Title: fmt.Sprint(number)}})
		}
	}
	poll(slices.Repeat([]model.EventType{model.ItemCreated}, 230)...)
	poll(model.FeedRecovered, model.ItemCreated, model.ItemUpdated, model.ItemCreated)

	batching, single := formattest.Webhook("slashfeed"), formattest.Webhook("item")
	batching.Events = []model.EventType{model.ItemCreated, model.ItemUpdated, model.FeedRecovered}
	batching.Exclude = []model.Rule{{Match: "1"}}
	single.ID = 4
	got := map[int64][]string{}
	for _, r := range routesOf(routerOf(batching, single), events...) {
		got[r.Webhook] = append(got[r.Webhook], fmt.Sprintf("%d-%d:%d", r.Events[0].Number, r.Events[len(r.Events)-1].Number, len(r.Events)))
	}
	if diff := cmp.Diff([]string{"2-101:100", "102-201:100", "202-230:29", "231-231:1", "232-234:2", "233-233:1"}, got[3]); diff != "" {
		t.Error(diff)
	}
	if len(got[4]) != 232 {
		t.Errorf("format item has %d deliveries", len(got[4]))
	}
}

func BenchmarkRoute(b *testing.B) {
	events := []model.Event{formattest.Event()}
	events[0].Entry.ContentHTML = strings.Repeat("<p>Now online, with high and low water.</p>", 25)
	for name, edit := range map[string]func(*model.Webhook){
		"1000 follow the feed": func(*model.Webhook) {},
		"1000 with filters": func(w *model.Webhook) {
			w.Include, w.Exclude = []model.Rule{{Match: "water"}}, []model.Rule{{Match: "sponsored"}, {Match: "/^ad:/", Field: "title"}}
		},
		"1 of 1000 follows it": func(w *model.Webhook) { w.AllFeeds, w.FeedIDs = false, []int64{w.ID} },
	} {
		b.Run(name, func(b *testing.B) {
			webhooks := make([]model.Webhook, 1000)
			for i := range webhooks {
				webhooks[i] = model.Webhook{ID: int64(i + 1), UserID: 1, AllFeeds: true}
				edit(&webhooks[i])
			}
			r := routerOf(webhooks...)
			for b.Loop() {
				routesOf(r, events...)
			}
		})
	}
}

func routesOf(r *Router, events ...model.Event) (routes []model.Route) {
	for len(events) > 0 {
		routing, count, _ := r.Route(events, nil, context.Background().Err) // That context never ends.
		routes = append(routes, routing.Routes...)
		events = events[count:]
	}
	return routes
}
