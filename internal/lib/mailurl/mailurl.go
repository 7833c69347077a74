// Package mailurl reads the addresses of mail: a relay's URL, a sender and a
// mailto: URL. No error repeats its input, which may hold a password.
//
// It imports no other package of feedlatch.
package mailurl

import (
	"cmp"
	"errors"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Refused begins the error of an attempt whose code is a relay's, and not HTTP's.
const Refused = "the relay refused "

const (
	scheme       = "mailto:"
	relayExample = "smtp://user:password@mail.example.org:587"
	maxDomain    = 253
)

var (
	// mailbox leaves out quotes, "%" and "!", with which an address at one
	// domain can ask a relay to pass the mail on to another.
	mailbox    = regexp.MustCompile(`^[\w+=&'-]+(\.[\w+=&'-]+)*$`)
	domainName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)

	defaultPorts = map[string]string{"smtp": "587", "smtps": "465"}
)

// An Address is a mailbox at a domain, in ASCII.
type Address struct{ Mailbox, Domain string }

func (a Address) String() string { return a.Mailbox + "@" + a.Domain }

// URL returns the one spelling of the address's mailto: URL.
func (a Address) URL() string { return scheme + a.String() }

// Is reports whether a URL is meant for mail, valid or not.
func Is(rawURL string) bool {
	return len(rawURL) >= len(scheme) && strings.EqualFold(rawURL[:len(scheme)], scheme)
}

// Recipient returns the one address that a mailto: URL names.
func Recipient(rawURL string) (Address, error) {
	const example = "mailto:team@example.org"
	if !Is(rawURL) {
		return Address{}, errors.New("mail needs a URL such as " + example)
	}
	written := rawURL[len(scheme):]
	switch {
	case strings.Contains(written, "?"):
		return Address{}, errors.New("a mailto: URL takes no subject, cc or other query; write only the address, as in " + example)
	case strings.ContainsAny(written, ",;"):
		return Address{}, errors.New("a webhook mails one address, as in " + example + "; for more, use a mailing list or a webhook for each")
	}
	unescaped, err := url.PathUnescape(written)
	address, ok := parseAddress(strings.TrimSpace(unescaped))
	if err != nil || !ok {
		return Address{}, errors.New("this is not a plain mail address; write one like " + example)
	}
	return address, nil
}

// Sender returns the name, if any, and the address of a From line.
func Sender(line string) (name string, address Address, err error) {
	parsed, err := mail.ParseAddress(line)
	if err == nil {
		if address, ok := parseAddress(parsed.Address); ok {
			return parsed.Name, address, nil
		}
	}
	return "", Address{}, errors.New(`write the address that mail is to come from, such as "Feeds <feeds@example.org>"`)
}

func parseAddress(s string) (Address, bool) {
	box, rest, _ := strings.Cut(s, "@")
	domain, err := Domain(rest)
	return Address{box, domain}, err == nil && len(box) <= 64 && mailbox.MatchString(box)
}

// Domain returns a domain's name in lower case and in ASCII.
func Domain(written string) (string, error) {
	if len(written) <= maxDomain {
		domain, err := idna.Lookup.ToASCII(strings.TrimSuffix(strings.TrimSpace(written), "."))
		if err == nil && domainName.MatchString(domain) {
			return domain, nil
		}
	}
	return "", errors.New("write a domain without @ or *, such as example.org")
}

// A Relay is the server that takes all mail.
type Relay struct {
	Host, Port     string
	ImplicitTLS    bool // from the start, and not after STARTTLS
	User, Password string
}

// ParseRelay reads an smtp:// or smtps:// URL. A password mostly comes from a
// variable, so only "%" has to be escaped in it.
func ParseRelay(rawURL string) (Relay, error) {
	protocol, rest, _ := strings.Cut(strings.TrimSpace(rawURL), "://")
	protocol = strings.ToLower(protocol)
	at := strings.LastIndex(rest, "@")
	server := strings.TrimSuffix(rest[at+1:], "/")
	u, err := url.Parse("//" + server)
	if err != nil || defaultPorts[protocol] == "" || u.Hostname() == "" || u.Host != server {
		return Relay{}, errors.New("write the relay's URL, such as " + relayExample + ", or with smtps:// for TLS from the start")
	}
	r := Relay{Host: strings.ToLower(u.Hostname()), Port: cmp.Or(u.Port(), defaultPorts[protocol]), ImplicitTLS: protocol == "smtps"}
	if port, err := strconv.ParseUint(r.Port, 10, 16); err != nil || port == 0 {
		return Relay{}, errors.New("the port must be from 1 to 65535, as in " + relayExample)
	}
	if at < 0 {
		return r, nil
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	var userErr, passwordErr error
	r.User, userErr = url.PathUnescape(user)
	r.Password, passwordErr = url.PathUnescape(password)
	switch {
	case userErr != nil || passwordErr != nil:
		return Relay{}, errors.New("write a % in the user or the password as %25, as in smtp://user:100%25@mail.example.org:587")
	case r.User == "" || r.Password == "":
		return Relay{}, errors.New("give both a user and a password, or neither, as in " + relayExample)
	}
	return r, nil
}
