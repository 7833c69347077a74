package wire

// A Scope says what a key may do.
type Scope string

// The scopes. Each includes those after it.
const (
	ScopeFull  Scope = "full"
	ScopeRead  Scope = "read"  // it changes nothing and sends nothing
	ScopeItems Scope = "items" // it reads its user's stored entries, and may stand in a URL
)

// Includes reports whether s allows all that needed does. An unknown scope
// allows nothing, and only ScopeFull allows an unknown need.
func (s Scope) Includes(needed Scope) bool {
	switch s {
	case ScopeFull:
		return true
	case ScopeRead:
		return needed == ScopeRead || needed == ScopeItems
	case ScopeItems:
		return needed == ScopeItems
	}
	return false
}

// KeyInput is the optional body of POST /v1/keys, which gives an [AddedKey].
// Admin manages another user's keys by acting as that user.
type KeyInput struct {
	Name      string    `json:"name,omitempty"`
	Scope     Scope     `json:"scope,omitempty"`     // ScopeFull if empty
	ExpiresIn *Duration `json:"expiresIn,omitempty"` // it ends with the caller's key at the latest
}

// A Key describes an API key. GET /v1/keys lists the caller's, and
// DELETE /v1/keys/{key} revokes one by its id, name or prefix.
type Key struct {
	ID        int64  `json:"id"`
	Name      string `json:"name"`
	Prefix    string `json:"prefix"` // its first characters
	User      string `json:"user"`
	Scope     Scope  `json:"scope"`
	CreatedAt Time   `json:"createdAt"`
	ExpiresAt Time   `json:"expiresAt"` // null for never
}

// An AddedKey holds the key itself, which is never shown again.
type AddedKey struct {
	Key
	Secret string `json:"key"`
}

// A SignInLink opens the console once. It is the reply of POST /v1/sign-in-links.
type SignInLink struct {
	URL       string `json:"url"`
	User      string `json:"user"`
	ExpiresAt Time   `json:"expiresAt"`
}
