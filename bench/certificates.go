package main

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
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// issueCertificates returns a chain for each of so many hosts, and writes their
// root to a file. As on the public web, some have RSA keys throughout, and the
// others a P-256 key under a P-384 intermediate.
func issueCertificates(hosts int, rootFile string) (map[netip.Addr]tls.Certificate, error) {
	var failures []error
	key := func(key crypto.Signer, err error) crypto.Signer {
		failures = append(failures, err)
		return key
	}
	rsaKey := func() crypto.Signer { return key(rsa.GenerateKey(rand.Reader, 2048)) }
	rootKey := rsaKey()
	intermediateKeys := []crypto.Signer{rsaKey(), key(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))}
	leafKeys := []crypto.Signer{rsaKey(), key(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}

	sign := func(c, issuer *x509.Certificate, key, issuerKey crypto.Signer) []byte {
		der, err := x509.CreateCertificate(rand.Reader, c, issuer, key.Public(), issuerKey)
		failures = append(failures, err)
		return der
	}
	root, intermediate := template("Root", nil), template("Intermediate", nil)
	chains := map[netip.Addr]tls.Certificate{}
	for kind, issuerKey := range intermediateKeys {
		issuer := sign(intermediate, root, issuerKey, rootKey)
		for host := kind; host < hosts; host += len(intermediateKeys) {
			address := hostAddress(host)
			leaf := sign(template(address.String(), address.AsSlice()), intermediate, leafKeys[kind], issuerKey)
			chains[address] = tls.Certificate{Certificate: [][]byte{leaf, issuer}, PrivateKey: leafKeys[kind]}
		}
	}
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(root, root, rootKey, rootKey)})
	return chains, errors.Join(append(failures, os.WriteFile(rootFile, encoded, 0o600))...)
}

// template describes a host's certificate, or an authority's if address is nil.
func template(name string, address net.IP) *x509.Certificate {
	c := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(48 * time.Hour),
		BasicConstraintsValid: true, IsCA: address == nil,
	}
	if address != nil {
		c.IPAddresses = []net.IP{address}
	}
	return c
}
