// Package tlstest makes certificates and TLS servers on loopback, for tests.
package tlstest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Certificate is one for 127.0.0.1 that may also sign others and name a client.
type Certificate struct {
	tls.Certificate
	File, KeyFile string
}

// New returns a certificate that issuer has signed, or a root if that is nil.
func New(t testing.TB, name string, issuer *Certificate) *Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return sign(t, name, issuer, key)
}

// NewRSA is [New] with an RSA key.
func NewRSA(t testing.TB, name string, issuer *Certificate) *Certificate {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	return sign(t, name, issuer, key)
}

func sign(t testing.TB, name string, issuer *Certificate, key crypto.Signer) *Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	parent, signer := template, crypto.PrivateKey(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
		if parent.Issuer.CommonName != parent.Subject.CommonName { // as public intermediates do
			template.IssuingCertificateURL = []string{"http://authority.test/intermediate.der"}
		}
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)

	dir := t.TempDir()
	c := &Certificate{File: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	check(t, os.WriteFile(c.File, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	check(t, os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	c.Certificate, err = tls.LoadX509KeyPair(c.File, c.KeyFile)
	check(t, err)
	return c
}

// Serve starts a server that shows c, without its issuer.
func (c *Certificate) Serve(t testing.TB, config *tls.Config, handler http.HandlerFunc) *httptest.Server {
	s := httptest.NewUnstartedServer(handler)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.TLS = config
	s.TLS.Certificates = []tls.Certificate{c.Certificate}
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// Client returns the name in a request's client certificate, or "".
func Client(r *http.Request) string {
	if len(r.TLS.PeerCertificates) == 0 {
		return ""
	}
	return r.TLS.PeerCertificates[0].Subject.CommonName
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
