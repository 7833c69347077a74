package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// parseURL never quotes the URL, or an error that does, since it may hold a password.
// wanted tells which servers will do, unless target_session_attrs says so.
func parseURL(url string, wanted pgconn.ValidateConnectFunc) (*pgxpool.Config, error) {
	const example = "postgres://USER:PASSWORD@HOST:5432/DATABASE"
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the database's URL must look like " + example)
	}
	config, err := pgxpool.ParseConfig(url)
	// After a bare /, ? or #, the rest of a password would pass for a name that errors show.
	end := strings.IndexAny(rest, "/?#")
	if err != nil || end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errors.New("the database's URL cannot be read; write it like " + example +
			", percent-encode any of @ / ? # % and spaces in its parts, and check its parameters and the files that they name")
	}
	c := &config.ConnConfig.Config
	p := takeParameters(c.RuntimeParams)
	// Without a host, pgx has chosen a socket, and made no settings for TLS.
	if asHost := "host=" + p["hostaddr"]; p["hostaddr"] != "" && isSocket(targetsOf(c)[0]) && !strings.HasSuffix(url, asHost) {
		return parseURL(withParameter(url, asHost), wanted)
	}
	if err := cmp.Or(p.refusal(c), p.setAddresses(c), p.setTCP(c), p.setTLS(c)); err != nil {
		return nil, fmt.Errorf("the database's %w", err)
	}
	if c.ValidateConnect == nil && !anyTarget.MatchString(url) && os.Getenv("PGTARGETSESSIONATTRS") == "" {
		c.ValidateConnect = wanted
	}
	c.AfterConnect = refusePooler(c)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], p["fallback_application_name"], "feedlatch")
	config.MaxConnLifetime = 10 * 365 * 24 * time.Hour // Each holds a lock, and plans that are worth keeping.
	config.MinConns = max(config.MinConns, 1)          // so that lockInUse is always held
	config.MaxConns = max(config.MaxConns, 3)          // to write, to read and to migrate
	return config, nil
}

func withParameter(url, parameter string) string {
	if strings.Contains(url, "?") {
		return url + "&" + parameter
	}
	return url + "?" + parameter
}

// anyTarget finds a value that pgx does not tell from the parameter's absence.
var anyTarget = regexp.MustCompile(`[?&]target_session_attrs=any(&|$)`)

// libpqOnly lists the parameters of libpq 15 to 18 that pgx would send to the
// server as settings, each with its environment variable if it has one.
var libpqOnly = map[string]string{
	// Followed.
	"hostaddr": "PGHOSTADDR", "fallback_application_name": "", "tcp_user_timeout": "",
	"keepalives": "", "keepalives_idle": "", "keepalives_interval": "", "keepalives_count": "",
	"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",

	// Ignored: text is stored as bytes, only one host takes writes, and the rest can only weaken a connection.
	"client_encoding": "", "load_balance_hosts": "", "sslcompression": "", "sslkeylogfile": "", "gsslib": "", "gssdelegation": "",

	// Refused if they ask for anything.
	"gssencmode": "PGGSSENCMODE", "sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR", "requirepeer": "PGREQUIREPEER",
	"requiressl": "PGREQUIRESSL", "replication": "", "scram_client_key": "", "scram_server_key": "",
	"oauth_issuer": "", "oauth_client_id": "", "oauth_client_secret": "", "oauth_scope": "",
}

// parameters are the values of libpqOnly. Errors name them, and show no value.
type parameters map[string]string

// takeParameters removes them from settings, which has those of the URL and of a service file.
func takeParameters(settings map[string]string) parameters {
	p := parameters{}
	for name, variable := range libpqOnly {
		value, given := settings[name]
		if !given {
			value = os.Getenv(variable)
		}
		p[name] = value
		delete(settings, name)
	}
	return p
}

func (p parameters) problem(name, text string) error {
	if variable := libpqOnly[name]; variable != "" {
		name += " (or $" + variable + ")"
	}
	return fmt.Errorf("parameter %s %s", name, text)
}

// targetsOf returns what pgx tries in turn: each host, with TLS or without.
func targetsOf(c *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

func isSocket(target *pgconn.FallbackConfig) bool { return strings.HasPrefix(target.Host, "/") }

// refusal names a parameter that asks for a protection, or a way to sign in, that pgx lacks.
func (p parameters) refusal(c *pgconn.Config) error {
	const noRevocation = "revocation lists are not checked; trust only the server's own authority with sslrootcert"
	const noSignIn = "sign in with a password or a client certificate"
	isPlain := func(t *pgconn.FallbackConfig) bool { return t.TLSConfig == nil && !isSocket(t) }
	for _, r := range []struct {
		name    string
		applies bool
		remedy  string
	}{
		{"gssencmode", p["gssencmode"] != "disable" && p["gssencmode"] != "prefer", "there is no GSSAPI encryption; use sslmode=verify-full"},
		{"sslcrl", true, noRevocation},
		{"sslcrldir", true, noRevocation},
		{"requirepeer", slices.ContainsFunc(targetsOf(c), isSocket), "keep the socket in a directory that only the server may write"},
		{"requiressl", p["requiressl"] != "0" && slices.ContainsFunc(targetsOf(c), isPlain), "use sslmode=require"},
		{"replication", !slices.Contains([]string{"0", "false", "off", "no"}, p["replication"]), "an ordinary connection is needed"},
		{"scram_client_key", true, noSignIn},
		{"scram_server_key", true, noSignIn},
		{"oauth_issuer", true, noSignIn},
		{"oauth_client_id", true, noSignIn},
	} {
		if r.applies && p[r.name] != "" {
			return p.problem(r.name, "is not supported, so remove it: "+r.remedy)
		}
	}
	return nil
}

// setAddresses connects to hostaddr, and leaves the host's name for TLS and ~/.pgpass.
func (p parameters) setAddresses(c *pgconn.Config) error {
	if p["hostaddr"] == "" {
		return nil
	}
	var hosts []string
	for _, target := range targetsOf(c) {
		hosts = append(hosts, target.Host)
	}
	hosts = slices.Compact(hosts)
	addresses := strings.Split(p["hostaddr"], ",")
	if len(hosts) > 1 && len(addresses) != len(hosts) {
		return p.problem("hostaddr", "needs one address for each host")
	}
	byHost := map[string][]string{}
	for i, address := range addresses {
		if _, err := netip.ParseAddr(address); err != nil {
			return p.problem("hostaddr", "takes only IP addresses")
		}
		host := hosts[i%len(hosts)]
		byHost[host] = append(byHost[host], address)
	}
	c.LookupFunc = func(_ context.Context, host string) ([]string, error) { return byHost[host], nil }
	return nil
}

// setTCP applies the parameters of TCP. Zero means the default, as in libpq.
func (p parameters) setTCP(c *pgconn.Config) error {
	n := map[string]int{"keepalives": 1}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"} {
		if p[name] == "" {
			continue
		}
		value, err := strconv.ParseInt(p[name], 10, 32)
		if err != nil {
			return p.problem(name, "must be a whole number")
		}
		n[name] = max(int(value), 0)
	}
	dialer := net.Dialer{
		KeepAlive: -1, // off, unless the next field turns it on
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   n["keepalives"] != 0,
			Idle:     time.Duration(n["keepalives_idle"]) * time.Second,
			Interval: time.Duration(n["keepalives_interval"]) * time.Second,
			Count:    n["keepalives_count"],
		},
		Control: limitUnacknowledged(n["tcp_user_timeout"]),
	}
	c.DialFunc = dialer.DialContext
	return nil
}

// tcpUserTimeout is TCP_USER_TIMEOUT, which only Linux has.
const tcpUserTimeout = 0x12

// limitUnacknowledged returns what makes a connection end when data stays unacknowledged for so long.
func limitUnacknowledged(milliseconds int) func(string, string, syscall.RawConn) error {
	return func(network, _ string, conn syscall.RawConn) error {
		if milliseconds == 0 || network == "unix" || runtime.GOOS != "linux" {
			return nil
		}
		var setErr error
		err := conn.Control(func(fd uintptr) {
			setErr = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, tcpUserTimeout, milliseconds)
		})
		return cmp.Or(err, setErr)
	}
}

func (p parameters) setTLS(c *pgconn.Config) error {
	versions := map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	var bounds [2]uint16
	for i, name := range []string{"ssl_min_protocol_version", "ssl_max_protocol_version"} {
		version, known := versions[strings.ToLower(p[name])]
		if !known {
			return p.problem(name, "must be TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
		}
		bounds[i] = version
	}
	// Under sslmode=prefer, an empty range would mean no TLS at all.
	if bounds[1] != 0 && bounds[1] < cmp.Or(bounds[0], tls.VersionTLS12) {
		return p.problem("ssl_max_protocol_version", "is below ssl_min_protocol_version, which is TLSv1.2 by default")
	}
	for _, target := range targetsOf(c) {
		if target.TLSConfig != nil {
			target.TLSConfig.MinVersion, target.TLSConfig.MaxVersion = bounds[0], bounds[1]
		}
	}
	return nil
}
