package daemon

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestMetricsForEachFeedAreOptIn(t *testing.T) {
	dir := t.TempDir()
	d, err := Open(t.Context(), Options{Config: &config.Config{DataDir: dir}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	for name, status := range map[string]model.FeedStatus{
		"works":  {BaselineAt: at(1), LastNewAt: at(2), LastPollAt: at(3)},
		"fails":  {BaselineAt: at(4), WorkedAt: at(5), LastPollAt: at(6), Error: "502"},
		"paused": {},
	} {
		f, err := d.store.AddFeed(model.Feed{Name: name, URL: "https://a.test/" + name, Standing: model.Standing{Paused: name == "paused"}}, 0)
		if err == nil {
			err = d.store.RecordPoll(model.Poll{FeedID: f.ID, Status: status})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	handler := d.metricsHandler()
	scrape := func() (series string) {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		for line := range strings.Lines(w.Body.String()) {
			if rest, ok := strings.CutPrefix(line, "feedlatch_feed_"); ok {
				series += rest
			}
		}
		return series
	}
	if got := scrape(); got != "" {
		t.Errorf("by default:\n%s", got)
	}
	if _, err := d.applyAndConfigure(&config.Config{DataDir: dir, PerFeedMetrics: true}); err != nil {
		t.Fatal(err)
	}
	want := `last_new_entry_timestamp_seconds{feed="fails",user="admin"} 4
last_new_entry_timestamp_seconds{feed="works",user="admin"} 2
last_success_timestamp_seconds{feed="fails",user="admin"} 5
last_success_timestamp_seconds{feed="works",user="admin"} 3
`
	if got := scrape(); got != want {
		t.Errorf("with per_feed:\n%s", got)
	}
}
