package e2e

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

func TestASignInLinkWorksOnceOnAnyNode(t *testing.T) {
	long.Only(t)
	t.Parallel()
	config := "listen: 127.0.0.1:0\ndatabase: " + pgtest.URL(t)
	var h *home
	var consoles []string
	for range 2 {
		h = newHome(t, t.TempDir())
		h.write("config.yaml", config)
		consoles = append(consoles, h.daemon().await(`listen=(http://\S+)`)[1])
	}
	h.run("users", "add", "ann")
	newLink := func() url.Values {
		return orFail(t, url.Parse)(strings.TrimSpace(h.run("keys", "link", "--user", "ann"))).Query()
	}
	signsIn := func(console string, link url.Values) bool {
		jar, _ := cookiejar.New(nil) // it never fails
		reply, err := (&http.Client{Jar: jar}).PostForm(console+"/sign-in", link)
		if err != nil {
			t.Error(err)
			return false
		}
		reply.Body.Close()
		return reply.StatusCode == http.StatusOK && reply.Request.URL.Path == "/"
	}
	if !signsIn(consoles[0], newLink()) {
		t.Error("a link does not work on the other node")
	}

	link := newLink()
	var browsers sync.WaitGroup
	var signedIn atomic.Int32
	for i := range 10 {
		browsers.Go(func() {
			if signsIn(consoles[i%2], link) {
				signedIn.Add(1)
			}
		})
	}
	browsers.Wait()
	if n := signedIn.Load(); n != 1 {
		t.Errorf("one link let %d browsers in", n)
	}
}
