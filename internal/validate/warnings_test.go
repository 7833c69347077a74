package validate

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestTheFileWarnsOfSettingsThatMislead(t *testing.T) {
	const day = wire.Duration(24 * time.Hour)
	for name, c := range map[string]struct {
		in     wire.WebhookInput
		warned string
	}{
		"a year":                  {wire.WebhookInput{Dedupe: 365 * day}, ""},
		"a century":               {wire.WebhookInput{Dedupe: 36500 * day}, "webhooks[0].dedupe"},
		"titles without dedupe":   {wire.WebhookInput{DedupeBy: []string{"title"}}, "webhooks[0].dedupe_by"},
		"one entry at a time":     {wire.WebhookInput{Template: `{"url": {{.URL}}}`}, ""},
		"one entry, with a limit": {wire.WebhookInput{Template: `{"url": {{.URL}}}`, Limit: "1/1h"}, "webhooks[0].template"},
		"a list, with a limit":    {wire.WebhookInput{Template: `{"text": "{{.Title}} {{.Summary}}"}`, Limit: "1/1h"}, ""},
		"a trigger, with a limit": {wire.WebhookInput{Template: `{"ref": "main"}`, Limit: "1/1h"}, ""},
	} {
		c.in.URL = "https://example.org/hook"
		_, _, problems := File(netguard.Rules{}, nil, []FileWebhook{{WebhookInput: c.in}})
		warned := ""
		for _, p := range problems {
			warned += p.Path
			if !p.Warning {
				t.Errorf("%s is refused: %s", name, p.Message)
			}
		}
		if warned != c.warned {
			t.Errorf("%s: %v, want a warning at %q", name, problems, c.warned)
		}
	}
}
