package admin

import (
	"errors"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// DismissGap marks a feed's gap as needing no attention. A later one shows again.
// It changes no setting, so the file's feeds allow it too.
func (a *Admin) DismissGap(c Caller, ref string) (wire.Feed, error) {
	f, err := a.findFeed(c, ref)
	if err == nil && f.HasGap() {
		err = a.dismissGap(f)
	}
	if err != nil {
		return wire.Feed{}, err
	}
	return a.Feed(c, fmt.Sprint(f.ID))
}

// DismissGaps is [Admin.DismissGap] for all of c's feeds, and counts those that had one.
func (a *Admin) DismissGaps(c Caller) (wire.Count, error) {
	var found []model.FeedInfo
	if err := a.eachFeed(c, func(f model.FeedInfo) {
		if f.HasGap() {
			found = append(found, f)
		}
	}); err != nil {
		return wire.Count{}, err
	}
	for _, f := range found {
		if err := a.dismissGap(f); err != nil && !errors.Is(err, model.ErrNotFound) {
			return wire.Count{}, err
		}
	}
	return wire.Count{Count: len(found)}, nil
}

func (a *Admin) dismissGap(f model.FeedInfo) error {
	_, err := a.store.UpdateFeed(f.ID, func(stored *model.Feed) error {
		stored.DismissedGap = f.Status.GapAt
		return nil
	})
	return err
}
