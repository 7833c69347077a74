package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestABugIsNotReportedAsDamage(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "blog")
	for name, bug := range map[string]func(*model.Feed){
		"panic":               func(*model.Feed) { panic("bug") },
		"nil map":             func(f *model.Feed) { f.Headers["a"] = "b" },
		"index":               func(f *model.Feed) { f.Tags[3] = "" },
		"nil pointer":         func(*model.Feed) { map[int]*model.Feed{}[0].Name = "" },
		"in standard library": func(f *model.Feed) { f.Name = strings.Repeat(f.Name, -int(f.ID)) },
	} {
		_, writeErr := s.UpdateFeed(feed, func(f *model.Feed) error { bug(f); return nil })
		readErr := s.EachFeed(func(f model.FeedInfo) { bug(&f.Feed) })
		for _, err := range []error{writeErr, readErr} {
			if err == nil || isDamage(err) || !strings.Contains(err.Error(), "bolt."+t.Name()) {
				t.Errorf("%s: got %v, want an internal error that says where", name, err)
			}
		}
	}
	equal(t, "fault", s.Health().Err, nil)
}

func TestAValueThatCannotBeStoredIsNotReportedAsDamage(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "blog")
	tooLate := time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	_, nameErr := s.AddFeed(storetest.FeedNamed(strings.Repeat("x", bbolt.MaxKeySize)), 0)
	_, dateErr := s.UpdateFeed(feed, func(f *model.Feed) error {
		f.RetiredAt = tooLate
		return nil
	})
	for name, err := range map[string]error{
		"long name": nameErr,
		"late date": dateErr,
	} {
		if err == nil || isDamage(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDamageIsReportedByTheOperationThatMeetsIt(t *testing.T) {
	spoil := func(write func(*txn)) func(string) {
		return func(path string) {
			storetest.Must(edit(path, func(t *txn) error { write(t); return nil }))
		}
	}
	for name, damage := range map[string]func(path string){
		"lost event":        spoil(func(t *txn) { t.delete(events, ok(t.keys(within(events)))[0]) }),
		"unreadable record": spoil(func(t *txn) { t.put(deliveries, ok(t.keys(within(deliveries)))[0], []byte("{")) }),
		"short key":         spoil(func(t *txn) { t.put(queue, key(1, 0), nil) }),
		"overwritten page": func(path string) {
			var root int
			spoil(func(t *txn) { root = int(t.bucket(events).Root()) })(path)
			data := ok(os.ReadFile(path))
			copy(data[root*os.Getpagesize():], bytes.Repeat([]byte{0xAB}, os.Getpagesize()))
			storetest.Must(os.WriteFile(path, data, 0o600))
		},
	} {
		dir := filled(t)
		damage(Path(dir))
		s := ok(Open(Options{Dir: dir}))
		if _, _, err := s.NextDue(1, time.Now(), nil); !isDamage(err) {
			t.Errorf("%s: got %v", name, err)
		}
		storetest.Must(s.Close())
	}
}

func TestAFileThatIsCutWhileOpenIsDamage(t *testing.T) {
	s := ok(Open(Options{Dir: filled(t)}))
	defer s.Close()
	storetest.Must(os.Truncate(Path(s.dir), int64(2*os.Getpagesize())))
	if _, err := s.Feed(1); !isDamage(err) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedDeliveryIsNotTakenForAMissingOne(t *testing.T) {
	dir := filled(t)
	editRaw(Path(dir), deliveries, flipABit)
	before := ok(os.ReadFile(Path(dir)))
	s := ok(Open(Options{Dir: dir}))
	e := ok(s.History(model.HistoryQuery{UserID: model.AdminID, Before: math.MaxInt64, Limit: 1}))[0]
	id := model.DeliveryID{Webhook: 1, Event: e.Number}
	_, fateErr := s.Fate(id.Webhook, e)
	_, _, logErr := s.Delivery(id)
	for name, err := range map[string]error{
		"Fate":       fateErr,
		"Delivery":   logErr,
		"Unbatch":    s.Unbatch(id),
		"Gather":     s.Gather(model.Gathering{Webhook: id.Webhook, From: []model.Delivery{{ID: id}}}),
		"SaveResult": <-s.SaveResult("", model.Result{ID: id, Status: model.Success}),
	} {
		if !isDamage(err) || errors.Is(err, model.ErrNotFound) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	storetest.Must(s.Close())
	equal(t, "untouched", bytes.Equal(before, ok(os.ReadFile(Path(dir)))), true)
}

func TestAFailureCanBeDismissedThoughItsEventIsDamaged(t *testing.T) {
	dir := filled(t)
	s := ok(Open(Options{Dir: dir}))
	id := model.DeliveryID{Webhook: 1, Event: ok(s.History(model.HistoryQuery{UserID: model.AdminID, Before: math.MaxInt64, Limit: 1}))[0].Number}
	storetest.Must(<-s.SaveResult("", model.Result{ID: id, Status: model.Failed}))
	storetest.Must(s.Close())
	editRaw(Path(dir), events, flipABit)

	s = ok(Open(Options{Dir: dir}))
	defer s.Close()
	dismiss := func(d model.Delivery, _ time.Time) (model.Delivery, bool) {
		d.Dismissed = true
		return d, true
	}
	failed := backend.Selection{Webhook: id.Webhook, Status: model.Failed}
	equal(t, "dismissed", ok(s.EditDeliveries(t.Context(), failed, dismiss)), 1)
}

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
		isEmpty := b == removed || b == records || b == backlogs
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

func TestEventRecordKeepsItsTexts(t *testing.T) {
	for _, entry := range []model.Entry{
		{Title: "no text"},
		{Title: "two\nlines", Summary: "only\na summary"},
		{ContentHTML: "\n<p>only \"content\"</p>\n"},
		{Summary: "søme\x00", ContentHTML: "{}\n", Categories: []string{"a"}},
	} {
		want := model.Event{Number: 7, Type: model.ItemCreated, UserID: 2, Entry: entry}
		data := ok(record.EncodeEvent(want))
		if diff := cmp.Diff(want, ok(record.DecodeEvent(data))); diff != "" {
			t.Error(diff)
		}
		if head := ok(record.DecodeHead(data)); head.UserID != 2 {
			t.Errorf("the head is %+v", head)
		}
	}
}

func TestEventRecordThatIsCutShortIsDamage(t *testing.T) {
	data := ok(record.EncodeEvent(model.Event{Entry: model.Entry{Summary: "summary", ContentHTML: "content"}}))
	for _, lost := range []int{1, 10, 20, 40} {
		_, err := new(txn).decodeEvent(data[:len(data)-lost])
		if !isDamage(err) {
			t.Errorf("%d lost bytes: %v", lost, err)
		}
	}
}
