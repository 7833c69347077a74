//go:debug x509usefallbackroots=1

package poller

import (
	"compress/gzip"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestValidatorsGoBackByteForByte(t *testing.T) {
	const etag, modified = "W/\"caf\xe9\"", "Thursday, some time"
	var sent atomic.Value
	base := serve(t, func(w http.ResponseWriter, req *http.Request) {
		sent.Store(req.Header.Get("If-None-Match") + req.Header.Get("If-Modified-Since"))
		if req.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("ETag", etag)
		w.Header().Set("Last-Modified", modified)
		fmt.Fprint(w, rssOf("a"))
	})
	r := newRig(t, Options{}, nil)
	id := r.add(model.Feed{URL: base})
	r.expect(id, Changed)
	r.restart()
	r.expect(id, Unchanged)
	equal(t, "validators", sent.Load(), any(etag+modified))

	r.edit(id, func(f *model.Feed) { f.URL += "/other" })
	r.expect(id, Changed)
	equal(t, "validators at another URL", sent.Load(), any(""))
}

var trustTestServers sync.Once

func TestGzipOverOneHTTP2Connection(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, rssOf(fmt.Sprint(req.Proto, " ", req.Header.Get("Accept-Encoding"), " ", req.UserAgent())))
		z.Close()
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.StartTLS()
	defer server.Close()
	trustTestServers.Do(func() {
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())
		x509.SetFallbackRoots(roots)
	})

	r := newRig(t, Options{UserAgent: "tester"}, nil)
	id := r.add(model.Feed{URL: server.URL, Backfill: 1, Headers: map[string]string{"accept-encoding": "br"}})
	r.expect(id, Changed)
	r.expect(id, Unchanged)
	equal(t, "request", r.announced(), []string{"HTTP/2.0 gzip tester"})
	equal(t, "connections", connections.Load(), 1)

	misnamed := r.add(model.Feed{URL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), AllowPrivate: true})
	contains(t, r.expect(misnamed, Failed).Err, "certificate is not accepted")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	var seen []string
	r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
		user, password, _ := req.BasicAuth()
		h := req.Header
		seen = append(seen, strings.Join(strings.Fields(fmt.Sprintln(req.URL, user, password, h.Get("X-Key"), h.Get("Cookie"), h.Get("Referer"), req.UserAgent())), " "))
		switch req.URL.Scheme + req.URL.Path {
		case "http/feed":
			http.SetCookie(w, &http.Cookie{Name: "gate", Value: "open"})
			http.Redirect(w, req, "https://a.test/feed", http.StatusMovedPermanently)
		case "https/feed":
			http.Redirect(w, req, "https://cdn.a.test/moved", http.StatusPermanentRedirect)
		default:
			fmt.Fprint(w, rssOf("a"))
		}
	})
	id := r.add(model.Feed{URL: "http://ann:pw@a.test/feed", Headers: map[string]string{"x-key": "k", "user-agent": "mine"}})
	chain := []string{"http://a.test/feed ann pw k mine", "https://a.test/feed ann pw k gate=open mine", "https://cdn.a.test/moved mine"}
	for poll, want := range [][]string{chain, chain, chain, chain[2:]} {
		seen = nil
		r.pollOne(id)
		equal(t, fmt.Sprint("requests of poll ", poll+1), seen, want)
	}
}

func TestPermanentRedirectIsRemembered(t *testing.T) {
	status, target, body := http.StatusMovedPermanently, "/new", rssOf("a")
	var validated string
	r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("If-None-Match") != "" {
			validated = req.URL.Path
		}
		switch req.URL.Path {
		case "/old":
			http.Redirect(w, req, target, status)
		case target, "/edited":
			w.Header().Set("ETag", "x")
			fmt.Fprint(w, body)
		default:
			http.NotFound(w, req)
		}
	})
	id := r.add(model.Feed{URL: "https://a.test/old"})
	for i, s := range []int{301, 301, 302, 308, 301, 301} {
		equal(t, fmt.Sprint("moved before poll ", i+1), r.info(id).Status.MovedTo, "")
		status = s
		r.pollOne(id)
		r.restart()
	}
	equal(t, "moved", r.info(id).Status.MovedTo, "https://a.test/new")
	body = rssOf("b", "a")
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"b"})

	target, validated = "/newer", ""
	for range failuresToAlert {
		r.expect(id, Failed)
	}
	r.expect(id, Unchanged)
	equal(t, "the only URL that got the ETag", validated, "/new")

	r.pollOne(id)
	r.pollOne(id)
	equal(t, "moved again", r.info(id).Status.MovedTo, "https://a.test/newer")
	r.edit(id, func(f *model.Feed) { f.URL = "https://a.test/edited" })
	r.expect(id, Changed)
	equal(t, "moved after an edit", r.info(id).Status.MovedTo, "")
}

func TestARememberedRedirectThatIsGoneIsForgotten(t *testing.T) {
	moved := true
	r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
		switch {
		case moved && req.URL.Path == "/old":
			http.Redirect(w, req, "/new", http.StatusMovedPermanently)
		case !moved && req.URL.Path == "/new":
			w.WriteHeader(http.StatusGone)
		default:
			fmt.Fprint(w, rssOf("a"))
		}
	})
	id := r.add(model.Feed{URL: "https://a.test/old"})
	for range movesToRemember {
		r.pollOne(id)
	}
	moved = false
	contains(t, r.expect(id, Failed).Err, "410")
	r.edit(id, func(f *model.Feed) { f.Disabled = "" })
	r.expect(id, Unchanged)
}

func TestFailuresSayWhatHappened(t *testing.T) {
	raw := func(w http.ResponseWriter, reply string) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, reply)
		conn.Close()
	}
	cases := map[string]http.HandlerFunc{
		"404 Not Found; check the URL": http.NotFound,
		"check the feed's username":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"is empty":                     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
		"has never sent the document":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) },
		"limit of 10 times": func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, req.RequestURI, http.StatusFound)
		},
		"not a web address": func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, "about:hunter2", http.StatusFound)
		},
		"cut off": func(w http.ResponseWriter, _ *http.Request) {
			raw(w, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<rss>")
		},
		"without a reply": func(w http.ResponseWriter, _ *http.Request) { raw(w, "") },
		"malformed HTTP":  func(w http.ResponseWriter, req *http.Request) { raw(w, req.RequestURI+"\r\n\r\n") },
		"gzip compression is damaged": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, rssOf("a"))
		},
		"larger than the limit of 2.0 MB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "2000001")
		},
		"raise polling.max_body": func(w http.ResponseWriter, req *http.Request) { // compresses well, and never ends
			w.Header().Set("Content-Encoding", "gzip")
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for zeros := make([]byte, 1<<20); req.Context().Err() == nil; w.(http.Flusher).Flush() {
				fmt.Fprintf(z, "%s", zeros)
				z.Flush()
			}
		},
	}
	r := newRig(t, Options{MaxBody: 2_000_000}, nil)
	for want, handler := range cases {
		id := r.add(model.Feed{URL: serve(t, handler) + "/hunter2?token=hunter2"})
		contains(t, r.expect(id, Failed).Err, want)
		contains(t, r.info(id).Status.Error, want)
		logged := r.logs.take()
		if contains(t, logged, want); strings.Contains(logged, "hunter2") {
			t.Errorf("a secret is in %s", logged)
		}
		r.expect(id, Failed)
		equal(t, "the log of a second failure", r.logs.take(), "")
	}
}

func TestServersThatNeverFinish(t *testing.T) {
	r := newRig(t, Options{Timeout: 100 * time.Millisecond}, nil)
	for _, start := range []string{"", "<rss>"} {
		id := r.add(model.Feed{URL: serve(t, func(w http.ResponseWriter, req *http.Request) {
			if start != "" {
				fmt.Fprint(w, start)
				w.(http.Flusher).Flush()
			}
			<-req.Context().Done()
		})})
		contains(t, r.expect(id, Failed).Err, "within 100ms")
	}
}

func TestGuard(t *testing.T) {
	var requests atomic.Int32
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, rssOf("a"))
	})
	r := newRig(t, Options{AllowNetworks: []netip.Prefix{}}, nil)
	user, err := r.store.AddUser("ann")
	check(t, err)
	r.expect(r.add(model.Feed{URL: base + "/1", AllowPrivate: true}), Changed)
	theirs := r.add(model.Feed{URL: base + "/2", AllowPrivate: true, UserID: user.ID})
	for _, id := range []int64{r.add(model.Feed{URL: base + "/3"}), theirs} {
		if _, blocked := errors.AsType[*netguard.BlockedError](r.expect(id, Failed).Err); !blocked {
			t.Errorf("feed %d was not blocked", id)
		}
	}
	equal(t, "requests", requests.Load(), 1)

	r.options.UserNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	check(t, r.Configure(r.options))
	r.expect(theirs, Changed)
}

func TestProxy(t *testing.T) {
	direct := serve(t, http.NotFound)
	r := newRig(t, Options{Proxy: serve(t, func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, rssOf(req.RequestURI)) })}, nil)
	doc, err := r.Preview(t.Context(), model.Feed{URL: direct + "/feed"})
	check(t, err)
	equal(t, "what the proxy was asked for", doc.Entries[0].Title, direct+"/feed")
}
