// Package signature signs webhook requests, and verifies them as a receiver would.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The headers that carry signatures and what they cover, in canonical form.
const (
	FeedlatchHeader = "Feedlatch-Signature"
	IDHeader        = "Webhook-Id"
	TimestampHeader = "Webhook-Timestamp"
	StandardHeader  = "Webhook-Signature"
	SlashfeedHeader = "X-Slashfeed-Signature"
	MinifluxHeader  = "X-Miniflux-Signature"
)

// SecretPrefix starts a secret in the form that Standard Webhooks defines.
const SecretPrefix = "whsec_"

// Sign sets Feedlatch-Signature and the Standard Webhooks headers, with a
// signature for each of the secrets, in their order.
func Sign(h http.Header, id string, body []byte, now time.Time, secrets ...string) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	own := []string{"t=" + timestamp}
	var standard []string
	for _, secret := range secrets {
		own = append(own, "v1="+hexMAC(secret, timestamp+".", body))
		standard = appendStandard(standard, secret, id, timestamp, body)
	}
	h.Set(FeedlatchHeader, strings.Join(own, ","))
	h.Set(IDHeader, id)
	h.Set(TimestampHeader, timestamp)
	h.Set(StandardHeader, strings.Join(standard, " "))
}

// Slashfeed returns the value of [SlashfeedHeader].
func Slashfeed(secret string, body []byte) string { return "sha256=" + hexMAC(secret, "", body) }

// Miniflux returns the value of [MinifluxHeader].
func Miniflux(secret string, body []byte) string { return hexMAC(secret, "", body) }

// appendStandard appends the Standard Webhooks signatures that a secret makes.
//
// The standard's libraries decode a secret as base64, with or without its
// prefix, and have a second constructor that takes the key as it is. A secret
// that is not in the standard form signs in each way that it can be read, so
// whichever constructor accepts it also verifies it.
func appendStandard(signatures []string, secret, id, timestamp string, body []byte) []string {
	sign := func(key []byte) {
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac(key, id+"."+timestamp+".", body)))
	}
	encoded, prefixed := strings.CutPrefix(secret, SecretPrefix)
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	decodes := err == nil && len(key) > 0
	if decodes {
		sign(key)
	}
	if !decodes || !prefixed || len(encoded)%4 != 0 {
		sign([]byte(secret))
	}
	return signatures
}

func hexMAC(secret, prefix string, body []byte) string {
	return hex.EncodeToString(mac([]byte(secret), prefix, body))
}

func mac(key []byte, prefix string, body []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(prefix))
	h.Write(body)
	return h.Sum(nil)
}
