package netguard

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"
)

// maxPEM bounds a file of certificates. A system's whole list has a quarter of a megabyte.
const maxPEM = 4 << 20

// TLS is what a feed or webhook changes about its connections. The files are
// read when a [Transports] first needs them, so a new one sees renewed files.
type TLS struct {
	CAFile   string // authorities to trust besides the system's
	CertFile string // a client certificate
	KeyFile  string
	Legacy   bool // also offer RSA key exchange
}

// WithTLS returns p with TLS settings. Their client certificate is offered only
// to the origin of home, whatever else is requested under the permit.
func (p Permit) WithTLS(settings TLS, home string) Permit {
	p.tls = settings
	if settings.CertFile != "" {
		p.home = home
	}
	return p
}

// toward returns the permit for connections to u, which has the client certificate only at its home.
func (p Permit) toward(u *url.URL) Permit {
	if p.tls.CertFile == "" {
		return p
	}
	home, err := url.Parse(p.home)
	if err != nil || !SameOrigin(home, u) {
		p.tls.CertFile, p.tls.KeyFile = "", ""
	}
	p.home = ""
	return p
}

// A FileError says what is wrong with one of the files of a [TLS].
type FileError struct {
	Key    string // ca_file, cert_file or key_file
	Remedy string
	Err    error
}

func (e *FileError) Error() string { return fmt.Sprintf("tls.%s: %v; %s", e.Key, e.Err, e.Remedy) }
func (e *FileError) Unwrap() error { return e.Err }

// Config reads the files. Its error is a *[FileError].
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{}
	if t.CAFile != "" {
		roots, err := withAuthorities(t.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = roots
	}
	if t.CertFile != "" {
		pair, err := keyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, err
		}
		// Config.Certificates would hold it back from a server that names other authorities.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if t.Legacy {
		config.CipherSuites = withRSAKeyExchange()
	}
	return config, nil
}

func withAuthorities(path string) (*x509.CertPool, error) {
	data, err := readPEM("ca_file", path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool() // the system has none
	}
	if !roots.AppendCertsFromPEM(data) {
		return nil, errNoCertificate("ca_file")
	}
	return roots, nil
}

func keyPair(certFile, keyFile string) (tls.Certificate, error) {
	cert, err := readPEM("cert_file", certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	if !x509.NewCertPool().AppendCertsFromPEM(cert) {
		return tls.Certificate{}, errNoCertificate("cert_file")
	}
	key, err := readPEM("key_file", keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		cause := errors.New(strings.TrimPrefix(err.Error(), "tls: "))
		return pair, &FileError{"key_file", "give the certificate's own key, as PEM and without a passphrase", cause}
	}
	return pair, nil
}

func errNoCertificate(key string) error {
	return &FileError{key, "give a PEM file, which has a line -----BEGIN CERTIFICATE-----", errors.New("the file holds no certificate")}
}

func readPEM(key, path string) ([]byte, error) {
	data, err := readUpTo(path, maxPEM+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, &FileError{key, "check the path, and that feedlatch may read it", fmt.Errorf("cannot read the file: %w", err)}
	}
	if len(data) > maxPEM {
		return nil, &FileError{key, "check the path", errors.New("the file is larger than 4 MB")}
	}
	// A byte order mark would hide the first block.
	return []byte(strings.ReplaceAll(string(data), "\ufeff", "")), nil
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// withRSAKeyExchange returns the usual cipher suites, and those that differ
// from them only in lacking forward secrecy.
func withRSAKeyExchange() []uint16 {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

// withDefaultTLS dials an https:// proxy. net/http would greet it with the
// settings that are meant for the server behind it, client certificate included.
func withDefaultTLS(dial dialFunc, serverName string) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
		defer cancel()
		secured := tls.Client(conn, &tls.Config{ServerName: serverName})
		if err := secured.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		return secured, nil
	}
}
