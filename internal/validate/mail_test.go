package validate

import (
	"errors"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestMailWebhooks(t *testing.T) {
	const admin, user = model.AdminID, model.AdminID + 1
	none, relay := netguard.Rules{}, netguard.Rules{HasRelay: true}
	listed := netguard.Rules{HasRelay: true, UserMailDomains: []string{"example.org"}}
	type in = model.Webhook
	for _, c := range []struct {
		rules          netguard.Rules
		userID         int64
		in             in
		field, message string
	}{
		{relay, admin, in{URL: "mailto:a@other.example"}, "", ""},
		{listed, user, in{URL: " Mailto:a@EXAMPLE.org "}, "", ""},
		{none, admin, in{URL: "mailto:a@example.org"}, "url", "set smtp.url"},
		{relay, user, in{URL: "mailto:a@example.org"}, "url", "users.mail_domains"},
		{listed, user, in{URL: "mailto:a@example.org.other.example"}, "url", "users.mail_domains"},
		{listed, user, in{URL: "mailto:a@example.org?to=b@other.example"}, "url", "mailto:team@example.org"},
		{listed, user, in{URL: "mailto:a@example.org", Headers: map[string]string{"Bcc": "b@other.example"}}, "headers", "remove these"},
		{listed, user, in{URL: "mailto:a@example.org", Format: "slack"}, "format", "set the format to mail"},
		{listed, user, in{URL: "https://example.org/", Format: "mail"}, "url", "set another format"},
		{listed, user, in{URL: "a@example.org"}, "url", "put mailto: before"},
	} {
		k := New(c.rules, c.userID, 0)
		w := k.Webhook(wire.WebhookInput{Webhook: c.in}, nil)
		err := k.Err()
		if c.field == "" {
			if err := errors.Join(err, k.Vet(t.Context(), w.URL, k.Permit(false, true))); err != nil || w.Format != "mail" {
				t.Errorf("%+v: got format %s, %v", c.in, w.Format, err)
			}
		} else if got, ok := errors.AsType[*wire.Error](err); !ok || got.Field != c.field || !strings.Contains(got.Message, c.message) {
			t.Errorf("%+v: got %#v", c.in, err)
		}
	}
}
