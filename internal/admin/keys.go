package admin

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"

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
