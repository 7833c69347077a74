package netguard

import (
	"errors"
	"net/http"
	"net/netip"
	"testing"
	"testing/synctest"

	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
)

func TestAnotherNetworkIsGuardedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := memnet.New(t)
		network.Handle("public.test", http.NotFoundHandler())
		network.HandleAt("inside.test", netip.MustParseAddr(closed), http.NotFoundHandler())
		ctx := WithNetwork(t.Context(), network)
		transports, err := NewTransports(Rules{}, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			url     string
			permit  Permit
			blocked bool
		}{
			{"https://public.test/", Permit{Webhook: true}, false},
			{"http://public.test/", Permit{}, false},
			{"http://public.test/", Permit{Webhook: true}, true},
			{"https://inside.test/", Permit{}, true},
			{"https://inside.test/", Permit{Admin: true, Private: true}, false},
		} {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
			resp, sendErr := transports.For(c.permit).RoundTrip(req)
			if sendErr == nil {
				resp.Body.Close()
			}
			for _, err := range []error{sendErr, Rules{}.Vet(ctx, c.permit, c.url)} {
				_, blocked := errors.AsType[*BlockedError](err)
				if blocked != c.blocked || !blocked && err != nil {
					t.Errorf("%s for %+v: got %v, want blocked = %t", c.url, c.permit, err, c.blocked)
				}
			}
		}
	})
}
