package postgres

import (
	"errors"
	"io"
	"math"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestWritesThatShareATransactionFailAlone(t *testing.T) {
	db := opened(t, Open, pgtest.URL(t))
	for name, spoil := range map[string]func(*txn) error{
		"an error":            func(*txn) error { return io.ErrNoProgress },
		"a bug":               func(*txn) error { panic("bug") },
		"a refused statement": func(t *txn) error { t.write(`INSERT INTO removed VALUES (NULL)`); return nil },
		"an ignored read":     func(t *txn) error { _, _ = first(t, scanRecord[model.User], `SELECT 'x'::bytea`); return nil },
		"a bad value":         func(t *txn) error { t.encode(math.NaN()); return nil },
	} {
		keys := []string{name + " before", name, name + " after"}
		var group []backend.Write[operation]
		for _, key := range keys {
			group = append(group, backend.NewWrite(operation{feed: 1, write: func(t *txn) error {
				t.writeRecord(key, model.LastingRecord([]byte("x")))
				if key == name {
					return spoil(t)
				}
				return nil
			}}))
		}
		db.commitGroup(group) // The writer is idle.
		for i, key := range keys {
			failed := <-group[i].Result != nil
			r, err := db.Record(key)
			succeed(t, err)
			if saved := r.Value != nil; failed != (key == name) || saved == failed {
				t.Errorf("%s: failed %v, saved %v", key, failed, saved)
			}
		}
		succeed(t, db.Health().Err)
	}
}

func TestADamagedRecordIsNeitherMissingNorTheServersFault(t *testing.T) {
	url := pgtest.URL(t)
	db := opened(t, Open, url)
	execute(t, url, `UPDATE feedlatch.users SET record = '{'`)
	_, readErr := db.User(model.AdminID)
	writeErr := db.EditCatalog(func(c backend.Catalog) error {
		_, err := c.User(model.AdminID)
		return err
	})
	for _, err := range []error{readErr, writeErr} {
		if !says(err, "damaged record") || errors.Is(err, model.ErrNotFound) || isDatabaseError(err) {
			t.Errorf("got %v", err)
		}
	}
}
