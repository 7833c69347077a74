package bolt

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

// editRaw changes a file behind the back of the checksums.
func editRaw(path string, b bucket, change func(*bbolt.Bucket) error) {
	storetest.Must(edit(path, func(t *txn) error {
		t.writes++
		return change(t.bucket(b))
	}))
}

func flipABit(b *bbolt.Bucket) error {
	k, stored := b.Cursor().First()
	if k == nil {
		return nil
	}
	flipped := bytes.Clone(stored)
	flipped[0] ^= 1
	return b.Put(k, flipped)
}

// upgraded returns a closed data directory that has records of most kinds.
func upgraded(t *testing.T) string {
	dir := released(t)
	storetest.Must(ok(Open(Options{Dir: dir})).Close())
	return dir
}

func TestCheckFindsAFlippedBitInAnyBucket(t *testing.T) {
	whole := ok(os.ReadFile(Path(upgraded(t))))
	for b := range bucketCount {
		path := Path(t.TempDir())
		storetest.Must(os.WriteFile(path, whole, 0o600))
		editRaw(path, b, flipABit)
		isEmpty := b == removed || b == records
		if err := Check(path); !isEmpty && (err == nil || !strings.Contains(err.Error(), "does not match its checksum")) {
			t.Errorf("%s: %v", bucketNames[b], err)
		}
	}
}

func TestADamagedMemoryIsNotBelieved(t *testing.T) {
	const first, second = 1, 2
	for name, spoil := range map[string]func(*bbolt.Bucket) error{
		"flipped bit":    flipABit,
		"another feed's": func(b *bbolt.Bucket) error { return b.Put(key(first), bytes.Clone(b.Get(key(second)))) },
	} {
		dir := upgraded(t)
		editRaw(Path(dir), memories, spoil)
		db := ok(Open(Options{Dir: dir}))
		storetest.Must(db.Health().Err)
		if _, err := db.Memory(first); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", name, err)
		}
		ok(db.Memory(second))
		if err := db.Health().Err; err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: the health is %v", name, err)
		}
		storetest.Must(db.Close())
	}
}

func TestADamagedFormatNumberStartsNoUpgrade(t *testing.T) {
	dir := upgraded(t)
	editRaw(Path(dir), meta, func(b *bbolt.Bucket) error {
		stored := bytes.Clone(b.Get([]byte(metaFormat)))
		copy(stored, key(1))
		return b.Put([]byte(metaFormat), stored)
	})
	if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("Open: %v", err)
	}
}
