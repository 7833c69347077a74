package bolt

import (
	"compress/gzip"
	"io"
	"os"
	"testing"

	"go.etcd.io/bbolt"
)

// The upgrade tests in e2e prove only as much as their database holds.
func TestTheUpgradeFixtureIsOfFormat1AndFillsEveryBucket(t *testing.T) {
	db, version, err := openChecked(Path(released(t)), true)
	if err != nil || version != 1 {
		t.Fatal(version, err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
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
