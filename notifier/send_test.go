package notifier

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/store/model"
)

// The tests in this file send over real sockets, to servers of their own on loopback.

const pathToken = "T0k3nInThePath"

func serveLoopback(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// writeRaw answers a request with bytes that need not be HTTP, and hangs up.
func writeRaw(reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, reply)
			conn.Close()
		}
	}
}

// stall writes a status, if there is one, and then waits for the sender to leave.
func stall(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		if code != 0 {
			w.WriteHeader(code)
			_, _ = io.WriteString(w, "drip")
			_ = http.NewResponseController(w).Flush()
		}
		<-req.Context().Done()
	}
}

func TestReplies(t *testing.T) {
	const short = 2 * time.Second
	for name, tc := range map[string]struct {
		handler      http.HandlerFunc
		timeout      time.Duration
		code         int
		reply, error string
	}{
		"accepted":  {handler: writeRaw("HTTP/1.1 202 Accepted\r\n\r\nthanks"), code: 202, reply: "thanks"},
		"refused":   {handler: writeRaw("HTTP/1.1 401 No\r\n\r\nwho?"), code: 401, reply: "who?", error: "the receiver answered 401 Unauthorized"},
		"not UTF-8": {handler: writeRaw("HTTP/1.1 200 OK\r\n\r\ncaf\xe9"), code: 200, reply: "caf\uFFFD"},
		"cut short": {handler: writeRaw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nha"), code: 200, reply: "ha"},
		"hung up":   {handler: writeRaw(""), error: "closed the connection without a reply"},
		"not HTTP":  {handler: writeRaw("what is /" + pathToken + "\r\n\r\n"), error: "malformed HTTP"},
		"upgraded":  {handler: writeRaw("HTTP/1.1 101 X\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nframes"), code: 101, error: "101"},
		"silent":    {handler: stall(0), timeout: 50 * time.Millisecond, error: "no reply within 50ms"},
		"dripping":  {handler: stall(200), timeout: short, code: 200, reply: "drip"},
		"redirected": {code: 302, error: "a redirect is not followed", handler: func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path != "/elsewhere" {
				http.Redirect(w, req, "/elsewhere", http.StatusFound)
			}
		}},
		"endless": {timeout: time.Hour, code: 200, reply: strings.Repeat("€", replyKept/3), handler: func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(bytes.Repeat([]byte("€"), 1000))
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{Timeout: tc.timeout})
			_, a := r.ping(r.addWebhook(model.Webhook{URL: serveLoopback(t, tc.handler).URL + "/" + pathToken, AllowPrivate: true}))
			r.equal("success, code and reply", []any{a.Status == model.Success, a.Code, a.Reply}, []any{tc.error == "", tc.code, tc.reply})
			r.contains("the error", a.Error, tc.error)
			if strings.Contains(a.Error, pathToken) {
				t.Errorf("the error holds the URL: %s", a.Error)
			}
		})
	}
}

func TestConnectionErrorsAreReadable(t *testing.T) {
	t.Parallel()
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain, closed := serveLoopback(t, nil), serveLoopback(t, nil)
	closed.Close()

	r := newRig(t, Options{})
	for url, want := range map[string]string{
		closed.URL: "connection refused",
		secure.URL: "the receiver's certificate is not accepted: ",
		strings.Replace(plain.URL, "http", "https", 1): "the receiver does not speak TLS on this port",
	} {
		_, a := r.ping(r.addWebhook(model.Webhook{Name: want, URL: url + "/" + pathToken, AllowPrivate: true}))
		if !strings.HasPrefix(a.Error, want) {
			t.Errorf("got %q, want %q", a.Error, want)
		}
	}

	r.configure(Options{Proxy: closed.URL})
	_, a := r.ping(r.addWebhook(model.Webhook{URL: plain.URL, AllowPrivate: true}))
	r.equal("through a proxy", a.Error, "cannot reach the proxy: connection refused")
}

func TestEchoedSecretsAreMasked(t *testing.T) {
	t.Parallel()
	secret := NewSecret("item")
	server := serveLoopback(t, func(w http.ResponseWriter, req *http.Request) {
		user, password, _ := req.BasicAuth()
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintln(w, req.RequestURI, strings.ReplaceAll(req.URL.Path, "/", `\/`), req.URL.Query().Get("key"), user, password,
			req.Header.Get("Authorization"), strings.TrimPrefix(req.Header.Get("X-Token"), "Bearer "), secret, req.UserAgent(), req.Host,
			`{"ok":true,"webhooks":1}`)
	})
	r := newRig(t, Options{UserAgent: "tester/1"})
	_, a := r.ping(r.addWebhook(model.Webhook{
		URL:     strings.Replace(server.URL, "//", "//me:passw0rd@", 1) + "/webhooks/" + pathToken + "?key=in+the%2Fquery&wait=true",
		Headers: map[string]string{"X-Token": "Bearer in-a-header", "Host": "virtual.test"},
		Secret:  secret, AllowPrivate: true,
	}))
	r.equal("reply", a.Reply, `***?*** *** *** me *** Basic *** *** *** tester/1 *** {"ok":true,"webhooks":1}`+"\n")
}

func TestSecretAtTheCutIsMaskedWhole(t *testing.T) {
	t.Parallel()
	server := serveLoopback(t, writeRaw("HTTP/1.1 200 OK\r\n\r\n"+strings.Repeat(".", replyKept-8)+pathToken+"€€€"))
	r := newRig(t, Options{})
	_, a := r.ping(r.addWebhook(model.Webhook{URL: server.URL + "/" + pathToken, AllowPrivate: true}))
	r.equal("the reply's end", []any{strings.TrimLeft(a.Reply, "."), utf8.ValidString(a.Reply)}, []any{"***€", true})
}

func TestGuardJudgesEachAttemptByItsOwnerAndThePresentOptions(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := serveLoopback(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	r := newRig(t, Options{})
	user, err := r.store.AddUser("ada")
	r.must(err)
	admins := r.addWebhook(model.Webhook{URL: server.URL})
	users := r.addWebhook(model.Webhook{URL: server.URL, UserID: user.ID, AllowPrivate: true})

	loopback := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	for _, tc := range []struct {
		opts Options
		open int64
	}{{Options{AllowNetworks: loopback}, admins}, {Options{UserNetworks: loopback}, users}, {Options{}, 0}} {
		r.configure(tc.opts)
		for _, id := range []int64{admins, users} {
			_, a := r.ping(id)
			r.equal("blocked", strings.HasPrefix(a.Error, "blocked: 127.0.0.1 is a loopback address"), id != tc.open)
		}
	}
	r.equal("requests", requests.Load(), int32(2))
}

func TestBadOptionsLeaveTheOldOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Timeout: time.Minute})
	for _, opts := range []Options{{Timeout: -1}, {Retention: -1}, {Retries: []time.Duration{1, -1}}, {Proxy: "proxy.test"}} {
		if r.Configure(opts) == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
	r.equal("timeout", r.settings.Load().Client.Timeout, time.Minute)
}

func TestPostOnAConnectionThatTheReceiverClosesIsRepeatedAtOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var accepted []int64
	used := map[string]bool{}
	// Each connection serves one request, and is closed when the second comes.
	server := serveLoopback(t, func(w http.ResponseWriter, req *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if used[req.RemoteAddr] {
			delete(used, req.RemoteAddr)
			writeRaw("")(w, req)
			return
		}
		used[req.RemoteAddr] = true
		id, _ := model.ParseDeliveryID(req.Header.Get("Webhook-Id"))
		accepted = append(accepted, id.Event)
	})
	r := newRig(t, Options{})
	r.addWebhook(model.Webhook{URL: server.URL, AllowPrivate: true})
	events := r.publish(6)
	r.drain(Summary{Succeeded: 6})
	mu.Lock()
	defer mu.Unlock()
	r.equal("accepted", accepted, events)
}
