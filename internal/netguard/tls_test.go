package netguard

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/internal/testkit/tlstest"
)

func wantCause(t *testing.T, err error, want string) {
	t.Helper()
	cause := ""
	if err != nil {
		cause, _ = httpfail.Describe(err, "server")
	}
	if (err == nil) != (want == "") || !strings.Contains(cause, want) {
		t.Errorf("got %q, want %q", cause, want)
	}
}

func TestAwkwardServers(t *testing.T) {
	root := tlstest.New(t, "Root", nil)
	middle, me, stranger := tlstest.New(t, "Middle", root), tlstest.New(t, "me", root), tlstest.New(t, "stranger", nil)
	trusting := TLS{CAFile: root.File}
	roots, _ := trusting.Config()
	serve := func(c *tlstest.Certificate, config *tls.Config) string { return c.Serve(t, config, accept).URL }

	private := serve(tlstest.New(t, "a", root), &tls.Config{})
	partial := serve(tlstest.New(t, "b", middle), &tls.Config{})
	mutual := serve(tlstest.New(t, "c", root), &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: roots.RootCAs})
	old := serve(tlstest.NewRSA(t, "d", root), &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}})

	// Each refusal follows a success, whose connection it must not get.
	transports, _ := newTransports(t, openedOnly, "")
	for _, tc := range []struct {
		url   string
		tls   TLS
		cause string
	}{
		{private, trusting, ""},
		{private, TLS{}, `unknown authority, "Root"`},
		{partial, TLS{CAFile: middle.File}, ""},
		{partial, trusting, `its chain lacks the intermediate certificate "Middle"`},
		{mutual, TLS{CAFile: root.File, CertFile: me.File, KeyFile: me.KeyFile}, ""},
		{mutual, trusting, "wants a client certificate"},
		{mutual, TLS{CAFile: root.File, CertFile: stranger.File, KeyFile: stranger.KeyFile}, "does not accept the client certificate"},
		{old, TLS{CAFile: root.File, Legacy: true}, ""},
		{old, trusting, "only RSA key exchange (set tls.legacy)"},
		{private, TLS{CAFile: root.File, Legacy: true}, ""},
	} {
		wantCause(t, get(transports, adminFeed.WithTLS(tc.tls, tc.url), tc.url), tc.cause)
	}
}

func TestClientCertificateStaysWithItsOrigin(t *testing.T) {
	root := tlstest.New(t, "Root", nil)
	host, me := tlstest.New(t, "host", root), tlstest.New(t, "me", root)
	clients := make(chan string, 2)
	other := host.Serve(t, &tls.Config{ClientAuth: tls.RequestClientCert}, func(_ http.ResponseWriter, r *http.Request) {
		clients <- tlstest.Client(r)
	})
	home := host.Serve(t, &tls.Config{ClientAuth: tls.RequestClientCert}, func(w http.ResponseWriter, r *http.Request) {
		clients <- tlstest.Client(r)
		http.Redirect(w, r, other.URL, http.StatusFound)
	})
	transports, _ := newTransports(t, openedOnly, "")
	settings := TLS{CAFile: root.File, CertFile: me.File, KeyFile: me.KeyFile}

	// The same certificate has an open connection to the other origin, for another feed.
	for _, tc := range []struct {
		url  string
		want []string
	}{{other.URL, []string{"me"}}, {home.URL, []string{"me", ""}}} {
		wantCause(t, get(transports, adminFeed.WithTLS(settings, tc.url), tc.url), "")
		var got []string
		for len(clients) > 0 {
			got = append(got, <-clients)
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("the servers saw the clients %q, want %q", got, tc.want)
		}
	}
}

func TestProxyIsNotGreetedWithAFeedsSettings(t *testing.T) {
	root := tlstest.New(t, "Root", nil)
	proxy := tlstest.New(t, "proxy", root).Serve(t, &tls.Config{}, accept)
	transports, _ := newTransports(t, openedOnly, proxy.URL)
	url := "http://" + opened
	wantCause(t, get(transports, adminFeed.WithTLS(TLS{CAFile: root.File}, url), url), "the proxy's certificate is not accepted")
}

func TestTLSFiles(t *testing.T) {
	me, other := tlstest.New(t, "me", nil), tlstest.New(t, "other", nil)
	write := func(data string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	text, _ := os.ReadFile(me.File)
	fromWindows := write("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))
	for settings, key := range map[TLS]string{
		{CAFile: fromWindows, CertFile: fromWindows, KeyFile: me.KeyFile}: "",
		{CAFile: me.KeyFile}:                        "ca_file",
		{CAFile: me.File + ".missing"}:              "ca_file",
		{CAFile: write(string(me.Leaf.Raw))}:        "ca_file",
		{CertFile: me.KeyFile, KeyFile: me.File}:    "cert_file",
		{CertFile: me.File, KeyFile: other.KeyFile}: "key_file",
	} {
		_, err := settings.Config()
		file, _ := errors.AsType[*FileError](err)
		if (err == nil) != (key == "") || err != nil && file.Key != key {
			t.Errorf("%+v: got %v, want an error of %q", settings, err, key)
		}
	}
}
