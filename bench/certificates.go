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
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"os"
	"time"
)

// timestamps stands for the proofs of logging that a public certificate carries.
var timestamps = pkix.Extension{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 11129, 2, 4, 2}, Value: make([]byte, 245)}

type authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// issueCertificates returns a chain for each of so many hosts, and writes their
// root to a file. As on the public web, some have RSA keys throughout, and the
// others a P-256 key under a P-384 intermediate.
func issueCertificates(hosts int, rootFile string) ([]tls.Certificate, error) {
	var failures []error
	keep := func(key crypto.Signer, err error) crypto.Signer {
		failures = append(failures, err)
		return key
	}
	rootKey := keep(rsa.GenerateKey(rand.Reader, 2048))
	middleKeys := []crypto.Signer{keep(rsa.GenerateKey(rand.Reader, 2048)), keep(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))}
	leafKeys := []crypto.Signer{keep(rsa.GenerateKey(rand.Reader, 2048)), keep(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}

	root := authority{authorityTemplate("Root"), rootKey}
	signed, err := root.sign(root.certificate, rootKey)
	if err != nil {
		return nil, err
	}
	root.certificate = signed
	var middles []authority
	for i, name := range []string{"RSA intermediate", "ECDSA intermediate"} {
		signed, err := root.sign(authorityTemplate(name), middleKeys[i])
		if err != nil {
			return nil, err
		}
		middles = append(middles, authority{signed, middleKeys[i]})
	}
	chains := make([]tls.Certificate, hosts)
	for host := range chains {
		middle, key := middles[host%2], leafKeys[host%2]
		leaf, err := middle.sign(leafTemplate(hostName(host)), key)
		if err != nil {
			return nil, err
		}
		chains[host] = tls.Certificate{Certificate: [][]byte{leaf.Raw, middle.certificate.Raw}, PrivateKey: key, Leaf: leaf}
	}
	return chains, os.WriteFile(rootFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.certificate.Raw}), 0o600)
}

func authorityTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:  pkix.Name{Organization: []string{"Benchmark"}, CommonName: name},
		KeyUsage: x509.KeyUsageCertSign, IsCA: true,
	}
}

func leafTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name, "www." + name},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IssuingCertificateURL: []string{"http://authority.test/intermediate"},
		CRLDistributionPoints: []string{"http://authority.test/revoked"},
		ExtraExtensions:       []pkix.Extension{timestamps},
	}
}

func (a authority) sign(template *x509.Certificate, key crypto.Signer) (*x509.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(48*time.Hour)
	template.BasicConstraintsValid = true
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
