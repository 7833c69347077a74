package receiver

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestVerdicts(t *testing.T) {
	body := []byte(`{}`)
	for _, c := range []struct {
		signedWith, checkedWith string
		age                     time.Duration
		want                    Verdict
		status                  int
	}{
		{"s", "s", 0, Verified, http.StatusNoContent},
		{"other", "s", 0, Invalid, http.StatusUnauthorized},
		{"s", "s", time.Hour, Stale, http.StatusUnauthorized},
		{"", "s", 0, Unsigned, http.StatusUnauthorized},
		{"s", "", 0, Unchecked, http.StatusNoContent},
		{"", "", 0, Unsigned, http.StatusNoContent},
	} {
		request := httptest.NewRequest(http.MethodPost, "/any/path", bytes.NewReader(body))
		if c.signedWith != "" {
			signature.Sign(request.Header, "evt_1_2", body, time.Now().Add(-c.age), c.signedWith)
		}
		var got Verdict
		reply := httptest.NewRecorder()
		Handler(c.checkedWith, func(r Receipt) { got = r.Signature }).ServeHTTP(reply, request)
		if got != c.want || reply.Code != c.status {
			t.Errorf("%+v: got %s and %d", c, got, reply.Code)
		}
	}
}

func TestEveryFormatShowsItsTitle(t *testing.T) {
	event := model.Event{
		Number: 2, Type: model.ItemCreated, CreatedAt: time.Now(), FeedID: 1,
		Feed:  model.Source{Name: "harbour", Title: "Harbour office"},
		Entry: model.Entry{Title: "Tide tables", URL: "https://example.org/77", Summary: "Now online."},
	}
	for _, format := range notifier.Formats() {
		w := model.Webhook{ID: 1, Format: format, URL: "https://example.org/topic?chat_id=1", Secret: "s"}
		switch format {
		case "template":
			w.Template, w.ContentType = "Tide tables", "text/plain"
		case "mail":
			continue // It is not sent over HTTP.
		case "matrix":
			w.URL = "https://example.org/_matrix/client/v3/rooms/!a:example.org/send/m.room.message?access_token=t"
		case "mastodon":
			w.URL = "https://example.org/api/v1/statuses?access_token=t"
		case "telegram":
			w.URL = "https://api.telegram.org/bot1:token/sendMessage?chat_id=1"
		}
		request, err := notifier.Render(w, model.Job{Events: []model.Event{event}})
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		if got := Read("", request.Header, request.Body, time.Now()).Titles; len(got) != 1 || !strings.Contains(got[0], "Tide tables") {
			t.Errorf("%s: got %q from %s", format, got, request.Body)
		}
	}
}

func TestBatchHasATitleForEachEntry(t *testing.T) {
	got := titles([]byte(`{"event": "new_entries", "data": {"entries": [{"title": "One"}, {"title": "Two"}]}}`))
	if !slices.Equal(got, []string{"One", "Two"}) {
		t.Errorf("got %q", got)
	}
}

func TestATestEntryIsMarked(t *testing.T) {
	got := titles([]byte(`{"test": true, "data": {"item": {"title": "One"}}}`))
	if !slices.Equal(got, []string{"[test] One"}) {
		t.Errorf("got %q", got)
	}
}
