package config

import (
	"strings"
	"testing"
)

// No name here is looked up, and no address is dialled.
func TestOnlyPrivateURLsOfTheCommandLineGetAllowPrivate(t *testing.T) {
	for url, want := range map[string]bool{
		"https://93.184.216.34/feed": false, "https://[2606:2800:220:1::1]/": false,
		"https://127.0.0.1:8443/": true, "https://localhost/": true, "https://192.168.1.20/": true,
		"https://bridge/feed": true, "https://nas.home.arpa/": true, "https://ci.internal./": true,
	} {
		c, err := Flags{Feeds: []string{url}, Webhooks: []string{url}, DataDir: t.TempDir()}.Load(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if c.Objects.Feeds[0].AllowPrivate != want || c.Objects.Webhooks[0].AllowPrivate != want {
			t.Errorf("%s: want allow_private %v", url, want)
		}
	}
	plain := Flags{Webhooks: []string{"http://93.184.216.34/"}, DataDir: t.TempDir()}
	if _, err := plain.Load(t.Context()); err == nil || !strings.Contains(err.Error(), "--allow-private") {
		t.Errorf("plain HTTP to a public host must be asked for; got %v", err)
	}
	for _, url := range []string{"https://example.org/", "https://me.github.io/", "https://example.co.za/"} {
		if hasLocalName(url) {
			t.Errorf("%s is taken for local", url)
		}
	}
}
