package admin

import (
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// sameOrigin reports whether credentials that were given for one URL may go to
// another: it has the same origin, or is the same site over HTTPS.
func sameOrigin(fromURL, toURL string) bool {
	from, fromErr := url.Parse(fromURL)
	to, toErr := url.Parse(toURL)
	if fromErr != nil || toErr != nil || !strings.EqualFold(from.Hostname(), to.Hostname()) {
		return false
	}
	return netguard.SameSchemeAndPort(from, to)
}

// keepsHeaders reports whether a patch leaves a stored header's value in force
// without having given it.
func keepsHeaders(stored, patch map[string]string, given bool) bool {
	if !given {
		return len(stored) > 0
	}
	for name, value := range patch {
		if value == redact.Mask && stored[validate.HeaderName(name)] != "" {
			return true
		}
	}
	return false
}

// keepsLogin is keepsHeaders for basic authentication, where a username that
// stands alone is a token.
func keepsLogin(stored model.Feed, p wire.FeedPatch) bool {
	if stored.Password == "" {
		return stored.Username != "" && !p.Gives("username")
	}
	return !p.Gives("password") || p.Values.Password == redact.Mask
}

// refuseCredentials notes that stored credentials would follow a URL to another origin.
func refuseCredentials(k *validate.Checker, what, toURL string) {
	origin := strings.TrimSuffix(redact.Origin(toURL), "/"+redact.Mask)
	k.Invalid("keepCredentials", "the stored %s would be sent to %s, which they were not given for; "+
		"give them again, clear them, or confirm with keepCredentials", what, origin)
}
