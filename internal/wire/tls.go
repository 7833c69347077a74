package wire

import "strings"

// TLS is what a feed or webhook changes about its connections. Only the
// configuration file can set it.
type TLS struct {
	CAFile   string `json:"caFile,omitempty" yaml:"ca_file"`
	CertFile string `json:"certFile,omitempty" yaml:"cert_file"`
	KeyFile  string `json:"keyFile,omitempty" yaml:"key_file"`
	Legacy   bool   `json:"legacy,omitempty" yaml:"legacy"`
}

// Summary returns the settings in words, or "" for nil.
func (t *TLS) Summary() string {
	if t == nil {
		return ""
	}
	var parts []string
	if t.CAFile != "" {
		parts = append(parts, "trusts "+t.CAFile)
	}
	if t.CertFile != "" {
		parts = append(parts, "shows "+t.CertFile)
	}
	if t.Legacy {
		parts = append(parts, "allows RSA key exchange")
	}
	return strings.Join(parts, ", ")
}
