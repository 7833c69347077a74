package httpfail

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const (
	maxIssuer = 60 // characters

	inFile = "the operator sets tls in the configuration file"
)

// describeTLS returns no cause for an error that is not one of TLS.
func describeTLS(err error, peer string) (cause, remedy string) {
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, remedy = describeCertificate(refused)
		return "the " + peer + "'s certificate is not accepted: " + cause, remedy
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the " + peer + " does not speak TLS on this port", "check the URL's scheme and port"
	}
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "remote error" {
		return "", ""
	}
	// crypto/tls does not export the type of an alert that it receives.
	switch alert := strings.TrimPrefix(op.Err.Error(), "tls: "); alert {
	case "handshake failure", "insufficient security level":
		// Before TLS 1.3 both causes have this one alert.
		return "the " + peer + " refused the TLS handshake, as one does that has only RSA key exchange (set tls.legacy) " +
			"or wants a client certificate (set tls.cert_file)", inFile
	case "certificate required":
		return "the " + peer + " wants a client certificate (set tls.cert_file)", inFile
	case "bad certificate", "unknown certificate", "unknown certificate authority", "expired certificate", "revoked certificate":
		return "the " + peer + " does not accept the client certificate, or wants one: " + alert, "check tls.cert_file"
	}
	return "", ""
}

func describeCertificate(refused *tls.CertificateVerificationError) (cause, remedy string) {
	chain := refused.UnverifiedCertificates
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](refused.Err); !unknown || len(chain) == 0 {
		cause, _, _ = strings.Cut(strings.TrimPrefix(refused.Err.Error(), "x509: "), ": current time")
		return cause, "check this machine's clock and CA certificates"
	}
	leaf := chain[0]
	issuer := `"` + text.Cut(cmp.Or(leaf.Issuer.CommonName, leaf.Issuer.String()), maxIssuer) + `"`
	switch {
	case len(chain) > 1 || bytes.Equal(leaf.RawIssuer, leaf.RawSubject):
		return "it is signed by an unknown authority, " + issuer, "check this machine's CA certificates, or give a private CA as tls.ca_file"
	case len(leaf.IssuingCertificateURL) > 0:
		// A public authority signs through an intermediate, and says where browsers can fetch it.
		return "its chain lacks the intermediate certificate " + issuer, "have its owner serve the whole chain, or give the intermediate as tls.ca_file"
	}
	return "it is signed by an unknown authority, " + issuer + ": a private CA, or an intermediate that its chain lacks", "give that certificate as tls.ca_file"
}
