package store

import (
	"compress/gzip"
	"io"
	"os"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// The upgrade tests in e2e prove only as much as their database holds.
func TestTheUpgradeFixtureIsOfFormat1AndFillsEveryBucket(t *testing.T) {
	path := Path(t.TempDir())
	if err := gunzip("../e2e/testdata/upgrade/format-1.db.gz", path); err != nil {
		t.Fatal(err)
	}
	db, _, err := openChecked(path, true, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			// A webhook is listed as removed only until its deliveries are deleted.
			if first, _ := b.Cursor().First(); first == nil && string(name) != bucketNames[removed] {
				t.Errorf("%s is empty", name)
			}
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func gunzip(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
