package validate

import (
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
)

// webhookURL is [Checker.URL] for a webhook, which may also be a mailbox.
func (k *Checker) webhookURL(raw string, private bool) string {
	raw = strings.TrimSpace(raw)
	permit := k.Permit(private, true)
	if !mailurl.Is(raw) {
		if _, err := mailurl.Recipient("mailto:" + raw); err == nil {
			k.Invalid("url", "to send mail, put mailto: before the address, as in mailto:team@example.org")
			return raw
		}
		return k.URL(raw, permit)
	}
	k.Private(private)
	to, err := mailurl.Recipient(raw)
	if err != nil {
		k.Invalid("url", "%v", err)
		return raw
	}
	k.guard(k.rules.CheckMail(permit, to.Domain))
	return to.URL()
}
