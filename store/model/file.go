package model

import "regexp"

// An Edit replaces a feed or webhook. Its Change is reported only if New differs from Old.
type Edit[T any] struct {
	Old, New T // Old is zero for one that is added
	Change   Change
}

// A FilePlan is what applying the configuration file writes, in order. Names and URLs
// may pass from one object to another, so they are unique again only at the end.
type FilePlan struct {
	Feeds    []Edit[Feed]
	Webhooks []Edit[Webhook]
}

// Changes returns the change of each edit.
func (p FilePlan) Changes() (changes []Change) {
	for _, e := range p.Feeds {
		changes = append(changes, e.Change)
	}
	for _, e := range p.Webhooks {
		changes = append(changes, e.Change)
	}
	return changes
}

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
	FormatDetected  bool     // from the URL
	SecretGenerated bool     // the secret is for a new webhook, and replaces no stored one
	HasUnknown      bool     // a setting holds an [Unknown]
	Variables       []string // the environment variables in its settings, whose values are not stored
}

// Unknown returns what stands for a variable or a secret file that is out of reach,
// in a file that is only planned. A URL can hold it without escapes.
func Unknown(variable string) string { return "$(" + variable + ".unknown)" }

// unknown matches an [Unknown], also in a host, which is kept in lower case.
var unknown = regexp.MustCompile(`\$\(\w*\.unknown\)`)

// HasUnknown reports whether a setting holds an [Unknown].
func HasUnknown(setting string) bool { return unknown.MatchString(setting) }

// KnownParts returns the text before, between and after the [Unknown] parts of a setting.
func KnownParts(setting string) []string { return unknown.Split(setting, -1) }
