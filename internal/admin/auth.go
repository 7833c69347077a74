package admin

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/validate"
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

const (
	keyMark      = "flk_" // lets a scanner for leaked secrets know a key
	prefixLength = len(keyMark) + 8
	maxKeys      = 100 // for each user but admin
)

// AddKey makes an API key for c. Only its hash is kept.
func (a *Admin) AddKey(c Caller, in wire.KeyInput) (wire.AddedKey, error) {
	var k validate.Checker
	name := k.Name(in.Name)
	if err := k.Err(); err != nil {
		return wire.AddedKey{}, err
	}
	keys, err := a.store.Keys(c.UserID)
	if err != nil {
		return wire.AddedKey{}, err
	}
	if len(keys) >= maxKeys && !c.IsAdmin() {
		return wire.AddedKey{}, fail(wire.CodeQuota, "a user may have %d keys; revoke one first", maxKeys)
	}
	random := make([]byte, 32)
	rand.Read(random)
	secret := keyMark + hex.EncodeToString(random)
	key, err := a.store.AddKey(model.Key{UserID: c.UserID, Name: name, Prefix: secret[:prefixLength], Hash: hashKey(secret)})
	if err != nil {
		return wire.AddedKey{}, refusal("key", 0, err)
	}
	return wire.AddedKey{Key: viewKey(c, key), Secret: secret}, nil
}

// Keys lists c's keys.
func (a *Admin) Keys(c Caller) (wire.List[wire.Key], error) {
	keys, err := a.store.Keys(c.UserID)
	return wire.List[wire.Key]{Data: each(keys, func(k model.Key) wire.Key { return viewKey(c, k) })}, err
}

// RevokeKey removes one of c's keys, by its id, name or prefix, or the key itself.
func (a *Admin) RevokeKey(c Caller, ref string) error {
	keys, err := a.store.Keys(c.UserID)
	if err != nil {
		return err
	}
	ref = strings.TrimSpace(ref)
	keys = slices.DeleteFunc(keys, func(k model.Key) bool {
		return !refersTo(ref, k.ID, k.Name) && !strings.HasPrefix(ref, k.Prefix)
	})
	if strings.HasPrefix(ref, keyMark) {
		ref = text.Cut(ref, prefixLength+1)
	}
	switch len(keys) {
	case 0:
		return notFound("key", ref)
	case 1:
		return a.store.RemoveKey(keys[0].ID)
	}
	return fail(wire.CodeConflict, "%d keys are called %s; give the id of the one to revoke", len(keys), quote(ref))
}

func viewKey(c Caller, k model.Key) wire.Key {
	return wire.Key{ID: k.ID, Name: k.Name, Prefix: k.Prefix, User: c.Name, CreatedAt: wire.At(k.CreatedAt)}
}
