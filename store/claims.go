package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A ConflictError means that a name or URL is already in use.
type ConflictError struct {
	Field string // "name" or "url"
	Name  string // of the object that has it
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("that %s is already used by %q", e.Field, e.Name)
}

// An identity is what makes a feed or webhook unique among its owner's.
type identity struct {
	kind      bucket // feeds or webhooks
	id, user  int64
	name, url string
	retired   bool // it has given up its name and URL
}

func (f Feed) identity() identity {
	return identity{feeds, f.ID, f.UserID, f.Name, f.URL, !f.RetiredAt.IsZero()}
}

func (w Webhook) identity() identity {
	return identity{webhooks, w.ID, w.UserID, w.Name, w.URL, !w.RetiredAt.IsZero()}
}

func (i identity) nameKey() []byte { return i.claimKey('n', []byte(strings.ToLower(i.name))) }

func (i identity) urlKey() []byte {
	sum := sha256.Sum256([]byte(i.url))
	return i.claimKey('u', sum[:16])
}

func (i identity) claimKey(field byte, value []byte) []byte {
	return append(append([]byte{bucketNames[i.kind][0], field}, key(i.user)...), value...)
}

// holder returns the id that has claimed k, or zero.
func (t *txn) holder(k []byte) int64 {
	if v := t.get(claims, k); v != nil {
		return part(v, 0)
	}
	return 0
}

// conflict reports whether another object has i's URL or name.
func (t *txn) conflict(i identity) error {
	if i.retired {
		return nil
	}
	field, other := "url", t.holder(i.urlKey())
	if other == 0 || other == i.id {
		field, other = "name", t.holder(i.nameKey())
	}
	if other == 0 || other == i.id {
		return nil
	}
	return t.conflictWith(i.kind, other, field)
}

func (t *txn) conflictWith(kind bucket, id int64, field string) error {
	named, _ := load[struct{ Name string }](t, kind, key(id))
	return &ConflictError{Field: field, Name: named.Name}
}

func (t *txn) claim(i identity) {
	if !i.retired {
		t.put(claims, i.nameKey(), key(i.id))
		t.put(claims, i.urlKey(), key(i.id))
	}
}

// release gives up the claims that i still holds.
func (t *txn) release(i identity) {
	for _, k := range [][]byte{i.nameKey(), i.urlKey()} {
		if i.id != 0 && t.holder(k) == i.id {
			t.delete(claims, k)
		}
	}
}

// admit checks that a new object may be added, and returns its standing.
func (t *txn) admit(i identity, asked Standing, owned bucket, quota int) (Standing, error) {
	owner, err := t.user(i.user)
	if err != nil {
		return asked, err
	}
	if err := t.conflict(i); err != nil {
		return asked, err
	}
	if quota > 0 && len(t.keys(owned, key(i.user))) >= quota {
		return asked, ErrQuota
	}
	return Standing{CreatedAt: t.now, Paused: asked.Paused, Suspended: owner.Disabled}, nil
}
