package bolt

import (
	"crypto/sha256"

	"github.com/feedlatch/feedlatch/store/internal/rules"
)

// The bucket unique has the names and URLs that are in use, each with the id of
// the feed or webhook that uses it.

func uniqueKey(i rules.Identity, field string) []byte {
	k := append([]byte{i.Kind[0], field[0]}, key(i.User)...)
	if field == rules.FieldName {
		return append(k, rules.FoldName(i.Name)...)
	}
	sum := sha256.Sum256([]byte(i.URL))
	return append(k, sum[:16]...)
}

// uniqueFields leaves out a webhook's URL, which others may share.
func uniqueFields(i rules.Identity) []string {
	if i.Kind == rules.KindWebhook {
		return []string{rules.FieldName}
	}
	return []string{rules.FieldName, rules.FieldURL}
}

// usedBy returns the id of the object that has i's value in a field, or zero.
func (t *txn) usedBy(i rules.Identity, field string) int64 {
	if v := t.get(unique, uniqueKey(i, field)); v != nil {
		return part(v, 0)
	}
	return 0
}

// moveIdentity gives up the name and URL of old, which is zero for a new object, and takes those of i.
func (t *txn) moveIdentity(old, i rules.Identity) {
	if old == i {
		return
	}
	t.dropIdentity(old)
	if i.Retired {
		return
	}
	for _, field := range uniqueFields(i) {
		t.put(unique, uniqueKey(i, field), key(i.ID))
	}
}

// dropIdentity gives up i's name and URL, unless another object has taken them.
func (t *txn) dropIdentity(i rules.Identity) {
	for _, field := range uniqueFields(i) {
		if i.ID != 0 && t.usedBy(i, field) == i.ID {
			t.delete(unique, uniqueKey(i, field))
		}
	}
}
