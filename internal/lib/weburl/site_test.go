package weburl

import "testing"

func TestSites(t *testing.T) {
	for host, want := range map[string]string{
		"News.Example.co.uk.:8443": "example.co.uk", "ann.github.io": "ann.github.io", "www.Bücher.test": "xn--bcher-kva.test",
		"127.1.0.1:81": "127.1.0.1", "[::1]": "::1", "intranet": "intranet",
	} {
		if got := SiteOf("https://" + host); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}
