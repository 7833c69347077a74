package simulation

import (
	"net/http"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const credentialHeader = "X-Token"

// credentialFor returns a new secret that only host may see.
func (s *sim) credentialFor(host string) string {
	credential := s.newName("token") + "-" + host // A step may make one for a feed and one for a webhook.
	s.credentials[credential] = []string{host}
	return credential
}

func credentialIn(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	return r.Header.Get(credentialHeader)
}

// drawCredential mostly returns none.
func (s *sim) drawCredential(host string) string {
	if s.chance(3) {
		return s.credentialFor(host)
	}
	return ""
}

func headersWith(credential string) map[string]string {
	if credential == "" {
		return nil
	}
	return map[string]string{credentialHeader: credential}
}

// A move is what happens to the credential in a change of URL.
type move struct {
	credential  string // that is sent afterwards
	given, kept bool
	mayGet      []wire.Code
}

// drawMove gives the credential anew, asks to keep it, or says nothing. In the
// last case it must not be sent to another host.
func (s *sim) drawMove(credential, from, to string) move {
	switch choice := s.rand.IntN(3); {
	case choice == 0:
		return move{credential: s.drawCredential(to), given: true}
	case credential == "" || from == to:
		return move{credential: credential}
	case choice == 1:
		s.credentials[credential] = append(s.credentials[credential], to)
		return move{credential: credential, kept: true}
	}
	return move{mayGet: []wire.Code{wire.CodeInvalid}}
}

func (s *sim) checkCredential(credential, host string) {
	if credential != "" && !slices.Contains(s.credentials[credential], host) {
		s.failf("the credential %s is sent to %s", credential, host)
	}
}
