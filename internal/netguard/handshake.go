package netguard

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A handshake is how a pool sets up TLS. A feed's connection is gone by its
// next turn, so the handshake is most of what a poll costs.
type handshake int

const (
	// fullHandshake is crypto/tls's default.
	fullHandshake handshake = iota

	// resumedHandshake also resumes the server's last session, if it can.
	resumedHandshake

	// publicHandshake also leaves out the post-quantum key exchange, which only
	// keeps a recording of the traffic from being read in years to come.
	publicHandshake
)

var (
	classicCurves = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}

	// tokenLike matches most tokens in a path, UUIDs included, and some long words.
	tokenLike = regexp.MustCompile(`[A-Za-z0-9]{12}`)
)

// handshakeFor returns the cheapest handshake that suits a request. Any but the
// full one is for a request that may be made twice. A client certificate is
// shown each time, so that its server can judge it each time.
func handshakeFor(p Permit, req *http.Request) handshake {
	switch {
	case req.URL.Scheme != "https", req.Method != http.MethodGet, req.Body != nil, p.Webhook, p.tls.CertFile != "":
		return fullHandshake
	case p.Private, maySendSecret(req):
		return resumedHandshake
	}
	return publicHandshake
}

func maySendSecret(req *http.Request) bool {
	for name := range req.Header {
		switch name {
		case "User-Agent", "Accept", "Accept-Encoding", "Accept-Language", "If-None-Match", "If-Modified-Since":
		default:
			return true
		}
	}
	u := req.URL
	return u.User != nil || u.RawQuery != "" || tokenLike.MatchString(u.Path) || req.Host != "" && req.Host != u.Host
}

func (h handshake) configure(config *tls.Config, all *sessions) {
	if h != fullHandshake {
		config.ClientSessionCache = &poolSessions{all}
	}
	if h == publicHandshake {
		config.CurvePreferences = classicCurves
	}
}

// isBreakOff reports whether a handshake failed in a way that the full one may
// not. Some servers hang up when they are offered a session.
func isBreakOff(err error) bool {
	_, refused := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !refused && !os.IsTimeout(err)
}

// mayBeBadTicket reports whether err may come of an invalid session ticket,
// which arrives after the handshake, and for which crypto/tls ends the
// connection. These errors have no types.
func mayBeBadTicket(err error) bool {
	signs := []string{"session ticket", "local error: tls: ", "http2: client conn could not be established"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(err.Error(), sign) })
}
