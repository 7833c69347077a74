package config

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/tlstest"
)

func TestAnExpiredClientCertificateIsAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		me := tlstest.New(t, "me", nil)
		file := fmt.Sprintf("feeds:\n  - url: https://example.org/feed\n    tls: {cert_file: %q, key_file: %q}\n", me.File, me.KeyFile)
		if got := load(t, file).Warnings; len(got) > 0 {
			t.Errorf("while it is valid: %q", got)
		}
		time.Sleep(time.Until(me.Leaf.NotAfter) + time.Second)
		got := load(t, file).Warnings
		if len(got) != 1 || !strings.Contains(got[0], ":3: feeds[0].tls.cert_file: the certificate expired at 2000-01-01T01:00:00Z") {
			t.Errorf("once it has expired: %q", got)
		}
	})
}
