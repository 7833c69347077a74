package store

// ApplyFile makes these the feeds and webhooks that the configuration file owns,
// in one transaction. Their names must be distinct, and so must the feeds' URLs.
//
// They are matched with the stored ones by name and then by URL, so a renamed
// one keeps its id, memory, secret and queue. One of admin's own with the same
// URL is taken over, a webhook only if it has the same name or settings too.
// Those that are no longer listed are retired for seven days.
//
// The feeds may carry any distinct ids, for the webhooks and their rules to
// refer to. A webhook that exists keeps its secret unless SecretGiven is set.
func (s *Store) ApplyFile(listedFeeds []Feed, listedWebhooks []Webhook) ([]Change, error) {
	return s.db.ApplyFile(listedFeeds, listedWebhooks)
}
