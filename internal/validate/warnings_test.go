package validate

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestTheFileWarnsOfSettingsThatMislead(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		in     model.Webhook
		warned string
	}{
		"a year":                  {model.Webhook{Dedupe: 365 * day}, ""},
		"a century":               {model.Webhook{Dedupe: 36500 * day}, "webhooks[0].dedupe"},
		"titles without dedupe":   {model.Webhook{DedupeBy: []string{"title"}}, "webhooks[0].dedupe_by"},
		"one entry at a time":     {model.Webhook{Template: `{"url": {{.URL}}}`}, ""},
		"one entry, with a limit": {model.Webhook{Template: `{"url": {{.URL}}}`, Limit: "1/1h"}, "webhooks[0].template"},
		"a list, with a limit":    {model.Webhook{Template: `{"text": "{{.Title}} {{.Summary}}"}`, Limit: "1/1h"}, ""},
		"a trigger, with a limit": {model.Webhook{Template: `{"ref": "main"}`, Limit: "1/1h"}, ""},
	} {
		c.in.URL = "https://example.org/hook"
		_, _, problems := File(netguard.Rules{}, nil, []wire.WebhookInput{{Webhook: c.in}})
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
