package signature_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
)

const (
	secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	older  = "whsec_ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8="
)

var (
	body = []byte(`{"title":"é"}`)
	now  = time.Unix(1772439300, 0)
)

func signed(secrets ...string) http.Header {
	h := http.Header{}
	signature.Sign(h, "evt_3_918", body, now, secrets...)
	return h
}

// The expected values come from Python's hmac module.
func TestKnownSignatures(t *testing.T) {
	h := signed(secret, older)
	for got, want := range map[string]string{
		h.Get("Feedlatch-Signature"):      "t=1772439300,v1=03f07f6a5d7b33ef199657a7876d897a8b17545e14bdcdb4a1e4fd6506c81fa0,v1=ec4d0766ab29e0ac78ae8d1a0c8cdb45ea9fd5530981cb261c10863ab2894a9b",
		h.Get("webhook-signature"):        "v1,pQ1fii7ABnoS8xxmXSiaWSN2Bu9s7/R9YTXSOAHsAg0= v1,ItrveZZjp4khE2iWR2XWx2ECRDuw7R3UAyQ1kk50PoY=",
		h.Get("webhook-id"):               "evt_3_918",
		h.Get("webhook-timestamp"):        "1772439300",
		signature.Slashfeed(secret, body): "sha256=f85b9218f20ea3a0bd7c47b35fb1b159ce8ab3666003f97fffd36aabd80deb06",
		signature.Miniflux(secret, body):  "f85b9218f20ea3a0bd7c47b35fb1b159ce8ab3666003f97fffd36aabd80deb06",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOfficialLibraryVerifiesAnySecret(t *testing.T) {
	for _, c := range []struct {
		secret       string
		decoded, raw bool // the constructors that must work
	}{
		{secret, true, false},
		{strings.TrimPrefix(secret, "whsec_"), true, true},
		{strings.Repeat("0f", 32), true, true}, // hex is base64 too
		{strings.TrimRight(secret, "="), false, true},
		{"correct horse battery staple", false, true},
		{"whsec_not-base64!", false, true},
		{"whsec_", false, true},
		{"пароль", false, true},
	} {
		h := signed(c.secret)
		decoded, err := standardwebhooks.NewWebhook(c.secret)
		if got := err == nil && decoded.VerifyIgnoringTimestamp(body, h) == nil; got != c.decoded || err == nil && !got {
			t.Errorf("%q: NewWebhook gives %v, and verifies: %v", c.secret, err, got)
		}
		raw, _ := standardwebhooks.NewWebhookRaw([]byte(c.secret))
		if got := raw.VerifyIgnoringTimestamp(body, h) == nil; got != c.raw {
			t.Errorf("%q: NewWebhookRaw verifies: %v", c.secret, got)
		}
		if err := signature.Verify(c.secret, h, body, now); err != nil {
			t.Errorf("%q: %v", c.secret, err)
		}
	}
}

func TestVerify(t *testing.T) {
	with := func(h http.Header, name, value string) http.Header {
		h.Set(name, value)
		return h
	}
	own := signed(secret).Get("Feedlatch-Signature")
	for name, c := range map[string]struct {
		header http.Header
		clock  time.Duration
		want   error
	}{
		"fresh":              {signed(secret), 0, nil},
		"five minutes old":   {signed(secret), 5 * time.Minute, nil},
		"older":              {signed(secret), 301 * time.Second, signature.ErrStale},
		"from the future":    {signed(secret), -301 * time.Second, signature.ErrStale},
		"first of two":       {signed(secret, older), 0, nil},
		"last of two":        {signed(older, secret), 0, nil},
		"another secret":     {signed(older), 0, signature.ErrMismatch},
		"changed id":         {with(signed(secret), "webhook-id", "evt_3_919"), 0, signature.ErrMismatch},
		"changed time":       {with(http.Header{}, "Feedlatch-Signature", strings.Replace(own, "300,", "301,", 1)), 0, signature.ErrMismatch},
		"garbage":            {with(http.Header{}, "Feedlatch-Signature", ",=,t,v1="), 0, signature.ErrMismatch},
		"standard only":      {with(signed(secret), "Feedlatch-Signature", ""), 0, nil},
		"standard only, old": {with(signed(secret), "Feedlatch-Signature", ""), time.Hour, signature.ErrStale},
		"slashfeed":          {with(http.Header{}, "x-slashfeed-signature", signature.Slashfeed(secret, body)), time.Hour, nil},
		"miniflux":           {with(http.Header{}, "X-Miniflux-Signature", signature.Miniflux(secret, body)), time.Hour, nil},
		"unsigned":           {http.Header{}, 0, signature.ErrUnsigned},
	} {
		if err := signature.Verify(secret, c.header, body, now.Add(c.clock)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if signature.Verify(secret, c.header, []byte(`{"title":"e"}`), now) == nil {
			t.Errorf("%s: a changed body passes", name)
		}
	}
}
