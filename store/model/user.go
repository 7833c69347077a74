package model

import "time"

// AdminID is the user that always exists.
const AdminID int64 = 1

// A User owns feeds, webhooks and keys.
type User struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Disabled  bool      `json:"disabled,omitempty"`
	CreatedAt time.Time `json:"created"`
	Quota     Quota     `json:"quota,omitzero"`

	// TimesDisabled tells a sign-in from before the user was last disabled from a later one.
	TimesDisabled int `json:"timesDisabled,omitempty"`
}

// A Quota holds the limits that are set for one user. A zero stands for the
// daemon's default. The store only keeps them.
type Quota struct {
	MaxFeeds          int           `json:"maxFeeds,omitempty"`
	MaxWebhooks       int           `json:"maxWebhooks,omitempty"`
	MinSchedule       time.Duration `json:"minSchedule,omitempty"`
	RequestsPerMinute int           `json:"requestsPerMinute,omitempty"`
	MaxStorage        int64         `json:"maxStorage,omitempty"` // bytes
}

// A Key is what is kept of an API key.
type Key struct {
	ID        int64     `json:"id"`
	UserID    int64     `json:"user"`
	Name      string    `json:"name,omitempty"`
	Prefix    string    `json:"prefix"` // enough of the key to recognise it by
	Hash      []byte    `json:"hash"`
	CreatedAt time.Time `json:"created"`
	Scope     string    `json:"scope,omitempty"`  // empty for a key that may do everything
	ExpiresAt time.Time `json:"expires,omitzero"` // zero for never
}

// Storage says what a user has stored, and what making room has done with it.
type Storage struct {
	Bytes          int64 // their events as they are compressed, and 200 for each event, delivery and attempt
	DeletedThrough int64 // making room has deleted an event as late as this, or zero
	AllOwed        bool  // making room has tried every event that is fanned out
}
