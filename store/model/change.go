package model

// A Change is one thing that applying the configuration file did.
type Change struct {
	Kind   string // "feed" or "webhook"
	Name   string
	Action string // "added", "changed", "restored" or "retired"
}

// A Topic is a kind of change that can be watched.
type Topic int

// The topics, and which ids their watchers take.
const (
	TopicFeeds    Topic = iota // feeds that were added, edited or removed
	TopicWebhooks              // webhooks that were added, edited or removed
	TopicEvents                // no ids: there are new events
	TopicQueues                // webhooks that have new or earlier work
)
