package postgres

import (
	"bytes"
	"hash/crc32"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Record implements store.Store.Record.
func (db *DB) Record(key string) (model.Record, error) {
	return read(db, func(t *txn) (model.Record, error) {
		r, _ := t.record(key)
		return rules.LiveRecord(r, t.now), nil
	})
}

func (t *txn) record(key string) (model.Record, bool) {
	return load[model.Record](t, `SELECT record FROM records WHERE key = $1`, []byte(key))
}

// UpdateRecord implements store.Store.UpdateRecord.
func (db *DB) UpdateRecord(key string, edit func(*model.Record) error) error {
	return db.commit(func(t *txn) error {
		// There may be no row to lock yet.
		t.exec(`SELECT pg_advisory_xact_lock($1, $2)`, lockClassRecord, int32(crc32.ChecksumIEEE([]byte(key))))
		stored, found := t.record(key)
		before := encode(stored)
		r := rules.LiveRecord(stored, t.now)
		if err := edit(&r); err != nil {
			return err
		}
		switch {
		case len(r.Value) == 0 && found:
			t.write(`DELETE FROM records WHERE key = $1`, []byte(key))
		case len(r.Value) > 0 && !bytes.Equal(encode(r), before):
			t.writeRecord(key, r)
		}
		return nil
	})
}

func (t *txn) writeRecord(key string, r model.Record) {
	t.write(`INSERT INTO records VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET expires = $2, record = $3`,
		[]byte(key), backend.Micros(r.ExpiresAt), encode(r))
}
