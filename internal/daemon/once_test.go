package daemon

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestOnceLeavesOutAFeedThatIsRemovedMeanwhile(t *testing.T) {
	source := sourceWith(t, t.TempDir(), "allow_networks: [127.0.0.0/8]")
	c, err := source.Load()
	if err != nil {
		t.Fatal(err)
	}
	d, err := Open(t.Context(), Options{Config: c, Logger: slog.New(slog.DiscardHandler), Load: source.Load})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	ids := make(chan int64, 1)
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if err := d.store.RemoveFeed(<-ids, nil); err != nil {
			t.Error(err)
		}
	}))
	defer site.Close()
	f, err := d.store.AddFeed(model.Feed{Name: "vanishing", URL: site.URL}, 0)
	if err != nil {
		t.Fatal(err)
	}
	ids <- f.ID

	if round, err := d.Once(t.Context()); err != nil || round != (Round{}) {
		t.Errorf("got %+v, %v", round, err)
	}
}
