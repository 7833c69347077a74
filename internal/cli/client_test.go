package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAServerThatNeverAnswersIsGivenUp(t *testing.T) {
	if (&link{server: "https://example.org"}).timeoutOf(get("/v1/status", nil)) == 0 {
		t.Error("there is no timeout by default")
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	t.Setenv("FEEDLATCH_API_KEY", "flk_test")
	var out strings.Builder
	a := &app{stdout: &printer{w: &out}, stderr: &printer{w: &out}}
	status := a.execute(t.Context(), []string{"status", "--server", server.URL, "--timeout", "20ms"})
	if status != exitFailed || !strings.Contains(out.String(), "--timeout") {
		t.Errorf("exit status %d: %s", status, &out)
	}
}
