package websub

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Most hubs sign with it, and as an HMAC it is sound.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const (
	maxChallenge = 2000 // bytes
	maxReason    = 200  // characters
)

var signingMethods = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// ServeHTTP serves the callbacks, /websub/ID/TOKEN. One that is unknown costs at
// most one read of the store.
func (s *Subscriber) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, token, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/websub/"), "/")
	var sub subscription
	var err error
	if isID(id) && s.env.Settings().PublicURL != "" {
		sub, err = s.load(id)
	}
	known := sub.exists() && hmac.Equal([]byte(token), []byte(sub.Token))
	switch {
	case err != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	case known && r.Method == http.MethodGet:
		s.serveVerification(w, r.URL.Query(), id, &sub)
	case known && r.Method == http.MethodPost:
		s.servePush(w, r, id, &sub)
	case r.Method == http.MethodPost:
		w.WriteHeader(http.StatusGone) // which asks the hub to stop
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func isID(s string) bool { return len(s) == idLength && strings.Trim(s, "0123456789abcdef") == "" }

// serveVerification answers a hub that verifies a request, or denies it.
func (s *Subscriber) serveVerification(w http.ResponseWriter, query url.Values, id string, known *subscription) {
	mode, challenge := query.Get("hub.mode"), query.Get("hub.challenge")
	badChallenge := mode != modeDenied && (challenge == "" || len(challenge) > maxChallenge)
	if badChallenge || !sameTopic(query.Get("hub.topic"), known.Topic) {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	seconds, _ := strconv.ParseUint(query.Get("hub.lease_seconds"), 10, 31) // zero if it is not a number, the maximum if too large
	now := time.Now().Round(0)
	var agree bool
	sub, err := s.update(id, func(sub *subscription) {
		switch {
		case sub.Token != known.Token:
			agree = false
		case mode == modeDenied:
			agree = true
			sub.deny(text.Clip(query.Get("hub.reason"), maxReason), now)
		default:
			agree = sub.verify(mode, time.Duration(seconds)*time.Second, now)
		}
	})
	switch {
	case err != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case !agree:
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if sub.Denied && !known.Denied {
		s.env.Settings().Logger.Warn("a feed's hub denied the subscription; the feed is still polled", "hub", redact.Origin(sub.Hub))
	}
	if sub != *known {
		s.wake(id)
	}
	// The challenge comes from outside, so no browser may render it.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = io.WriteString(w, challenge) // A hub that does not get it asks again, or we do.
}

// sameTopic allows for a hub that decodes the topic's percent signs, as it must for some.
func sameTopic(a, b string) bool {
	plainA, errA := url.PathUnescape(a)
	plainB, errB := url.PathUnescape(b)
	return a == b || errA == nil && errB == nil && plainA == plainB
}

// servePush acknowledges a push with a wrong signature too, so that nobody can
// try signatures out.
func (s *Subscriber) servePush(w http.ResponseWriter, r *http.Request, id string, sub *subscription) {
	body := http.MaxBytesReader(w, r.Body, s.env.Settings().Client.MaxBody)
	if sub.Asked != modeUnsubscribe && isSigned(body, r.Header.Get("X-Hub-Signature"), sub.Secret) {
		if err := s.accept(id, sub); err != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

// isSigned keeps none of the body, and reads none if the header is no signature.
func isSigned(body io.Reader, header, secret string) bool {
	method, digits, _ := strings.Cut(header, "=")
	newHash := signingMethods[strings.ToLower(method)]
	signature, err := hex.DecodeString(digits)
	if newHash == nil || err != nil {
		return false
	}
	mac := hmac.New(newHash, []byte(secret))
	if len(signature) != mac.Size() {
		return false
	}
	_, err = io.Copy(mac, body)
	return err == nil && hmac.Equal(signature, mac.Sum(nil))
}
