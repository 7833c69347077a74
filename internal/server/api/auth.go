package api

import (
	"net/http"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

var keyInURL = parameter{"key", "string", "A key with the scope items, in place of the Authorization header."}

func (s *server) authenticate(r *http.Request) (caller admin.Caller, err error) {
	switch {
	case s.local:
		caller = admin.Local()
	case r.URL.Path == healthPath:
		return admin.Caller{}, nil
	case hasKeyInURL(r):
		caller, err = s.authenticateURL(r)
	default:
		caller, err = s.admin.Authenticate(bearer(r), r.RemoteAddr)
	}
	if err != nil {
		return caller, err
	}
	if err := checkHeaders(r.Header); err != nil {
		return caller, err
	}
	return s.admin.ActAs(caller, r.Header.Get(wire.UserHeader))
}

func hasKeyInURL(r *http.Request) bool {
	return (isFeedOut(r) || r.URL.Path == itemsPath) && r.URL.Query().Has(keyInURL.name)
}

func (s *server) authenticateURL(r *http.Request) (admin.Caller, error) {
	caller, err := s.admin.Authenticate(r.URL.Query().Get(keyInURL.name), r.RemoteAddr)
	if err == nil && caller.Scope != wire.ScopeItems {
		return admin.Caller{}, &wire.Error{
			Code: wire.CodeForbidden, Field: keyInURL.name,
			Message: "only a key with the scope items may stand in a URL, since readers and proxies keep those; " +
				"revoke this one, and make another with `feedlatch keys create --scope items`",
		}
	}
	return caller, err
}

// bearer returns the API key in a request's header, or "".
func bearer(r *http.Request) string {
	if _, password, isBasic := r.BasicAuth(); isBasic && isFeedOut(r) { // Few feed readers can send another header.
		return password
	}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}
