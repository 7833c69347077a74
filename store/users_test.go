package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestKeysByIDAndByPage(t *testing.T) {
	s := open(t)
	ann, end := ok(s.AddUser("ann")).ID, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for i, user := range []int64{ann, model.AdminID, ann, ann, ann} {
		ok(s.AddKey(model.Key{UserID: user, Hash: []byte{byte(i)}, Scope: "read", ExpiresAt: end}))
	}
	must(s.RemoveKey(3))
	page := func(user, from int64, limit int) (ids string) {
		for _, k := range ok(s.KeysFrom(user, from, limit)) {
			ids += fmt.Sprint(k.ID)
		}
		return ids
	}
	equal(t, "first page", page(ann, 0, 2), "14")
	equal(t, "from a revoked key", page(ann, 3, 9), "45")
	equal(t, "admin's", page(model.AdminID, 0, 9), "2")
	equal(t, "count", ok(s.CountKeys(ann)), 3)

	k := ok(s.Key(4))
	equal(t, "key", k.UserID == ann && k.Scope == "read" && k.ExpiresAt.Equal(end), true)
	_, err := s.Key(3)
	equal(t, "a revoked key is not found", errors.Is(err, model.ErrNotFound), true)
}
