package admin

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	keyMark      = "flk_" // lets a scanner for leaked secrets know a key
	prefixLength = len(keyMark) + 8
	maxKeys      = 100 // for each user but admin
)

func scopeOf(k model.Key) wire.Scope { return cmp.Or(wire.Scope(k.Scope), wire.ScopeFull) }

func hasExpired(k model.Key) bool { return !k.ExpiresAt.IsZero() && !time.Now().Before(k.ExpiresAt) }

// AddKey makes an API key for c, which ends no later than c's own. Only its hash is kept.
func (a *Admin) AddKey(c Caller, in wire.KeyInput) (wire.AddedKey, error) {
	key, err := keyOf(c, in, time.Now())
	if err != nil {
		return wire.AddedKey{}, err
	}
	n, err := a.store.CountKeys(c.UserID)
	if err != nil {
		return wire.AddedKey{}, err
	}
	if n >= maxKeys && !c.IsAdmin() {
		return wire.AddedKey{}, fail(wire.CodeQuota, "a user may have %d keys, expired ones included; revoke one first", maxKeys)
	}
	random := make([]byte, 32)
	rand.Read(random)
	secret := keyMark + hex.EncodeToString(random)
	key.Prefix, key.Hash = secret[:prefixLength], hashKey(secret)
	key, err = a.store.AddKey(key)
	if err != nil {
		return wire.AddedKey{}, refusal("key", 0, err)
	}
	return wire.AddedKey{Key: viewKey(c, key), Secret: secret}, nil
}

// keyOf checks in, and returns the key that c may have of it, still without a secret.
func keyOf(c Caller, in wire.KeyInput, now time.Time) (model.Key, error) {
	var k validate.Checker
	name := k.Name(in.Name)
	scope := cmp.Or(wire.Scope(fold(string(in.Scope))), wire.ScopeFull)
	if !scope.Includes(wire.ScopeItems) {
		k.Invalid("scope", "scope must be full, read or items")
	}
	var expiresAt time.Time
	if in.ExpiresIn != nil {
		if time.Duration(*in.ExpiresIn) < time.Second {
			k.Invalid("expiresIn", "a key must last at least a second; write a duration such as 12h or 90d, or none for a key that never expires")
		}
		expiresAt = wire.At(now.Add(time.Duration(*in.ExpiresIn))).Time // just as it is shown
	}
	key := model.Key{UserID: c.UserID, Name: name, Scope: string(scope), ExpiresAt: c.noLaterThanKey(expiresAt)}
	return key, cmp.Or(k.Err(), c.RequireScope(scope))
}

// Keys lists c's keys, oldest first: all of them, unless a page is asked for.
func (a *Admin) Keys(c Caller, page wire.Page) (list wire.List[wire.Key], err error) {
	from, limit, err := readNamePage(page)
	if err != nil {
		return list, err
	}
	if from != "" && parseID(from) == 0 {
		return list, errCursor()
	}
	keys, err := a.store.KeysFrom(c.UserID, parseID(from), limit+1) // One more tells whether a page follows.
	keys, list.Next = cutPage(keys, limit, func(k model.Key) string { return fmt.Sprint(k.ID) })
	list.Data = each(keys, func(k model.Key) wire.Key { return viewKey(c, k) })
	return list, err
}

// A Revocation is a key that is to be revoked, or has been.
type Revocation struct {
	Key     wire.Key
	Warning string // if it leaves the user no key, or no full one, since that stops less than it may seem to
}

// PlanRevocation says what [Admin.RevokeKey] would do.
func (a *Admin) PlanRevocation(c Caller, ref string) (Revocation, error) {
	keys, keysErr := a.store.Keys(c.UserID)
	user, userErr := a.store.User(c.UserID)
	if err := cmp.Or(keysErr, userErr); err != nil {
		return Revocation{}, err
	}
	key, err := findKey(keys, ref)
	if missing, ok := errors.AsType[*wire.Error](err); ok && missing.Code == wire.CodeNotFound && c.IsAdmin() {
		missing.Message += "; for another user's key, act as them with --user or Feedlatch-User"
	}
	if err != nil {
		return Revocation{}, err
	}
	r := Revocation{Key: viewKey(c, key)}
	others := slices.DeleteFunc(keys, func(k model.Key) bool { return k.ID == key.ID || hasExpired(k) })
	isFull := func(k model.Key) bool { return scopeOf(k) == wire.ScopeFull }
	switch {
	case user.Disabled, slices.ContainsFunc(others, isFull), len(others) > 0 && !isFull(key):
		return r, nil
	case len(others) > 0:
		r.Warning = "This is the user's last key that can change anything."
	default:
		r.Warning = "This is the user's last key."
	}
	r.Warning += " Their feeds go on being polled, and their webhooks go on getting entries."
	if !c.IsAdmin() {
		r.Warning += " To stop those, admin disables the user."
	}
	return r, nil
}

// RevokeKey removes one of c's keys, by its id, name or prefix, or the key itself.
func (a *Admin) RevokeKey(c Caller, ref string) (Revocation, error) {
	r, err := a.PlanRevocation(c, ref)
	if err != nil {
		return r, err
	}
	return r, a.store.RemoveKey(r.Key.ID)
}

func findKey(keys []model.Key, ref string) (model.Key, error) {
	ref = strings.TrimSpace(ref)
	keys = slices.DeleteFunc(slices.Clone(keys), func(k model.Key) bool {
		return !refersTo(ref, k.ID, k.Name) && !strings.HasPrefix(ref, k.Prefix)
	})
	if strings.HasPrefix(ref, keyMark) {
		ref = text.Cut(ref, prefixLength+1)
	}
	switch len(keys) {
	case 0:
		return model.Key{}, notFound("key", ref)
	case 1:
		return keys[0], nil
	}
	return model.Key{}, fail(wire.CodeConflict, "%d keys are called %s; give the id of the one to revoke", len(keys), quote(ref))
}

func viewKey(c Caller, k model.Key) wire.Key {
	return wire.Key{
		ID: k.ID, Name: k.Name, Prefix: k.Prefix, User: c.Name, Scope: scopeOf(k),
		CreatedAt: wire.At(k.CreatedAt), ExpiresAt: wire.At(k.ExpiresAt),
	}
}
