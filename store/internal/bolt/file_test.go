package bolt

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// filled returns a closed data directory that spans many pages.
func filled(t *testing.T) string {
	s := withShared(ok(Open(Options{Dir: t.TempDir()})))
	storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(500), storetest.AddWebhook(s, "ci"))
	storetest.Must(s.Close())
	return s.dir
}

func TestOpenLeavesABadFileUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(path string) error
		want  string
	}{
		"empty":     {func(p string) error { return os.Truncate(p, 0) }, "is damaged (the file is empty)"},
		"one page":  {func(p string) error { return os.Truncate(p, 4096) }, "is damaged"},
		"cut short": {func(p string) error { return os.Truncate(p, 40960) }, "is damaged"},
		"text":      {func(p string) error { return os.WriteFile(p, bytes.Repeat([]byte("no"), 40000), 0o600) }, "is damaged"},
		"newer": {func(p string) error {
			return edit(p, func(t *txn) error { t.setCounter(metaFormat, 99); return nil })
		}, "has format 99"},
		"lost bucket": {func(p string) error {
			return edit(p, func(t *txn) error { t.writes++; return t.tx.DeleteBucket([]byte(bucketNames[tried])) })
		}, "is damaged (no bucket tried)"},
		"foreign": {func(p string) error {
			storetest.Must(os.Remove(p))
			return ok(bbolt.Open(p, 0o600, nil)).Close()
		}, "not a feedlatch database"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t)
			storetest.Must(c.spoil(Path(dir)))
			before := ok(os.ReadFile(Path(dir)))
			for range 2 { // The second would find a lock that the first had left.
				if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("Open: %v, want %q", err, c.want)
				}
			}
			equal(t, "untouched", bytes.Equal(before, ok(os.ReadFile(Path(dir)))), true)
		})
	}
}

func TestSecondOpenIsRefused(t *testing.T) {
	s := open(t)
	_, openErr := Open(Options{Dir: s.dir})
	_, _, compactErr := Compact(s.dir)
	_, restoreErr := Restore(s.dir, Path(filled(t)))
	for _, err := range []error{openErr, compactErr, restoreErr} {
		if !errors.Is(err, model.ErrLocked) {
			t.Errorf("got %v, want ErrLocked", err)
		}
	}
}

func TestFilesArePrivateAndBelongToTheDirectorysOwner(t *testing.T) {
	dir, owner := filepath.Join(t.TempDir(), "data"), os.Geteuid()
	storetest.Must(os.Mkdir(dir, 0o755))
	if owner == 0 {
		owner = 65534
		storetest.Must(os.Chown(dir, owner, owner))
	}
	storetest.Must(ok(Open(Options{Dir: dir})).Close())
	_, _, err := Compact(dir)
	storetest.Must(err)
	ok(Restore(dir, Path(filled(t))))
	equal(t, "directory", ok(os.Stat(dir)).Mode().Perm(), 0o700)
	for _, entry := range ok(os.ReadDir(dir)) {
		info := ok(entry.Info())
		equal(t, entry.Name(), info.Mode().Perm(), 0o600)
		equal(t, entry.Name(), int(info.Sys().(*syscall.Stat_t).Uid), owner)
	}
}

func TestCommitsAreSynced(t *testing.T) {
	s := open(t)
	equal(t, "syncs skipped", s.file.NoSync || s.file.NoGrowSync || s.file.NoFreelistSync, false)
}

// storedEvent returns the bytes of a file's n-th event.
func storedEvent(path string, n int) (stored []byte) {
	storetest.Must(edit(path, func(t *txn) error {
		stored = bytes.Clone(ok(t.get(events, ok(t.keys(within(events)))[n])))
		return nil
	}))
	return stored
}

func TestCheckFindsDamageThatOpenCannot(t *testing.T) {
	for name, spoil := range map[string]func(path string){
		"lost event": func(p string) {
			storetest.Must(edit(p, func(t *txn) error { t.delete(events, ok(t.keys(within(events)))[7]); return nil }))
		},
		"lost queue entry": func(p string) {
			storetest.Must(edit(p, func(t *txn) error { t.delete(queue, ok(t.keys(within(queue)))[7]); return nil }))
		},
		"overwritten page": func(p string) {
			data := ok(os.ReadFile(p))
			page := bytes.LastIndex(data, storedEvent(p, 250)) &^ (os.Getpagesize() - 1)
			copy(data[page:], bytes.Repeat([]byte{0xAB}, os.Getpagesize()))
			storetest.Must(os.WriteFile(p, data, 0o600))
		},
	} {
		path := Path(filled(t))
		spoil(path)
		if err := Check(path); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := Restore(t.TempDir(), path); err == nil {
			t.Errorf("%s: restored", name)
		}
	}
}

// stalled is a reader of a backup that takes nothing until it is released.
type stalled struct {
	bytes.Buffer
	began, release chan struct{}
}

func (w *stalled) Write(p []byte) (int, error) {
	select {
	case w.began <- struct{}{}:
	default:
	}
	<-w.release
	return w.Buffer.Write(p)
}

func TestBackupAndRestore(t *testing.T) {
	s := open(t)
	feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
	storetest.Publish(s, feed, storetest.Posts(3), hook)

	w, done := &stalled{began: make(chan struct{}, 1), release: make(chan struct{})}, make(chan error)
	go func() { done <- s.Backup(struct{ io.Writer }{w}) }()
	<-w.began
	later := storetest.Publish(s, feed, storetest.Posts(50), hook)
	storetest.Must(s.Close()) // It would wait for a transaction that the backup still held.
	close(w.release)
	storetest.Must(<-done)
	backup := filepath.Join(t.TempDir(), "backup")
	storetest.Must(os.WriteFile(backup, w.Bytes(), 0o600))

	kept := ok(Restore(s.dir, backup))
	storetest.Must(Check(kept))
	s = reopen(t, s)
	equal(t, "pending", ok(s.Webhook(hook)).Health.Pending, 3)
	if next := storetest.Publish(s, feed, storetest.Posts(1))[0]; next <= later[len(later)-1] {
		t.Errorf("event number %d was given out before the restore", next)
	}
}

func TestNewDatabaseNumbersEventsFromTheClock(t *testing.T) {
	before := time.Now().UnixMicro()
	s := open(t)
	if first := storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(1))[0]; first <= before {
		t.Errorf("first event is %d, which an earlier database may have used", first)
	}
}

func TestCompactKeepsEverything(t *testing.T) {
	dir := filled(t)
	storetest.Must(os.WriteFile(Path(dir)+".draft", []byte("left by a crash"), 0o600))
	before, after, err := Compact(dir)
	storetest.Must(err)
	if after >= before || after != ok(os.Stat(Path(dir))).Size() {
		t.Errorf("size went from %d to %d", before, after)
	}
	s := openAt(t, Options{Dir: dir})
	equal(t, "pending", ok(s.Stats()).Pending, 500)
	equal(t, "next feed id", storetest.AddFeed(s, "other"), 2)
}

func TestOpenRemovesWhatAKilledRestoreLeft(t *testing.T) {
	dir := filled(t)
	draft := Path(dir) + ".draft"
	storetest.Must(os.WriteFile(draft, []byte("secrets"), 0o600))
	openAt(t, Options{Dir: dir})
	_, err := os.Stat(draft)
	equal(t, "gone", errors.Is(err, fs.ErrNotExist), true)
}
