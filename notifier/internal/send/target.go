package send

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Target is a webhook, with what is worked out once for all its attempts.
// It never changes, so requests in flight can share it.
type Target struct {
	Webhook model.Webhook
	Format  *format.Format
	masker  func() *strings.Replacer
}

// NewTarget returns the target for w.
func NewTarget(w model.Webhook) *Target {
	t := &Target{Webhook: w, Format: format.Of(w)}
	t.masker = sync.OnceValue(func() *strings.Replacer { return newMasker(t.Webhook) })
	return t
}

func (t *Target) permit() netguard.Permit {
	permit := netguard.Permit{Admin: t.Webhook.UserID == model.AdminID, Private: t.Webhook.AllowPrivate, Webhook: true}
	if t.Webhook.TLS != nil {
		return permit.WithTLS(netguard.TLS(*t.Webhook.TLS), t.Webhook.URL)
	}
	return permit
}

// mask returns a receiver's words as valid UTF-8, without the secrets that it echoed.
// Values under five bytes are left, as is a path segment of up to eight bytes without a digit.
func (t *Target) mask(s string) string {
	if s == "" {
		return ""
	}
	return strings.ToValidUTF8(t.masker().Replace(s), "\uFFFD")
}

func newMasker(w model.Webhook) *strings.Replacer {
	var forms []string
	for _, secret := range secretsOf(w) {
		// Masking "true" or "1" would garble replies and protect nothing.
		if len(secret) >= 5 {
			forms = append(forms, secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`))
		}
	}
	// Where two begin at the same place, a Replacer takes the one listed first.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, redact.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// secretsOf lists what may be secret about w, whole and in the parts that a
// receiver would take it apart into.
func secretsOf(w model.Webhook) []string {
	var secrets []string
	for _, secret := range []string{w.Secret, w.OldSecret} {
		secrets = append(secrets, secret, strings.TrimPrefix(secret, "whsec_"))
	}
	for _, value := range w.Headers {
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	u, err := url.Parse(w.URL)
	if err != nil {
		return secrets
	}
	secrets = append(secrets, u.Path, u.EscapedPath(), u.RawQuery)
	for segment := range strings.SplitSeq(u.Path, "/") {
		// Short words such as "webhooks" and "message" are common in replies.
		if len(segment) > 8 || strings.ContainsAny(segment, "0123456789") {
			secrets = append(secrets, segment)
		}
	}
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		secrets = append(secrets, cmp.Or(password, u.User.Username()), basic)
	}
	return secrets
}
