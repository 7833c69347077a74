package netguard

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxSessionBytes is for all pools together. A session holds its server's
	// chain of certificates, and so takes about 4 KB.
	maxSessionBytes = 32 << 20

	// maxSessionSize keeps a few servers from taking all that room.
	maxSessionSize = 32 << 10

	// sessionOverhead is about what the map adds to each.
	sessionOverhead = 200

	// A session this old may be evicted. Few servers would still resume it.
	staleSession = 24 * time.Hour

	// evictionSample is how many sessions are looked at to find a stale one.
	evictionSample = 8
)

// mayResume reports whether a request may resume a TLS session. That is for
// polls, whose connections are gone by their next turn, and which are safe to
// repeat if resuming fails. A client certificate is never resumed, so that its
// server can check it each time.
func mayResume(p Permit, req *http.Request) bool {
	return req.URL.Scheme == "https" && req.Method == http.MethodGet && req.Body == nil && !p.Webhook && p.tls.CertFile == ""
}

// mayBeResumeFailure reports whether a handshake failed in a way that a full one
// may not. Some servers hang up when they are offered a session.
func mayBeResumeFailure(err error) bool {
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

// sessions keeps TLS sessions for resumption, encoded, so that their size is
// known and the collector need not walk their certificates.
//
// When it is full, it stores no further session. Feeds are polled in a cycle, so
// the LRU cache of crypto/tls would drop each session before its next use.
type sessions struct {
	limit int // bytes

	mu     sync.Mutex
	size   int
	byHost map[sessionKey]session
}

type sessionKey struct {
	pool *poolSessions
	host string
}

type session struct {
	ticket, state []byte
	stored        time.Time
}

func (s session) size() int { return len(s.ticket) + len(s.state) + sessionOverhead }

func newSessions(limit int) *sessions {
	return &sessions{limit: limit, byHost: map[sessionKey]session{}}
}

func (s *sessions) get(key sessionKey) (session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.byHost[key]
	return found, ok
}

// replace drops key's session, and keeps next if that is not nil and has room.
func (s *sessions) replace(key sessionKey, next *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(key)
	if next == nil || next.size() > maxSessionSize {
		return
	}
	sampled := 0
	for other, old := range s.byHost { // from a random place
		if s.size+next.size() <= s.limit || sampled == evictionSample {
			break
		}
		if next.stored.Sub(old.stored) > staleSession {
			s.drop(other)
		}
		sampled++
	}
	if s.size+next.size() <= s.limit {
		s.byHost[key] = *next
		s.size += next.size()
	}
}

func (s *sessions) drop(key sessionKey) {
	if old, ok := s.byHost[key]; ok {
		s.size -= old.size()
		delete(s.byHost, key)
	}
}

// poolSessions is one pool's [tls.ClientSessionCache]. No other pool sees its
// sessions, since they were verified under its own settings. Before it offers
// one, crypto/tls checks the name, the dates and the root of its chain again.
type poolSessions struct{ all *sessions }

func (p *poolSessions) Get(host string) (*tls.ClientSessionState, bool) {
	found, ok := p.all.get(sessionKey{p, host})
	if !ok {
		return nil, false
	}
	state, err := tls.ParseSessionState(found.state)
	if err != nil {
		return nil, false
	}
	resumption, err := tls.NewResumptionState(found.ticket, state)
	return resumption, err == nil
}

func (p *poolSessions) Put(host string, resumption *tls.ClientSessionState) {
	p.all.replace(sessionKey{p, host}, encodeSession(resumption))
}

// encodeSession returns nil if there is nothing to keep.
func encodeSession(resumption *tls.ClientSessionState) *session {
	ticket, state, err := resumption.ResumptionState()
	if err != nil || state == nil {
		return nil
	}
	encoded, err := state.Bytes()
	if err != nil {
		return nil
	}
	// Copies, since both have spare capacity.
	return &session{bytes.Clone(ticket), bytes.Clone(encoded), time.Now()}
}
