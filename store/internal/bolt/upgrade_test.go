package bolt

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

// released returns a data directory as the release of format 1 left it.
func released(t *testing.T) string {
	dir := t.TempDir()
	storetest.Must(gunzip("../../../e2e/testdata/upgrade/format-1.db.gz", Path(dir)))
	return dir
}

func TestAnUpgradeKeepsTheOldFileAsItWas(t *testing.T) {
	for _, name := range []string{"format-1", "format-2"} {
		dir, restored := t.TempDir(), t.TempDir()
		storetest.Must(gunzip("../../../e2e/testdata/upgrade/"+name+".db.gz", Path(dir)))
		before := ok(os.ReadFile(Path(dir)))
		ok(Restore(restored, Path(dir)))
		equal(t, "restored in an old format", Outdated(Path(restored)), false)
		storetest.Must(ok(OpenReadOnly(dir)).Close())

		s := openAt(t, Options{Dir: dir})
		equal(t, "format", ok(view(s.DB, func(t *txn) (int64, error) { return t.format() })), latestFormat)
		equal(t, "kept", bytes.Equal(before, ok(os.ReadFile(Path(dir)+"."+name))), true)
	}
}

const addedMemories, firstAdded = 20, 100

var addedMemory = bytes.Repeat([]byte{7}, copyBytes/3)

// enlarged is released, with enough added that its upgrade takes many transactions.
func enlarged(t *testing.T) string {
	dir := released(t)
	editRaw(Path(dir), memories, func(b *bbolt.Bucket) error {
		for i := range int64(addedMemories) {
			storetest.Must(b.Put(key(firstAdded+i), addedMemory))
		}
		return nil
	})
	return dir
}

func holdsTheAddedMemories(t *testing.T, s testDB) {
	for i := range int64(addedMemories) {
		same := ok(view(s.DB, func(t *txn) (bool, error) {
			return bytes.Equal(ok(t.get(memories, key(firstAdded+i))), addedMemory), nil
		}))
		equal(t, "memory copied", same, true)
	}
}

func TestAnUpgradeTakesNoMoreRoomThanItAsksFor(t *testing.T) {
	dir := enlarged(t)
	old, _, err := openChecked(Path(dir), true)
	storetest.Must(err)
	room := ok(roomToUpgrade(old, 1))
	storetest.Must(old.Close())

	holdsTheAddedMemories(t, openAt(t, Options{Dir: dir}))
	if size := ok(os.Stat(Path(dir))).Size(); uint64(size) > room {
		t.Errorf("the upgrade asked for %d bytes, and took %d", room, size)
	}
}

const upgradeVariable = "FEEDLATCH_TEST_UPGRADE"

// killUpgrade has another process upgrade dir, and kills it once the new file has a size.
func killUpgrade(t *testing.T, dir string, size int64) {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), upgradeVariable+"="+dir)
	_ = os.Remove(Path(dir) + draftSuffix)
	storetest.Must(child.Start())
	var ended atomic.Bool
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for !ended.Load() {
			if draft, err := os.Stat(Path(dir) + draftSuffix); err == nil && draft.Size() >= size {
				_ = child.Process.Kill()
				return
			}
		}
	})
	err := child.Wait()
	ended.Store(true)
	watcher.Wait()
	if child.ProcessState.ExitCode() > 0 {
		t.Fatal(err)
	}
}

func TestAnUpgradeSurvivesKills(t *testing.T) {
	long.Only(t)
	if dir := os.Getenv(upgradeVariable); dir != "" {
		storetest.Must(ok(Open(Options{Dir: dir})).Close())
		return
	}
	dir := enlarged(t)
	before := ok(os.ReadFile(Path(dir)))
	for size := int64(0); size < int64(len(before)); size += 2 * copyBytes {
		killUpgrade(t, dir, size)
		storetest.Must(Check(Path(dir)))
	}
	holdsTheAddedMemories(t, openAt(t, Options{Dir: dir}))
	equal(t, "kept", bytes.Equal(before, ok(os.ReadFile(Path(dir)+".format-1"))), true)
}

// The moment between the link and the rename is too short to aim a kill at.
func TestAnUpgradeGoesOnAfterTheOldFileWasLinked(t *testing.T) {
	dir := released(t)
	storetest.Must(os.Link(Path(dir), Path(dir)+".format-1"))
	equal(t, "users", size(openAt(t, Options{Dir: dir}), users), 2)
	storetest.Must(Check(Path(dir) + ".format-1"))
}

func TestAnUnreadableRecordOfFormat1StopsARestoreButNotTheUpgrade(t *testing.T) {
	dir := released(t)
	editRaw(Path(dir), attempts, flipABit)
	if _, err := Restore(t.TempDir(), Path(dir)); err == nil || !strings.Contains(err.Error(), "attempts is unreadable") {
		t.Errorf("Restore: %v", err)
	}
	storetest.Must(ok(Open(Options{Dir: dir})).Close())
	if err := Check(Path(dir)); err == nil || !strings.Contains(err.Error(), "attempts is unreadable") {
		t.Errorf("Check after the upgrade: %v", err)
	}
}

func TestRestoreConvertsABackupOfFormat1(t *testing.T) {
	dir := t.TempDir()
	ok(Restore(dir, Path(released(t))))
	restored, inPlace := openAt(t, Options{Dir: dir}), openAt(t, Options{Dir: released(t)})
	for b := range bucketCount {
		if b != meta { // which marks the restore
			equal(t, bucketNames[b], size(restored, b), size(inPlace, b))
		}
	}
}

func TestAnUpgradeNeedsItsRoom(t *testing.T) {
	storetest.Must(checkRoom(5e6, 5e6))
	if err := checkRoom(5e6, 4e6); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "4.0 MB is free") {
		t.Errorf("got %v", err)
	}
}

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
