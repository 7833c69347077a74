package netguard

import (
	"net/url"
	"testing"
)

func TestProxyExceptions(t *testing.T) {
	p, err := parseProxy("http://proxy.test", []string{"Corp.test", "*.lan.test", ".bücher.test", "10.0.0.0/8", "fd00::1"})
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]bool{
		"corp.test": false, "git.CORP.test.:8443": false, "nas.lan.test": false, "xn--bcher-kva.test": false,
		"10.1.2.3": false, "[::ffff:10.1.2.3]": false, "[fd00::1]:80": false,
		"notcorp.test": true, "corp.test.example": true, "192.168.0.1": true, "[fd00::2]": true,
	} {
		if got := p.carries(&url.URL{Host: host}); got != want {
			t.Errorf("%s: through the proxy: %t", host, got)
		}
	}
	for _, wrong := range []string{"", "*", "http://corp.test", "corp.test:80", "a.test,b.test", "10.0.0.0/33", "10.0.0"} {
		if _, err := parseProxy("", []string{wrong}); err == nil {
			t.Errorf("%q is taken for an exception", wrong)
		}
	}
}

func TestExceptionsAreDialledAndJudged(t *testing.T) {
	proxy, good := newServer(t, opened+":0", accept), newServer(t, opened+":0", accept)
	bad := newServer(t, closed+":"+good.port, accept)
	transports, ns := newTransports(t, openedOnly, proxy.url)
	transports.proxy.domains = []string{"corp.test"}
	ns.set("open.corp.test", opened)
	ns.set("inside.corp.test", closed)

	wantRefusal(t, "exception", get(transports, adminFeed, "http://open.corp.test:"+good.port), "")
	wantRefusal(t, "closed exception", get(transports, adminFeed, "http://inside.corp.test:"+good.port), closed)
	proxy.wantConnections(t, 0)
	wantRefusal(t, "other", get(transports, adminFeed, "http://other.test:"+good.port), "")
	proxy.wantConnections(t, 1)
	good.wantConnections(t, 1)
	bad.wantConnections(t, 0)
}
