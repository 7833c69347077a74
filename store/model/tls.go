package model

// TLS is what a feed or webhook changes about its connections. The PEM files are
// read at their first use after the poller or notifier was last configured.
type TLS struct {
	CAFile   string `json:"ca,omitempty"`   // authorities to trust besides the system's
	CertFile string `json:"cert,omitempty"` // a client certificate, for the URL's origin only
	KeyFile  string `json:"key,omitempty"`
	Legacy   bool   `json:"legacy,omitempty"` // also offer RSA key exchange
}
