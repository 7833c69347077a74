package netguard

import (
	"net/http"
	"net/url"
	"testing"
)

func TestQueriesAreEscaped(t *testing.T) {
	targets := make(chan string, 1)
	s := newServer(t, opened+":0", http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { targets <- req.RequestURI }))
	transports, _ := newTransports(t, openedOnly, "")
	for query, want := range map[string]string{
		`q=high tide&t="é"`:    "/?q=high%20tide&t=%22%C3%A9%22",
		"q=caf\xe9":            "/?q=caf%E9",
		"a=%20+b&c[]=100%&d=|": "/?a=%20+b&c[]=100%&d=|",
	} {
		wantRefusal(t, query, get(transports, adminHook, s.url+"/?"+query), "")
		select {
		case got := <-targets:
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		default:
			t.Errorf("the server refused the request for %q", query)
		}
	}
}

// This test only looks names up, and dials none of their addresses.
func TestAllowPrivateEndsAtAPublicHost(t *testing.T) {
	transports, ns := newTransports(t, Rules{}, "")
	ns.set("public.test", "93.184.216.34")
	ns.set("xn--bcher-kva.test", "93.184.216.34")
	ns.set("both.test", opened, "93.184.216.34")
	ns.set("nas.test", opened)
	const refused = "does not cover a redirect"
	for _, tc := range []struct{ from, to, refusal string }{
		{"public.test", opened, refused},
		{"93.184.216.34", opened, refused},
		{"both.test", opened, refused},
		{"unknown.test", opened, refused},
		{"nas.test", closed, ""},
		{closed, "nas.test", ""},
		{"bücher.test", "xn--bcher-kva.test:8080", ""},
	} {
		permit := transports.AfterRedirect(t.Context(), Permit{Admin: true, Private: true}, &url.URL{Host: tc.from}, &url.URL{Host: tc.to})
		wantRefusal(t, tc.from+" to "+tc.to, Rules{}.CheckURL(permit, "http://"+opened), tc.refusal)
	}
}

func TestSameOrigin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://a.test", "https://A.test:443/x"}: true,
		{"http://a.test", "https://a.test"}:        true,
		{"https://a.test", "http://a.test"}:        false,
		{"https://a.test", "https://a.test:8443"}:  false,
		{"http://a.test:81", "https://a.test"}:     false,

		{"https://Bücher.test", "https://xn--bcher-kva.test"}: true,
		{"https://xn--bcher-kva.test", "https://bücher.test"}: true,
		{"https://bücher.test", "https://bucher.test"}:        false,
	} {
		home, _ := url.Parse(pair[0])
		other, _ := url.Parse(pair[1])
		if got := SameOrigin(home, other); got != want {
			t.Errorf("%v: got %t", pair, got)
		}
	}
}
