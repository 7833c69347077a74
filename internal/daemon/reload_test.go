package daemon

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestARefusedReloadIsNeverInForce(t *testing.T) {
	s := sourceWith(t, t.TempDir(), "")
	c, _ := s.Load()
	d, err := Open(t.Context(), Options{Config: c, Logger: slog.New(slog.DiscardHandler), Load: s.Load})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	_, userErr := d.Admin.AddUser(admin.Local(), wire.UserInput{Name: "ann"})
	_, feedErr := d.store.AddFeed(model.Feed{Name: "taken", URL: "http://127.0.0.1:1/a"}, 0)
	ann, err := d.Admin.ActAs(admin.Local(), "ann")
	conflicting := "users: {max_feeds: 7}\nfeeds: [{name: taken, url: 'http://127.0.0.1:1/b', allow_private: true}]"
	if err := errors.Join(userErr, feedErr, err, os.WriteFile(s.File, []byte(conflicting), 0o600)); err != nil {
		t.Fatal(err)
	}

	var reloading sync.WaitGroup
	defer reloading.Wait()
	var done atomic.Bool
	reloading.Go(func() {
		defer done.Store(true)
		for range 200 {
			if _, err := d.Reload(t.Context()); err == nil {
				t.Error("a file that conflicts was applied")
			}
		}
	})
	for !done.Load() {
		if status, err := d.Admin.Status(ann); err != nil || status.Quota.MaxFeeds == 7 {
			t.Fatalf("quota %+v, error %v", status.Quota, err)
		}
	}
}
