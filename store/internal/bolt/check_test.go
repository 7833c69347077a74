package bolt

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

func TestCheckRefusesAPageOfWildLength(t *testing.T) {
	path := Path(filled(t))
	var root int
	storetest.Must(edit(path, func(t *txn) error {
		root = int(t.tx.Bucket([]byte(bucketNames[events])).Root())
		return nil
	}))
	const overflowField = 12 // after the page's id, flags and count
	data := ok(os.ReadFile(path))
	binary.NativeEndian.PutUint32(data[root*os.Getpagesize()+overflowField:], 1<<31)
	storetest.Must(os.WriteFile(path, data, 0o600))
	if err := Check(path); err == nil || !strings.Contains(err.Error(), "runs past the end") {
		t.Errorf("got %v", err)
	}
}
