package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const failedLoginsPerMinute = 10

// A Caller is the user for whom an operation is done, and what was shown to have it done.
type Caller struct {
	UserID int64
	Name   string
	Quota  model.Quota // the limits that are set for this user
	Local  bool        // it has access to the data directory
	Credential

	timesDisabled int   // of the user, as it was when they were looked up
	turn          *turn // nil outside a request
}

// A Credential is what a caller has shown. It stays the same while admin acts as another user.
type Credential struct {
	Holder    string // the name of the user whose it is
	KeyID     int64  // zero if it goes back to the data directory, and not to a key
	KeyPrefix string
	Scope     wire.Scope
	ExpiresAt time.Time // zero for never
	Portal    bool      // it is a sign-in that Holder has given to another user
}

// Local returns the caller at the unix socket, or in the CLI's own process.
func Local() Caller {
	return Caller{UserID: model.AdminID, Name: "admin", Local: true, Credential: Credential{Holder: "admin", Scope: wire.ScopeFull}}
}

// as returns c with another user, and the same credential.
func (c Caller) as(u model.User) Caller {
	c.UserID, c.Name, c.Quota, c.timesDisabled = u.ID, u.Name, u.Quota, u.TimesDisabled
	return c
}

// MayChange reports whether c may do more than read.
func (c Caller) MayChange() bool { return c.Scope.Includes(wire.ScopeFull) }

// RequireScope returns an error unless c's scope includes needed. The API and
// the console ask it before each route, so the operations do not.
func (c Caller) RequireScope(needed wire.Scope) error {
	switch {
	case c.Scope.Includes(needed):
		return nil
	case c.Scope == wire.ScopeItems:
		return fail(wire.CodeForbidden, "a key with the scope items only reads /v1/items, /v1/items.atom and /v1/items.json; use another key")
	}
	return fail(wire.CodeForbidden, "a key with the scope %s changes nothing and sends nothing; use one with the scope full", c.Scope)
}

// noLaterThanKey returns t, in which zero is never, or the expiry of c's key if that is sooner.
func (c Caller) noLaterThanKey(t time.Time) time.Time {
	if t.IsZero() || !c.ExpiresAt.IsZero() && c.ExpiresAt.Before(t) {
		return c.ExpiresAt
	}
	return t
}

// IsAdmin reports whether c is admin, and is not acting as another user.
func (c Caller) IsAdmin() bool { return c.UserID == model.AdminID }

// RequireAdmin returns an error for any caller but admin.
func (c Caller) RequireAdmin() error {
	if !c.IsAdmin() {
		return fail(wire.CodeForbidden, "only admin may do this")
	}
	return nil
}

// Authenticate returns the owner of key. Failures are limited for each
// remoteAddr, as [net/http.Request] gives it. A valid key works regardless, so
// that one client cannot lock out all who are behind the same proxy.
func (a *Admin) Authenticate(key, remoteAddr string) (Caller, error) {
	key = strings.TrimSpace(key)
	if key == "" {
		return Caller{}, failField(wire.CodeUnauthorized, "key",
			"an API key is needed, as `Authorization: Bearer KEY`; `feedlatch keys create` makes one")
	}
	hash := hashKey(key)
	stored, err := a.store.KeyByHash(hash)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return Caller{}, err
	}
	if subtle.ConstantTimeCompare(stored.Hash, hash) == 1 {
		return a.keyOwner(stored)
	}
	if wait := a.logins.take(network(remoteAddr), failedLoginsPerMinute, 1); wait > 0 {
		return Caller{}, rateLimited(wait, "too many wrong keys came from this address")
	}
	return Caller{}, errBadKey()
}

// keyCaller is [Admin.Authenticate] for the key with which a session was opened.
func (a *Admin) keyCaller(keyID int64) (Caller, error) {
	key, err := a.store.Key(keyID)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return Caller{}, errBadKey()
	case err != nil:
		return Caller{}, err
	}
	return a.keyOwner(key)
}

func (a *Admin) keyOwner(key model.Key) (Caller, error) {
	if hasExpired(key) {
		return Caller{}, failField(wire.CodeUnauthorized, "key",
			"the API key expired at %s; `feedlatch keys create` makes a new one", stamp(key.ExpiresAt))
	}
	user, err := a.enabledUser(key.UserID)
	if err != nil {
		return Caller{}, err
	}
	shown := Credential{Holder: user.Name, KeyID: key.ID, KeyPrefix: key.Prefix, Scope: scopeOf(key), ExpiresAt: key.ExpiresAt}
	return Caller{Credential: shown}.as(user), nil
}

// enabledUser returns a user who may come in.
func (a *Admin) enabledUser(id int64) (model.User, error) {
	user, err := a.store.User(id)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return user, errBadKey()
	case err == nil && user.Disabled:
		return user, failField(wire.CodeUnauthorized, "key", "this user is disabled; ask the operator")
	}
	return user, err
}

// ActAs returns c acting as another user, under that user's limits. Only admin
// may. An empty user gives c itself.
func (a *Admin) ActAs(c Caller, user string) (Caller, error) {
	user = strings.TrimSpace(user)
	if user == "" || strings.EqualFold(user, c.Name) {
		return c, nil
	}
	if !c.IsAdmin() {
		return Caller{}, fail(wire.CodeForbidden, "only admin may act as another user")
	}
	if c.Scope == wire.ScopeItems { // Such a key is left with feed readers, and must not open everyone's entries.
		return Caller{}, fail(wire.CodeForbidden, "a key with the scope items cannot act as another user; make one of theirs")
	}
	u, err := a.findUser(user)
	if err != nil {
		return Caller{}, err
	}
	return c.as(u), nil
}

func errBadKey() error {
	return failField(wire.CodeUnauthorized, "key", "the API key is wrong, or was revoked; `feedlatch keys create` makes a new one")
}

// hashKey needs no salt or stretching, since a key is 256 random bits.
func hashKey(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}

// network returns a client's IPv4 address, or the /64 that an IPv6 client has to itself.
func network(remoteAddr string) string {
	client, err := netip.ParseAddrPort(remoteAddr)
	if err != nil {
		return remoteAddr
	}
	addr := client.Addr().Unmap()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix.String()
}
