package send

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
)

// A Relay is the operator's mail server, and who may send what through it. It
// never changes. The zero value refuses all mail.
type Relay struct {
	server   mailurl.Relay
	tls      *tls.Config
	needsTLS bool
	masker   *strings.Replacer

	fromName string
	from     mailurl.Address
	rules    netguard.Rules
}

// NewRelay returns the relay at a URL, which is empty if there is none. Users
// other than admin may send only to userDomains.
func NewRelay(rawURL, from string, userDomains []string) (Relay, error) {
	if rawURL == "" {
		return Relay{}, nil
	}
	r := Relay{rules: netguard.Rules{HasRelay: true}}
	var serverErr, fromErr error
	r.server, serverErr = mailurl.ParseRelay(rawURL)
	r.fromName, r.from, fromErr = mailurl.Sender(from)
	err := errors.Join(serverErr, fromErr)
	for _, written := range userDomains {
		domain, domainErr := mailurl.Domain(written)
		r.rules.UserMailDomains = append(r.rules.UserMailDomains, domain)
		err = errors.Join(err, domainErr)
	}
	loopback := r.server.Host == "localhost" || net.ParseIP(r.server.Host).IsLoopback()
	r.needsTLS = r.server.ImplicitTLS || !loopback
	// A relay on loopback may be used without TLS, so its certificate, often self-signed, is not checked.
	r.tls = &tls.Config{ServerName: r.server.Host, InsecureSkipVerify: !r.needsTLS} //nolint:gosec // only on loopback
	r.masker = passwordMasker(r.server)
	return r, err
}

// passwordMasker hides the password in each form in which a relay gets it, and so may echo it.
func passwordMasker(server mailurl.Relay) *strings.Replacer {
	if server.Password == "" {
		return strings.NewReplacer()
	}
	encode := base64.RawStdEncoding.EncodeToString
	return strings.NewReplacer(
		encode([]byte("\x00"+server.User+"\x00"+server.Password)), redact.Mask,
		encode([]byte(server.Password)), redact.Mask,
		server.Password, redact.Mask,
	)
}

// compose adds the sender's part to a mail.
func (r Relay) compose(m *format.Mail, userAgent string, now time.Time) (*mail.Msg, error) {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	msg.Subject(m.Subject)
	msg.SetDateWithValue(now)
	msg.SetUserAgent(userAgent)
	msg.SetMessageIDWithValue(m.ID + "@" + r.from.Domain)
	msg.SetGenHeader("List-Id", fmt.Sprintf("feedlatch <%s.%s>", m.List, r.from.Domain))
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(mail.TypeTextPlain, m.Text)
	msg.AddAlternativeString(mail.TypeTextHTML, m.HTML)
	msg.FromMailAddress(&netmail.Address{Name: r.fromName, Address: r.from.String()})
	return msg, msg.To(m.To.String())
}
