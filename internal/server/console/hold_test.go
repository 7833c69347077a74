package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestHeldFeedSaysUntilWhen(t *testing.T) {
	s := newSite(t)
	ann, key := s.user("ann")
	feed, _ := s.follow(ann)
	sameSite := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if _, err := s.admin.Preview(t.Context(), ann, wire.FeedInput{Feed: model.Feed{URL: sameSite}}); err == nil {
		t.Fatal("the preview worked")
	}
	v := s.signIn(key)
	v.expect(v.get(fmt.Sprint("/feeds/", feed.ID)), http.StatusOK, "Throttled", "asked for a pause until")
	v.expect(v.get("/"), http.StatusOK, "Needs attention", "Throttled", "asked for a pause until")

	_, key = s.user("bob")
	v = s.signIn(key)
	v.refute(v.get("/"), "asked for a pause")
}
