package wire

import "net/http"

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
	CodeConflict         Code = "conflict"           // the name or URL is taken
	CodeFromFile         Code = "managed_by_file"    // the configuration file owns the object
	CodePending          Code = "pending_deliveries" // repeat with force to discard Error.Pending deliveries
	CodeNotRunning       Code = "not_running"        // there is no daemon to reload
	CodeTooLarge         Code = "too_large"
	CodeUnreadableFeed   Code = "unreadable_feed" // repeat with force to add it all the same
	CodeChooseFeed       Code = "choose_feed"     // the URL is a page; repeat with one of Error.Candidates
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

	Candidates []FeedLink `json:"candidates,omitempty"`
	Pending    int64      `json:"pending,omitempty"`
	RetryAfter int        `json:"retryAfter,omitempty"` // seconds, with CodeRateLimited
}

func (e *Error) Error() string { return e.Message }

// HTTPStatus returns the status of a reply that carries e.
func (e *Error) HTTPStatus() int {
	switch e.Code {
	case CodeInvalid, CodeBlockedAddress:
		return http.StatusBadRequest
	case CodeUnauthorized:
		return http.StatusUnauthorized
	case CodeForbidden, CodeQuota:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case CodeConflict, CodeFromFile, CodePending, CodeNotRunning:
		return http.StatusConflict
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeUnreadableFeed, CodeChooseFeed, CodeInvalidConfig:
		return http.StatusUnprocessableEntity
	case CodeRateLimited:
		return http.StatusTooManyRequests
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
