package wire

// UserInput is the body of POST /v1/users, which gives a [User].
type UserInput struct {
	Name string `json:"name"`
}

// UserPatch is the body of PATCH /v1/users/{user}, which gives a [User].
type UserPatch struct {
	Disabled Optional[bool] `json:"disabled,omitzero"`
}

// A User owns feeds, webhooks and keys. GET /v1/users lists them.
// DELETE /v1/users/{user} gives 204, and needs force=true while deliveries are pending.
type User struct {
	ID        int64  `json:"id"`
	Name      string `json:"name"`
	Disabled  bool   `json:"disabled"`
	Feeds     int    `json:"feeds"`
	Webhooks  int    `json:"webhooks"`
	Keys      int    `json:"keys"`
	CreatedAt Time   `json:"createdAt"`
}

// KeyInput is the optional body of POST /v1/keys, which gives an [AddedKey].
// Admin manages another user's keys by acting as that user.
type KeyInput struct {
	Name string `json:"name,omitempty"`
}

// A Key describes an API key. GET /v1/keys lists the caller's, and
// DELETE /v1/keys/{key} revokes one by its id, name or prefix.
type Key struct {
	ID        int64  `json:"id"`
	Name      string `json:"name"`
	Prefix    string `json:"prefix"` // its first characters
	User      string `json:"user"`
	CreatedAt Time   `json:"createdAt"`
}

// An AddedKey holds the key itself, which is never shown again.
type AddedKey struct {
	Key
	Secret string `json:"key"`
}
