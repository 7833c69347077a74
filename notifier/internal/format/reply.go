package format

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Hint is what a reply means at one service, beyond what its status means anywhere.
type Hint struct {
	Final  Finality
	Wait   time.Duration // the pause that the service asks for
	Reason string

	Status      int  // if not zero, the status that the reply stands for, in place of its own
	Resend      bool // the request's fallback may succeed
	Unavailable bool // whatever the status, the fault may be the service's, as with a 5xx

	// Parts are smaller digests that the service would take, if it has refused one for its size and does not have it.
	Parts [][]model.Event

	MessageID string // the service's, of the message that a success made
	Note      string // for the log, in place of the reply's body
}

// A Finality says what a refusal rules out.
type Finality int

// The degrees of a refusal.
const (
	NotFinal        Finality = iota
	FinalForMessage          // this delivery will never be accepted
	FinalForURL              // none will, until the owner acts
)

// refusal returns what a status rules out at any chat service. alsoForURL are
// further statuses by which one service says that the URL no longer works.
func refusal(code int, alsoForURL ...int) Finality {
	switch {
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge:
		return FinalForMessage
	case code == http.StatusUnauthorized, code == http.StatusForbidden, slices.Contains(alsoForURL, code):
		return FinalForURL
	}
	return NotFinal
}

// notFromService matches the 400 of a web server in front of a service, which has not read the message.
var notFromService = regexp.MustCompile(`^\s*<|HTTPS server`)

// askedWait converts a service's count of seconds, whatever its size.
func askedWait(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	return 0
}

// decodeReply reads what it can of a service's JSON. A reply from something
// else, such as a proxy, yields the zero value.
func decodeReply[T any](body []byte) (reply T) {
	_ = json.Unmarshal(body, &reply)
	return reply
}
