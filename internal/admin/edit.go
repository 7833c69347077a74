package admin

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// This file holds what the edits of feeds and of webhooks share.

// errStale makes an edit start again. Checking a change may take seconds, so it
// is done outside the transaction, which must then find what was checked.
var errStale = errors.New("changed meanwhile")

// replace stores changed, unless what is stored is no longer old.
func replace[T any](stored *T, old, changed T) error {
	if !reflect.DeepEqual(*stored, old) {
		return errStale
	}
	*stored = changed
	return nil
}

func setPaused(s *model.Standing, paused wire.Optional[bool]) {
	if !paused.Given {
		return
	}
	s.Paused = paused.Value
	if !s.Paused {
		s.Disabled = ""
	}
}

// unmask returns the real value if a patch sends back what a reply showed of it.
func unmask(given, shown, kept string) string {
	if given == shown {
		return kept
	}
	return given
}

// An ETag is a hash of what a PATCH can change, so a poll, an attempt or a
// rotation never makes an edit fail. Of the file's objects that is only the
// pause, and so their ETag cannot confirm a guess at the file's secrets.

func feedETag(f model.Feed) string {
	if f.FromFile {
		f = model.Feed{ID: f.ID, Standing: f.Standing}
	}
	f.Standing = editable(f.Standing)
	return etag(f)
}

func webhookETag(w model.Webhook) string {
	if w.FromFile {
		w = model.Webhook{ID: w.ID, Standing: w.Standing}
	}
	w.Standing = editable(w.Standing)
	w.LostFeeds = nil
	w.Secret, w.OldSecret, w.OldSecretUntil = "", "", time.Time{}
	return etag(w)
}

func editable(s model.Standing) model.Standing {
	return model.Standing{CreatedAt: s.CreatedAt, Paused: s.Paused}
}

func etag(settings any) string {
	data, _ := json.Marshal(settings) // they were read from JSON
	sum := sha256.Sum256(data)
	return fmt.Sprintf(`"%x"`, sum[:8])
}

// checkETag returns an error unless ifMatch, the value of an If-Match header, is
// empty or lists current. It takes a tag that a shell has stripped of its quotes,
// or that a compressing proxy has marked as weak.
func checkETag(ifMatch, current string) error {
	if ifMatch == "" {
		return nil
	}
	for tag := range strings.SplitSeq(ifMatch, ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		if tag == "*" || strings.Trim(tag, `"`) == strings.Trim(current, `"`) {
			return nil
		}
	}
	return fail(wire.CodeChanged, "it was changed since you read it, so nothing was done; read it again, and repeat your change")
}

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

const credentialsAdvice = "give them again, clear them, or confirm with keepCredentials"

// refuseCredentials notes that stored credentials would follow a URL to another origin.
func refuseCredentials(k *validate.Checker, what, toURL string) {
	origin := strings.TrimSuffix(redact.Origin(toURL), "/"+redact.Mask)
	k.Invalid("keepCredentials", "the stored %s would be sent to %s, which they were not given for; "+credentialsAdvice, what, origin)
}
