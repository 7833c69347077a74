package postgres

import (
	"bytes"
	"hash/crc32"

	"github.com/feedlatch/feedlatch/internal/private"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
)

// Record implements private.Store.Record.
func (db *DB) Record(key string) (private.Record, error) {
	return read(db, func(t *txn) (private.Record, error) {
		r, _ := t.record(key)
		return rules.LiveRecord(r, t.now), nil
	})
}

func (t *txn) record(key string) (private.Record, bool) {
	return load[private.Record](t, `SELECT record FROM records WHERE key = $1`, []byte(key))
}

// UpdateRecord implements private.Store.UpdateRecord.
func (db *DB) UpdateRecord(key string, edit func(*private.Record) error) error {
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

func (t *txn) writeRecord(key string, r private.Record) {
	t.write(`INSERT INTO records VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET expires = $2, record = $3`,
		[]byte(key), backend.Micros(r.ExpiresAt), encode(r))
}
