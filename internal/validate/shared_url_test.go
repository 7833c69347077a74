package validate

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestWebhooksOfTheFileShareAURLOnlyWithNamesAndOtherSettings(t *testing.T) {
	hook := func(name, digest string) wire.WebhookInput {
		return wire.WebhookInput{Webhook: model.Webhook{Name: name, URL: "https://example.org/hook", Digest: digest}}
	}
	for name, c := range map[string]struct {
		webhooks []wire.WebhookInput
		refused  string
	}{
		"both differ":       {[]wire.WebhookInput{hook("a", ""), hook("b", "1h")}, ""},
		"the same settings": {[]wire.WebhookInput{hook("a", ""), hook("b", "1h"), hook("c", "1h")}, "webhooks[2].url"},
		"no first name":     {[]wire.WebhookInput{hook("", ""), hook("b", "1h")}, "webhooks[1].url"},
		"no second name":    {[]wire.WebhookInput{hook("a", ""), hook("", "1h")}, "webhooks[1].url"},
	} {
		_, _, problems := File(netguard.Rules{}, nil, c.webhooks)
		refused := ""
		for _, p := range problems {
			refused += p.Path
		}
		if refused != c.refused {
			t.Errorf("%s: %v, want a problem at %q", name, problems, c.refused)
		}
	}
}
