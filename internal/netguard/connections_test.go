package netguard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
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
				key := poolKey{permit: adminFeed, handshake: publicHandshake}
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
