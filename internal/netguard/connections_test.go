package netguard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
)

func TestIdleConnectionsMakeWay(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		transports, _ := newTransports(t, openedOnly, "")
		transports.connections = make(chan struct{}, 2)
		for i := range 6 {
			s := httptest.NewUnstartedServer(accept)
			s.EnableHTTP2 = http2
			s.StartTLS()
			t.Cleanup(s.Close)
			if i == 0 { // All test servers have one certificate.
				key := poolKey{permit: adminFeed, resume: true}
				transports.pools[key] = transports.newPool(key, s.Client().Transport.(*http.Transport).TLSClientConfig)
			}
			wantRefusal(t, fmt.Sprint("server ", i, ", HTTP/2: ", http2), get(transports, adminFeed, s.URL), "")
		}
	}
}

func TestNoConnectionToSpareIsAShortage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := memnet.New(t)
		open := make(chan struct{}, 10)
		network.Handle("*", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			open <- struct{}{}
			time.Sleep(time.Minute)
		}))
		transports := must(NewTransports(Rules{}, ""))
		transports.connections = make(chan struct{}, 2)
		send := func(host string) error {
			req := must(http.NewRequestWithContext(WithNetwork(t.Context(), network), http.MethodGet, "http://"+host, nil))
			resp, err := transports.For(adminFeed).RoundTrip(req)
			if err == nil {
				resp.Body.Close()
			}
			return err
		}
		for _, host := range []string{"a.test", "b.test"} {
			go func() { wantRefusal(t, host, send(host), "") }()
		}
		synctest.Wait()
		if err := send("c.test"); !httpfail.IsShortage(err) || len(open) != 2 {
			t.Errorf("got %v, with %d requests made", err, len(open))
		}
		time.Sleep(time.Minute)
		wantRefusal(t, "once the others are idle", send("c.test"), "")
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestIdleHTTP2ConnectionsAreBounded(t *testing.T) {
	const bound = manyConnections + dialsPerSweep
	if MaxConnections() < 2*bound {
		t.Skip("the limit on open files is the lower bound")
	}
	ts := httptest.NewUnstartedServer(accept)
	ts.Config.Protocols = new(http.Protocols)
	ts.Config.Protocols.SetUnencryptedHTTP2(true) // which spares the test a thousand handshakes
	ts.Start()
	defer ts.Close()
	transports, ns := newTransports(t, openedOnly, "")
	pool, err := guarded{transports, adminFeed}.poolFor(httptest.NewRequest(http.MethodGet, ts.URL, nil), false)
	if err != nil {
		t.Fatal(err)
	}
	pool.Protocols = ts.Config.Protocols
	most := 0
	for i := range bound + 10 {
		name := "host" + strconv.Itoa(i) + ".test"
		ns.set(name, opened)
		if err := get(transports, adminFeed, strings.Replace(ts.URL, opened, name, 1)); err != nil {
			t.Fatal(err)
		}
		most = max(most, len(transports.connections))
	}
	if most < manyConnections || most > bound {
		t.Errorf("%d connections were open, want %d to %d", most, manyConnections, bound)
	}
}
