package rules

import (
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestWhatAnEditResets(t *testing.T) {
	gone, paused := model.Standing{Disabled: "410"}, model.Standing{Paused: true}
	held := model.Health{Pending: 2, Lane: model.Lane{HoldUntil: later, Holds: 3}}
	for name, c := range map[string]struct {
		before, asked, want model.Standing
		url                 string
		holdEnds, releases  bool
	}{
		"another setting": {before: gone, asked: gone, want: gone, url: "old"},
		"new URL":         {before: gone, asked: gone, url: "new", holdEnds: true, releases: true},
		"new URL, paused": {before: paused, asked: paused, want: paused, url: "new", holdEnds: true, releases: true},
		"pause":           {asked: paused, want: paused, url: "old"},
		"resume":          {before: paused, url: "old", releases: true},
	} {
		f := EditedFeed(model.Feed{ID: 1, UserID: 2, URL: "old", Standing: c.before}, model.Feed{ID: 8, UserID: 9, URL: c.url, Standing: c.asked})
		same(t, name+", feed", f, model.Feed{ID: 1, UserID: 2, URL: c.url, Standing: c.want})

		old := model.Webhook{ID: 1, UserID: 2, URL: "old", Standing: c.before}
		w := EditedWebhook(old, model.Webhook{ID: 8, UserID: 9, URL: c.url, Standing: c.asked})
		same(t, name+", webhook", w, model.Webhook{ID: 1, UserID: 2, URL: c.url, Standing: c.want})
		same(t, name+", releases", ReleasesQueue(old, w), c.releases)

		wantHealth := held
		if c.holdEnds {
			wantHealth.Lane = model.Lane{}
		}
		same(t, name+", health", HealthAfterEdit(held, old, w, now), wantHealth)
	}
}

func TestCheckUnique(t *testing.T) {
	others := []Identity{{ID: 1, Name: "a", URL: "1"}, {ID: 2, Name: "b", URL: "2"}}
	for name, c := range map[string]struct {
		identity Identity
		want     error
	}{
		"free":       {Identity{Name: "c", URL: "3"}, nil},
		"its own":    {Identity{ID: 1, Name: "a", URL: "1"}, nil},
		"name":       {Identity{ID: 1, Name: "B", URL: "1"}, &model.ConflictError{Field: "name", Name: "b"}},
		"URL first":  {Identity{Name: "a", URL: "2"}, &model.ConflictError{Field: "url", Name: "b"}},
		"is retired": {Identity{Name: "a", URL: "2", Retired: true}, nil},
	} {
		same(t, name, CheckUnique(c.identity, others, func(i Identity) Identity { return i }), c.want)
	}
}
