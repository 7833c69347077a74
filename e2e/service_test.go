package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

func get(t *testing.T, url, key string) (status int, body string) {
	return getWith(t, http.DefaultClient, url, key)
}

func getWith(t *testing.T, client *http.Client, url, key string) (status int, body string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(key))
	}
	resp, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

func TestSystemdNotifyProtocol(t *testing.T) {
	t.Parallel()
	short, err := os.MkdirTemp("/tmp", "notify") // a socket's path is limited
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	socket, err := net.ListenPacket("unixgram", filepath.Join(short, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	expect := func(prefix string) {
		t.Helper()
		_ = socket.SetReadDeadline(time.Now().Add(waitLimit))
		for buffer := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(buffer)
			if err != nil {
				t.Fatalf("waiting for %q: %v", prefix, err)
			}
			if strings.HasPrefix(string(buffer[:n]), prefix) {
				return
			}
		}
	}

	s := newSite(t, 2, "")
	s.env = append(s.env, "NOTIFY_SOCKET="+socket.LocalAddr().String(), "WATCHDOG_USEC=900000")
	daemon := s.daemon()
	expect("READY=1\nSTATUS=feeds: 2 (0 failing), webhooks: 1 (0 failing), pending deliveries: 0")
	expect("WATCHDOG=1")
	daemon.signal(syscall.SIGHUP)
	expect("RELOADING=1\nMONOTONIC_USEC=")
	expect("READY=1")
	daemon.signal(syscall.SIGTERM)
	expect("STOPPING=1")
	if status := daemon.wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestMetricsOverTLS(t *testing.T) {
	long.Only(t)
	t.Parallel()
	// A test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	private, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, 2, "")
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	config, _ := os.ReadFile(s.path("config.yaml"))
	s.write("config.yaml", "listen: 127.0.0.1:0\ntls: {cert_file: cert.pem, key_file: key.pem}"+string(config))
	key := s.run("keys", "create")
	s.run("webhooks", "pause", "sink")

	daemon := s.daemon()
	base := daemon.await(`listen=(https://\S+)`)[1]
	if status, _ := getWith(t, lender.Client(), base+"/metrics", ""); status != http.StatusUnauthorized {
		t.Errorf("without a key: %d", status)
	}
	expect := func(lines ...string) {
		t.Helper()
		deadline := time.Now().Add(waitLimit)
		for len(lines) > 0 {
			_, metrics := getWith(t, lender.Client(), base+"/metrics", key)
			if strings.Contains(metrics, "\nfeedlatch_"+lines[0]+"\n") {
				lines = lines[1:]
			} else if time.Now().After(deadline) || strings.Contains(metrics, "feed0") {
				t.Fatalf("want %q, and no feed's name, in:\n%s", lines[0], metrics)
			}
		}
	}
	s.publishRound()
	expect("pending_deliveries 2", `verdicts_total{verdict="new"} 2`, `polls_total{outcome="changed"} 2`, "feeds 2", "healthy 1")
	s.run("webhooks", "resume", "sink")
	expect(`attempts_total{outcome="succeeded"} 2`, "pending_deliveries 0", "oldest_pending_delivery_age_seconds 0")
	daemon.stop()
}

func TestReloadsLoseNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, 10, "")
	config, _ := os.ReadFile(s.path("config.yaml"))
	daemon := s.daemon()
	for round := range long.Or(4, 10) {
		s.publishRound()
		poll := start(t, s.command("feeds", "poll", "--all"))
		// The webhook is renamed, and then its timeout changes.
		next := strings.Replace(string(config), "name: sink", "name: sink"+strings.Repeat("s", round), 1)
		s.write("config.yaml", next+[]string{"", "delivery: {timeout: 30s}\n"}[round%2])
		s.run("reload")
		poll.wait()
	}
	if repeats := s.awaitAll(); repeats > 0 {
		t.Errorf("%d deliveries were sent again", repeats)
	}
	daemon.stop()
}
