package store

import "github.com/feedlatch/feedlatch/store/model"

// ApplyFile makes these the feeds and webhooks that the configuration file owns,
// in one transaction. Their names must be distinct, and so must the feeds' URLs.
//
// They are matched with the stored ones by URL and then by name, so one that is
// renamed or has a new URL keeps its id, memory, secret and queue. A queue goes to
// a new URL only if the webhook still takes all the posts that it took.
// One of admin's own with the same URL is taken over, a webhook only if it has the
// same name or settings too. Those that are no longer listed are retired for seven days.
//
// The feeds may carry any distinct ids, for the webhooks and their rules to
// refer to. A webhook that exists keeps its secret if Secret is empty.
func (s *Store) ApplyFile(listedFeeds []model.Feed, listedWebhooks []model.Webhook) ([]model.Change, error) {
	defer s.concealed.Expect(listedFeeds, listedWebhooks)()
	return s.db.ApplyFile(listedFeeds, listedWebhooks)
}
