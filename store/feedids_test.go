package store

import (
	"fmt"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestFeedIDsAreByNameWithoutThePausedAndRetired(t *testing.T) {
	s := open(t)
	ok(s.ApplyFile([]model.Feed{{ID: 1, Name: "retired", URL: "https://example.org/retired"}}, nil))
	ok(s.ApplyFile(nil, nil))
	add := func(name string, standing model.Standing) int64 {
		f := ok(s.AddFeed(model.Feed{Name: name, URL: "https://example.org/" + name}, 0))
		ok(s.UpdateFeed(f.ID, func(f *model.Feed) error {
			f.Paused, f.Disabled = standing.Paused, standing.Disabled
			return nil
		}))
		return f.ID
	}
	working := add("Working", model.Standing{})
	add("paused", model.Standing{Paused: true})
	failing := add("failing", model.Standing{Disabled: "gone"})
	equal(t, "ids", fmt.Sprint(ok(s.FeedIDs(model.AdminID))), fmt.Sprint([]int64{failing, working}))
	equal(t, "another user's", len(ok(s.FeedIDs(2))), 0)
}
