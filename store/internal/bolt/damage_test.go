package bolt

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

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
	e := ok(s.Events(model.AdminID, 0, 1))[0]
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
