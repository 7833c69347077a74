package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

// filled returns a closed data directory that spans many pages.
func filled(t *testing.T) string {
	s := ok(Open(Options{Dir: t.TempDir()}))
	publish(s, addFeed(s, "blog"), posts(500), addWebhook(s, "ci"))
	must(s.Close())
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
		"foreign": {func(p string) error {
			must(os.Remove(p))
			return ok(bolt.Open(p, 0o600, nil)).Close()
		}, "not a feedlatch database"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t)
			must(c.spoil(Path(dir)))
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
		if !errors.Is(err, ErrLocked) {
			t.Errorf("got %v, want ErrLocked", err)
		}
	}
}

func TestFilesArePrivateAndBelongToTheDirectorysOwner(t *testing.T) {
	dir, owner := filepath.Join(t.TempDir(), "data"), os.Geteuid()
	must(os.Mkdir(dir, 0o755))
	if owner == 0 {
		owner = 65534
		must(os.Chown(dir, owner, owner))
	}
	must(ok(Open(Options{Dir: dir})).Close())
	_, _, err := Compact(dir)
	must(err)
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
	equal(t, "syncs skipped", s.db.NoSync || s.db.NoGrowSync || s.db.NoFreelistSync, false)
}

func TestCheckFindsDamageThatOpenCannot(t *testing.T) {
	for name, spoil := range map[string]func(path string){
		"lost event": func(p string) {
			must(edit(p, func(t *txn) error { t.delete(events, t.keys(events, nil)[7]); return nil }))
		},
		"lost queue entry": func(p string) {
			must(edit(p, func(t *txn) error { t.delete(queue, t.keys(queue, nil)[7]); return nil }))
		},
		"overwritten page": func(p string) {
			data := ok(os.ReadFile(p))
			page := bytes.LastIndex(data, []byte("post 250")) &^ (os.Getpagesize() - 1)
			copy(data[page:], bytes.Repeat([]byte{0xAB}, os.Getpagesize()))
			must(os.WriteFile(p, data, 0o600))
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

func TestMigrationIsOneTransactionAfterABackup(t *testing.T) {
	path := Path(filled(t))
	mark := func(t *txn) error { t.setCounter("mark", t.counter("mark")+1); return nil }
	state := func(path string) (version, marks int64) {
		db, version, err := openChecked(path, true, 9)
		must(err)
		defer db.Close()
		must(inspect(db, func(t *txn) error { marks = t.counter("mark"); return nil }))
		return version, marks
	}

	if _, err := openOrCreate(path, []migration{mark, func(*txn) error { return io.ErrNoProgress }}); !errors.Is(err, io.ErrNoProgress) {
		t.Fatalf("got %v", err)
	}
	version, marks := state(path)
	equal(t, "after a failed step", [2]int64{version, marks}, [2]int64{1, 0})

	for _, steps := range [][]migration{{mark}, {mark, mark}, {mark, mark}} {
		must(ok(openOrCreate(path, steps)).Close())
	}
	version, marks = state(path)
	equal(t, "after two steps", [2]int64{version, marks}, [2]int64{3, 2})
	must(Check(path + ".format-1"))
}

// stalled is a reader of a backup that takes nothing until it is released.
type stalled struct {
	bytes.Buffer
	began, release chan struct{}
}

func (w *stalled) Write(p []byte) (int, error) {
	signal(w.began)
	<-w.release
	return w.Buffer.Write(p)
}

func TestBackupAndRestore(t *testing.T) {
	s := open(t)
	feed, hook := addFeed(s, "blog"), addWebhook(s, "ci")
	publish(s, feed, posts(3), hook)

	w, done := &stalled{began: make(chan struct{}, 1), release: make(chan struct{})}, make(chan error)
	go func() { done <- s.Backup(struct{ io.Writer }{w}) }()
	<-w.began
	later := publish(s, feed, posts(50), hook)
	must(s.Close()) // It would wait for a transaction that the backup still held.
	close(w.release)
	must(<-done)
	backup := filepath.Join(t.TempDir(), "backup")
	must(os.WriteFile(backup, w.Bytes(), 0o600))

	kept := ok(Restore(s.dir, backup))
	must(Check(kept))
	s = reopen(t, s)
	equal(t, "pending", ok(s.Webhook(hook)).Health.Pending, 3)
	if next := publish(s, feed, posts(1))[0]; next <= later[len(later)-1] {
		t.Errorf("event number %d was given out before the restore", next)
	}
}

func TestNewDatabaseNumbersEventsFromTheClock(t *testing.T) {
	before := time.Now().UnixMicro()
	s := open(t)
	if first := publish(s, addFeed(s, "blog"), posts(1))[0]; first <= before {
		t.Errorf("first event is %d, which an earlier database may have used", first)
	}
}

func TestCompactKeepsEverything(t *testing.T) {
	dir := filled(t)
	must(os.WriteFile(Path(dir)+".draft", []byte("left by a crash"), 0o600))
	before, after, err := Compact(dir)
	must(err)
	if after >= before || after != ok(os.Stat(Path(dir))).Size() {
		t.Errorf("size went from %d to %d", before, after)
	}
	s := openAt(t, Options{Dir: dir})
	equal(t, "pending", ok(s.Stats()).Pending, 500)
	equal(t, "next feed id", addFeed(s, "other"), 2)
}
