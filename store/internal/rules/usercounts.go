package rules

import "github.com/feedlatch/feedlatch/store/model"

// UserCounts are kept for each user, in the commit that changes what they count.
type UserCounts struct {
	model.WebhookCounts

	Feeds        int64 `json:"feeds,omitempty"` // those that are not retired
	RetiredFeeds int64 `json:"retiredFeeds,omitempty"`
	FailingFeeds int64 `json:"failingFeeds,omitempty"`
	PausedFeeds  int64 `json:"pausedFeeds,omitempty"`
	Gaps         int64 `json:"gaps,omitempty"`
}

// Fields returns the counts in the order of PostgreSQL's columns.
func (c *UserCounts) Fields() [15]*int64 {
	return [...]*int64{
		&c.Total, &c.Retired, &c.Paused, &c.Failing, &c.Erring, &c.Pending, &c.Waiting, &c.Succeeded, &c.Failed, &c.Dismissed,
		&c.Feeds, &c.RetiredFeeds, &c.FailingFeeds, &c.PausedFeeds, &c.Gaps,
	}
}

// Plus returns c with other added a number of times.
func (c UserCounts) Plus(other UserCounts, times int64) UserCounts {
	added := other.Fields()
	for i, field := range c.Fields() {
		*field += times * *added[i]
	}
	return c
}

// OfFeeds returns the counts of feeds.
func (c UserCounts) OfFeeds() model.FeedCounts {
	return model.FeedCounts{Total: int(c.Feeds), Failing: int(c.FailingFeeds), Paused: int(c.PausedFeeds), Gaps: int(c.Gaps)}
}

// CountChanges are what a transaction adds to the counts, by user. None is zero.
type CountChanges map[int64]UserCounts

// Add adds counts to a user's a number of times.
func (c *CountChanges) Add(userID int64, counts UserCounts, times int64) {
	if *c == nil {
		*c = CountChanges{}
	}
	if sum := (*c)[userID].Plus(counts, times); sum != (UserCounts{}) {
		(*c)[userID] = sum
	} else {
		delete(*c, userID)
	}
}

// CountsOfFeed returns what a feed adds to its owner's counts.
func CountsOfFeed(state FeedState, hasGap bool) UserCounts {
	return UserCounts{
		Feeds: one(state != FeedRetired), RetiredFeeds: one(state == FeedRetired),
		FailingFeeds: one(state == FeedFailing), PausedFeeds: one(state == FeedPaused), Gaps: one(hasGap),
	}
}

func one(applies bool) int64 {
	if applies {
		return 1
	}
	return 0
}
