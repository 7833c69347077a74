package model

// A Change is one thing that applying the configuration file did.
type Change struct {
	Kind   string // "feed" or "webhook"
	Name   string
	Action string // "added", "changed", "restored" or "retired"
}

// A Listing is how the configuration file gave a feed or webhook. Only applying
// the file reads it, and it is not stored.
type Listing struct {
	Listed          bool     // the file that is being applied lists it; the store sets this
	NameGenerated   bool     // from the URL, so an equal name does not make it the same object
	SecretGenerated bool     // the secret is for a new webhook, and replaces no stored one
	Variables       []string // the environment variables in its settings, whose values are not stored
}
