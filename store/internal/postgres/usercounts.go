package postgres

import "github.com/feedlatch/feedlatch/store/model"

// recountFeed is where the counts of a user's feeds will be kept. There are none yet.
func (t *txn) recountFeed(_, _ model.FeedInfo) {}
