package reached

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAt(t *testing.T) {
	for _, c := range []struct{ header, value, publicURL, want string }{
		{"Accept", "*/*", "", "http://feeds.example"},
		{"X-Forwarded-Proto", "https", "", "https://feeds.example"},
		{"X-Forwarded-Prefix", "/tools/latch/", "", "http://feeds.example/tools/latch"},
		{"X-Forwarded-Prefix", "@other.example/?", "", "http://feeds.example/@other.example/%3F"},
		{"Accept", "*/*", "https://Feeds.example/latch", "https://Feeds.example/latch"},
		{"Accept", "*/*", "https://hubs.example", "http://feeds.example"},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://feeds.example/v1/items.json", nil)
		r.Header.Set(c.header, c.value)
		if got := At(r, c.publicURL); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
