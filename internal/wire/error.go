package wire

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// A Code is the kind of an [Error]. Programs may rely on it, unlike the message.
type Code string

// The kinds of error.
const (
	CodeInvalid          Code = "invalid"
	CodeBlockedAddress   Code = "blocked_address" // the guard refuses the URL
	CodeUnauthorized     Code = "unauthorized"
	CodeForbidden        Code = "forbidden"
	CodeQuota            Code = "quota_exceeded"
	CodeNotFound         Code = "not_found"
	CodeMethodNotAllowed Code = "method_not_allowed"
	CodeConflict         Code = "conflict"                // the name or URL is taken
	CodeFromFile         Code = "managed_by_file"         // the configuration file owns the object
	CodePending          Code = "pending_deliveries"      // repeat with force to discard Error.Pending deliveries
	CodeNotRunning       Code = "not_running"             // there is no daemon to reload
	CodeKeyReused        Code = "idempotency_conflict"    // the Idempotency-Key cannot be used for this request
	CodeInProgress       Code = "idempotency_in_progress" // repeat the request later
	CodeChanged          Code = "precondition_failed"     // If-Match names an older version
	CodeTooLarge         Code = "too_large"
	CodeUnreadableFeed   Code = "unreadable_feed" // repeat with force to add it all the same
	CodeChooseFeed       Code = "choose_feed"     // the URL is a page or an index of sitemaps; repeat with one of Error.Candidates
	CodeInvalidConfig    Code = "invalid_config"  // a reload was refused, and nothing changed
	CodeRateLimited      Code = "rate_limited"
	CodeInternal         Code = "internal"
	CodeUnavailable      Code = "unavailable"
)

// An ErrorReply is the body of every reply with a status of 400 or more.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// An Error says what went wrong and what to do about it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty"` // the input at fault, such as "url", "contentType" or "include[2]"

	Candidates  []FeedLink   `json:"candidates,omitempty"`
	Suggestions []Suggestion `json:"suggestions,omitempty"` // for a page without a feed, or JSON; the best first
	Pending     int64        `json:"pending,omitempty"`
	Digest      string       `json:"digest,omitempty"`     // the delivery that now holds the entry of the one asked for
	RetryAfter  int          `json:"retryAfter,omitempty"` // seconds, with CodeRateLimited and CodeInProgress
}

func (e *Error) Error() string { return e.Message }

var statuses = map[Code]int{
	CodeInvalid:          http.StatusBadRequest,
	CodeBlockedAddress:   http.StatusBadRequest,
	CodeUnauthorized:     http.StatusUnauthorized,
	CodeForbidden:        http.StatusForbidden,
	CodeQuota:            http.StatusForbidden,
	CodeNotFound:         http.StatusNotFound,
	CodeMethodNotAllowed: http.StatusMethodNotAllowed,
	CodeConflict:         http.StatusConflict,
	CodeFromFile:         http.StatusConflict,
	CodePending:          http.StatusConflict,
	CodeNotRunning:       http.StatusConflict,
	CodeKeyReused:        http.StatusConflict,
	CodeInProgress:       http.StatusConflict,
	CodeChanged:          http.StatusPreconditionFailed,
	CodeTooLarge:         http.StatusRequestEntityTooLarge,
	CodeUnreadableFeed:   http.StatusUnprocessableEntity,
	CodeChooseFeed:       http.StatusUnprocessableEntity,
	CodeInvalidConfig:    http.StatusUnprocessableEntity,
	CodeRateLimited:      http.StatusTooManyRequests,
	CodeUnavailable:      http.StatusServiceUnavailable,
	CodeInternal:         http.StatusInternalServerError,
}

// HTTPStatus returns the status of a reply that carries e.
func (e *Error) HTTPStatus() int { return cmp.Or(statuses[e.Code], http.StatusInternalServerError) }

// Codes returns every [Code], in alphabetical order.
func Codes() []string {
	return linesOf(slices.Sorted(maps.Keys(statuses)), func(code Code) string { return string(code) })
}

// DigestIn returns the digest that err says a delivery has become or joined, or "".
func DigestIn(err error) string {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Digest
	}
	return ""
}
