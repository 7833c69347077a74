package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// stateWith returns the state of a store that has these feeds, and numbers new ones from 10.
func stateWith(feeds ...model.Feed) FileState {
	lastID := int64(9)
	newID := func(string) (int64, error) {
		lastID++
		return lastID, nil
	}
	return FileState{Feeds: feeds, LastEvent: 500, NewID: newID}
}

func TestPlanFileMatchesFeeds(t *testing.T) {
	feed := func(id int64, name string, standing model.Standing) model.Feed {
		return model.Feed{ID: id, Name: name, URL: "https://example.org/" + name, Standing: standing}
	}
	stored := []model.Feed{
		feed(1, "a", model.Standing{FromFile: true}),
		feed(2, "b", model.Standing{FromFile: true}),
		feed(3, "old", model.Standing{FromFile: true, RetiredAt: earlier}),
		feed(4, "api", model.Standing{}),
	}
	for file, want := range map[string]string{
		"":                  "1 retired, 2 retired",
		"a=a b=b new=new":   "1 changed, 2 changed, 10 added",
		"A=moved renamed=b": "1 changed, 2 changed",
		"a=b b=a":           "2 changed, 1 changed",
		"old=old":           "1 retired, 2 retired, 3 restored",
		"old=a":             "2 retired, 1 changed",
		"a=a b=b mine=api":  "1 changed, 2 changed, 4 changed",
		"api=new":           `feed "api" of the file: that name is already used by "api"`,
		"a=api":             `feed "a" of the file: that url is already used by "api"`,
	} {
		plan, err := PlanFile(storetest.Listed(strings.Fields(file)...), nil, stateWith(stored...), now)
		var edits []string
		for _, edit := range plan.Feeds {
			edits = append(edits, fmt.Sprint(edit.New.ID, " ", edit.Change.Action))
		}
		got := strings.Join(edits, ", ")
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ",")
		}
		same(t, file, got, want)
	}
}

func TestPlanFileKeepsWhatTheFileDoesNotOwn(t *testing.T) {
	standing := model.Standing{CreatedAt: earlier, FromFile: true, Paused: true}
	state := stateWith()
	state.Webhooks = []model.Webhook{
		{ID: 1, Name: "kept", Secret: "stored", OldSecret: "older", After: 7, Standing: standing},
		{ID: 2, Name: "given", Secret: "stored", OldSecret: "older", After: 8, Standing: standing},
	}
	generated := model.Listing{SecretGenerated: true}
	listed := []model.Webhook{
		{Name: "kept", URL: "1", Secret: "generated", Listing: generated},
		{Name: "given", URL: "2", Secret: "given"},
		{Name: "new", URL: "3", Secret: "generated", Listing: generated, FeedIDs: []int64{100}, Exclude: []model.Rule{{FeedID: 100}, {All: []model.Rule{{FeedID: 100}}}}},
	}
	plan, err := PlanFile(storetest.Listed("a=1"), listed, state, now)
	if err != nil {
		t.Fatal(err)
	}
	var got []model.Webhook
	for _, edit := range plan.Webhooks {
		edit.New.Listing = model.Listing{}
		got = append(got, edit.New)
	}
	same(t, "webhooks", got, []model.Webhook{
		{ID: 1, UserID: model.AdminID, Name: "kept", URL: "1", Secret: "stored", OldSecret: "older", After: 7, Standing: standing},
		{ID: 2, UserID: model.AdminID, Name: "given", URL: "2", Secret: "given", SecretGiven: true, After: 8, Standing: standing},
		{
			ID: 11, UserID: model.AdminID, Name: "new", URL: "3", Secret: "generated", After: 500,
			FeedIDs: []int64{10}, Exclude: []model.Rule{{FeedID: 10}, {All: []model.Rule{{FeedID: 10}}}}, Standing: model.Standing{CreatedAt: now, FromFile: true},
		},
	})
	same(t, "the caller's ids", []int64{listed[2].FeedIDs[0], listed[2].Exclude[0].FeedID, listed[2].Exclude[1].All[0].FeedID}, []int64{100, 100, 100})
}
