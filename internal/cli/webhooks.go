package cli

import (
	"net/url"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) webhooksCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "webhooks",
		SuggestFor: []string{"webhook"},
		Short:      "Add, test and mend webhooks",
		Long:       "Manage the receivers that new entries are announced to. WEBHOOK is a name or id.",
		Example: `  feedlatch webhooks add https://example.com/hooks/feeds --name ci
  feedlatch webhooks test ci`,
	},
		a.repeatable(a.webhooksAdd()), a.webhooksList(), a.webhooksShow(), a.webhooksTest(), a.webhooksPause(), a.webhooksResume(),
		a.webhooksUpdate(), a.webhooksReplay(), a.repeatable(a.webhooksRotate()), a.webhooksRemove(),
	))
}

const ruleHelp = `A RULE is words or a /regular expression/. Prefixes narrow it to one field
(title: text: author: category: url:), one feed (feed=NAME:) or the feeds with
a tag (tag=TAG:), as in 'feed=go-blog:title:/^Go 1\.\d+/'.
In JSON, it can ask for all of several rules, or for a stable version in the
title (major, minor or patch): '{"all": ["openssl", {"version": "minor"}]}'.`

// webhookFlags defines the flags that add and update share.
func (a *app) webhookFlags(cmd *cobra.Command, p *wire.WebhookPatch) {
	flags := cmd.Flags()
	flags.SortFlags = false
	settingFlags(a, cmd, p, wire.WebhookSettings)
	flags.BoolFunc("paused", "collect deliveries, but send none until it is resumed", setting(&p.Paused, boolean))
	// The table cannot know these values.
	for name, values := range map[string][]string{"format": admin.Formats(), "event": admin.Events()} {
		flags.Lookup(name).Usage += ": " + strings.Join(values, ", ")
		completeFlag(cmd, name, oneOf(values...))
	}
	completeFlag(cmd, "feed", a.feedNames)
}

func (a *app) webhooksAdd() *cobra.Command {
	var p wire.WebhookPatch
	cmd := &cobra.Command{
		Use:   "add URL",
		Short: "Add a webhook, and show its secret once",
		Long: `Add a receiver for what is published from now on. Nothing is sent yet.

Without --format, the URL of a known chat service gets that service's format,
and any other gets 'item'. Without --event, it gets item.created. The secret
is generated; only the configuration file can set one of your own.

` + ruleHelp,
		Example: `  feedlatch webhooks add https://example.com/hooks/feeds --name ci --feed go-blog
  feedlatch webhooks add https://ntfy.sh/my-topic --option priority=4 --include title:release
  feedlatch webhooks add mailto:team@example.org --name inbox
  feedlatch webhooks add http://127.0.0.1:8687/ --name local --allow-private`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in := p.Values
			in.URL, in.Paused = args[0], p.Paused.Value
			return ask(cmd.Context(), a, post("/v1/webhooks", in), func(out *printer, w wire.AddedWebhook) {
				out.line("Added webhook %s.", strong(w.Name))
				s := webhookSettings(w.Webhook)
				if w.Signed() {
					s.add("Secret", strong(w.Secret))
				}
				out.sheet(s)
				a.warnAll(w.Warnings)
				a.hint("%s To send a test: %s", secretAdvice(w.Webhook), a.suggest("webhooks test", w.Name))
			})
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is polled or sent") },
	}
	a.webhookFlags(cmd, &p)
	return cmd
}

func (a *app) webhooksList() *cobra.Command {
	return &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List webhooks with their health",
		Example: `  feedlatch webhooks list
  feedlatch webhooks list --json | jq '.data[] | {name, health}'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := collect[wire.Webhook](cmd.Context(), a, "/v1/webhooks", url.Values{}, 0)
			if err != nil {
				return err
			}
			return a.report(list, func(out *printer) { a.printWebhooks(out, list) })
		},
	}
}

func (a *app) webhooksShow() *cobra.Command {
	return &cobra.Command{
		Use:     "show WEBHOOK",
		Short:   "Show a webhook's settings and health",
		Example: "  feedlatch webhooks show ci",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, get(at("webhooks", args[0]), nil), a.printWebhook)
		},
	}
}

func (a *app) webhooksPause() *cobra.Command {
	return &cobra.Command{
		Use:     "pause WEBHOOK",
		Short:   "Stop sending to a webhook, and keep its deliveries waiting",
		Example: "  feedlatch webhooks pause ci",
		RunE: func(cmd *cobra.Command, args []string) error {
			r := patch(at("webhooks", args[0]), wire.WebhookPatch{Paused: wire.Set(true)})
			return ask(cmd.Context(), a, r, func(out *printer, w wire.Webhook) {
				out.line("Paused webhook %s. Its deliveries wait until it is resumed.", strong(w.Name))
				a.warnIfAny(when(w.Health != wire.HealthPaused, w.HealthDetail))
			})
		},
	}
}

func (a *app) webhooksResume() *cobra.Command {
	return &cobra.Command{
		Use:     "resume WEBHOOK",
		Short:   "Send to a paused or disabled webhook again",
		Example: "  feedlatch webhooks resume ci",
		RunE: func(cmd *cobra.Command, args []string) error {
			r := patch(at("webhooks", args[0]), wire.WebhookPatch{Paused: wire.Set(false)})
			return ask(cmd.Context(), a, r, func(out *printer, w wire.Webhook) {
				pending := w.Deliveries.Pending
				a.printResumed(out, "webhook", w.Name, when(pending > 0, ", with "+count(pending, "pending delivery")), w.Health, w.HealthDetail)
			})
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is sent") },
	}
}

func (a *app) webhooksUpdate() *cobra.Command {
	var p wire.WebhookPatch
	cmd := &cobra.Command{
		Use:   "update WEBHOOK",
		Short: "Change a webhook's settings",
		Long:  "Change a webhook's settings. Waiting deliveries use the new URL and format.\n\n" + updateHelp + "\n\n" + ruleHelp,
		Example: `  feedlatch webhooks update ci --url https://ci.example.com/hooks/feeds
  feedlatch webhooks update chat --exclude sponsored --exclude 'tag=news:category:sport'
  feedlatch webhooks update chat --all-feeds --include ''`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if reflect.ValueOf(p).IsZero() {
				return errNoChange(cmd)
			}
			return ask(cmd.Context(), a, patch(at("webhooks", args[0]), p), func(out *printer, w wire.Webhook) {
				out.line("Updated webhook %s.", strong(w.Name))
				out.sheet(webhookSettings(w))
				if w.Health.Troubled() {
					a.warn(w.HealthDetail)
				}
				a.warnAll(w.Warnings)
			})
		},
	}
	cmd.Flags().Var(giving(&p, "url", parseInto(&p.Values.URL, verbatim)), "url", "the webhook's new `URL`")
	a.webhookFlags(cmd, &p)
	a.editFlags(cmd, &p.KeepCredentials)
	return cmd
}

func (a *app) webhooksRotate() *cobra.Command {
	var overlap wire.Optional[wire.Duration]
	cmd := &cobra.Command{
		Use:   "rotate-secret WEBHOOK",
		Short: "Make a new secret, and show it once",
		Long: `Make a new signing secret. During the overlap the old one still verifies, which
gives you time to change the receiver. The slashfeed and miniflux formats carry
one signature, so they start to use the new secret when the overlap ends.`,
		Example: `  feedlatch webhooks rotate-secret ci
  feedlatch webhooks rotate-secret ci --overlap 0    # the old one has leaked`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in := wire.RotateSecret{Overlap: when(overlap.Given, &overlap.Value)}
			return ask(cmd.Context(), a, post(at("webhooks", args[0])+"/rotate-secret", in), func(out *printer, w wire.AddedWebhook) {
				out.line("Rotated the secret of webhook %s.", strong(w.Name))
				var s sheet
				s.add("Secret", strong(w.Secret))
				s.add("Old secret", oldSecret(w.Webhook))
				out.sheet(s)
				a.warnAll(w.Warnings)
				a.hint("%s", secretAdvice(w.Webhook))
			})
		},
	}
	cmd.Flags().Var(setting(&overlap, duration), "overlap", "keep the old secret signing for this `DURATION` (default 24h)")
	return cmd
}

func (a *app) webhooksRemove() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:        "remove WEBHOOK",
		SuggestFor: []string{"rm", "delete"},
		Short:      "Remove a webhook with its deliveries",
		Example: `  feedlatch webhooks remove ci
  feedlatch webhooks remove ci --yes`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.remove(cmd.Context(), at("webhooks", args[0]), yes, "Removed webhook %s.", strong(args[0]))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it even if that discards pending deliveries")
	return cmd
}
