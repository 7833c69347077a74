package wire

// UserInput is the body of POST /v1/users, which gives a [User].
type UserInput struct {
	Name string `json:"name"`
}

// UserPatch is the body of PATCH /v1/users/{user}, which gives a [User].
type UserPatch struct {
	Disabled Optional[bool]        `json:"disabled,omitzero"`
	Quota    Optional[*QuotaPatch] `json:"quota,omitzero"` // null restores every default

	IfMatch string `json:"-"` // the request's If-Match header
}

// A QuotaPatch sets limits for one user. Null restores the daemon's default.
type QuotaPatch struct {
	MaxFeeds          Optional[*int]      `json:"maxFeeds,omitzero"`
	MaxWebhooks       Optional[*int]      `json:"maxWebhooks,omitzero"`
	MinSchedule       Optional[*Duration] `json:"minSchedule,omitzero"`
	RequestsPerMinute Optional[*int]      `json:"requestsPerMinute,omitzero"`
	MaxStorage        Optional[*Size]     `json:"maxStorage,omitzero"`
}

// UnmarshalJSON implements [json.Unmarshaler], so that a misspelt limit is an error.
func (p *QuotaPatch) UnmarshalJSON(data []byte) error {
	type fields QuotaPatch
	return decodeStrictly(data, (*fields)(p))
}

// An OwnQuota holds the limits that are set for one user. The others are absent.
type OwnQuota struct {
	MaxFeeds          int      `json:"maxFeeds,omitempty"`
	MaxWebhooks       int      `json:"maxWebhooks,omitempty"`
	MinSchedule       Duration `json:"minSchedule,omitempty"`
	RequestsPerMinute int      `json:"requestsPerMinute,omitempty"`
	MaxStorage        Size     `json:"maxStorage,omitempty"`
}

// Usage is what a user has of their [Quota].
type Usage struct {
	Feeds             int   `json:"feeds"`
	Webhooks          int   `json:"webhooks"`
	Requests          int   `json:"requests"` // spent of RequestsPerMinute; they come back evenly over a minute
	PendingDeliveries int64 `json:"pendingDeliveries"`
	Storage           int64 `json:"storage"`     // bytes
	StorageFull       bool  `json:"storageFull"` // it is above the quota and all is owed, so polls wait
}

// A User owns feeds, webhooks and keys. It is the reply of GET /v1/users/{user}.
// DELETE /v1/users/{user} gives 204, and needs force=true while deliveries are pending.
type User struct {
	ID        int64  `json:"id"`
	Name      string `json:"name"`
	Disabled  bool   `json:"disabled"`
	Feeds     int    `json:"feeds"`
	Webhooks  int    `json:"webhooks"`
	Keys      int    `json:"keys"`
	CreatedAt Time   `json:"createdAt"`

	Quota    *Quota   `json:"quota"` // in force; null for admin
	OwnQuota OwnQuota `json:"ownQuota"`
	Usage    Usage    `json:"usage"`
	ETag     string   `json:"etag"` // of OwnQuota
}

// EntityTag returns the value of the ETag header.
func (u User) EntityTag() string { return u.ETag }
