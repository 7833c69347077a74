package signature

import (
	"crypto/hmac"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Tolerance is how far a signed time may be from the receiver's clock.
const Tolerance = 5 * time.Minute

// The reasons for which Verify refuses a request.
var (
	ErrUnsigned = errors.New("the request has no signature")
	ErrMismatch = errors.New("the signature does not match the secret and the body")
	ErrStale    = errors.New("the signature's time is more than five minutes from now")
)

var schemes = []struct {
	header string
	verify func(secret string, h http.Header, body []byte, now time.Time) error
}{
	{FeedlatchHeader, verifyFeedlatch},
	{StandardHeader, verifyStandard},
	{SlashfeedHeader, func(secret string, h http.Header, body []byte, _ time.Time) error {
		return match([]string{h.Get(SlashfeedHeader)}, Slashfeed(secret, body))
	}},
	{MinifluxHeader, func(secret string, h http.Header, body []byte, _ time.Time) error {
		return match([]string{h.Get(MinifluxHeader)}, Miniflux(secret, body))
	}},
}

// Verify checks every kind of signature that a request carries, in constant
// time. It returns nil if there is at least one kind and all of them hold.
func Verify(secret string, h http.Header, body []byte, now time.Time) error {
	result := ErrUnsigned
	for _, scheme := range schemes {
		if h.Get(scheme.header) == "" {
			continue
		}
		if err := scheme.verify(secret, h, body, now); err != nil {
			return fmt.Errorf("%s: %w", scheme.header, err)
		}
		result = nil
	}
	return result
}

func verifyFeedlatch(secret string, h http.Header, body []byte, now time.Time) error {
	var timestamp string
	var given []string
	for part := range strings.SplitSeq(h.Get(FeedlatchHeader), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "t":
			timestamp = value
		case "v1":
			given = append(given, value)
		}
	}
	if err := match(given, hexMAC(secret, timestamp+".", body)); err != nil {
		return err
	}
	return fresh(timestamp, now)
}

func verifyStandard(secret string, h http.Header, body []byte, now time.Time) error {
	timestamp := h.Get(TimestampHeader)
	wanted := appendStandard(nil, secret, h.Get(IDHeader), timestamp, body)
	if err := match(strings.Fields(h.Get(StandardHeader)), wanted...); err != nil {
		return err
	}
	return fresh(timestamp, now)
}

func match(given []string, wanted ...string) error {
	for _, want := range wanted {
		if slices.ContainsFunc(given, func(got string) bool { return hmac.Equal([]byte(got), []byte(want)) }) {
			return nil
		}
	}
	return ErrMismatch
}

func fresh(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || seconds < now.Add(-Tolerance).Unix() || seconds > now.Add(Tolerance).Unix() {
		return ErrStale
	}
	return nil
}
