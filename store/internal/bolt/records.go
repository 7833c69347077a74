package bolt

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Record implements store.Store.Record.
func (db *DB) Record(name string) (model.Record, error) {
	return view(db, func(t *txn) (model.Record, error) {
		r, _ := load[model.Record](t, records, []byte(name))
		return rules.LiveRecord(r, time.Now()), nil
	})
}

// UpdateRecord implements store.Store.UpdateRecord.
func (db *DB) UpdateRecord(name string, edit func(*model.Record) error) error {
	k := []byte(name)
	return db.commit(func(t *txn) error {
		stored, found := load[model.Record](t, records, k)
		r := rules.LiveRecord(stored, t.now)
		if err := edit(&r); err != nil {
			return err
		}
		switch {
		case len(r.Value) > 0:
			t.putIfChanged(records, k, encode(r))
		case found:
			t.delete(records, k)
		}
		return nil
	})
}

func (db *DB) dropRecords(ctx context.Context, now time.Time) error {
	_, err := db.sweep(ctx, span{bucket: records}, func(t *txn, k []byte) visit {
		r, _ := load[model.Record](t, records, k)
		if rules.LiveRecord(r, now).Value == nil {
			t.delete(records, k)
		}
		return skipped
	})
	return err
}
