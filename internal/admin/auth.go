package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const failedLoginsPerMinute = 10

// A Caller is the user for whom an operation is done.
type Caller struct {
	UserID int64
	Name   string
	KeyID  int64       // of the key that was shown, if any
	Local  bool        // it has access to the data directory
	Quota  model.Quota // the limits that are set for this user
}

// Local returns the caller at the unix socket, or in the CLI's own process.
func Local() Caller { return Caller{UserID: model.AdminID, Name: "admin", Local: true} }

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

// KeyCaller returns the caller that [Admin.Authenticate] gave for a key, as
// long as the key is not revoked and its user not disabled. It is cheap enough
// for every request of a session.
func (a *Admin) KeyCaller(userID, keyID int64) (Caller, error) {
	keys, err := a.store.Keys(userID)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return Caller{}, err
	}
	i := slices.IndexFunc(keys, func(k model.Key) bool { return k.ID == keyID })
	if i < 0 {
		return Caller{}, errBadKey()
	}
	return a.keyOwner(keys[i])
}

func (a *Admin) keyOwner(key model.Key) (Caller, error) {
	user, err := a.store.User(key.UserID)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return Caller{}, errBadKey()
	case err != nil:
		return Caller{}, err
	case user.Disabled:
		return Caller{}, failField(wire.CodeUnauthorized, "key", "this key's user is disabled; ask the operator")
	}
	return Caller{UserID: user.ID, Name: user.Name, KeyID: key.ID, Quota: user.Quota}, nil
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
	u, err := a.findUser(user)
	if err != nil {
		return Caller{}, err
	}
	c.UserID, c.Name, c.Quota = u.ID, u.Name, u.Quota
	return c, nil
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
