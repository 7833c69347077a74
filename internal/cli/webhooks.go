package cli

import (
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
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
		a.webhooksAdd(), a.webhooksList(), a.webhooksShow(), a.webhooksTest(), a.webhooksPause(), a.webhooksResume(),
		a.webhooksUpdate(), a.webhooksRotate(), a.webhooksRemove(),
	))
}

const ruleHelp = `A RULE is words or a /regular expression/. Prefixes narrow it to one field
(title: text: author: category: url:), one feed (feed=NAME:) or the feeds with
a tag (tag=TAG:), as in 'feed=go-blog:title:/^Go 1\.\d+/'.`

var eventTypes = []string{"item.created", "item.updated", "feed.failing", "feed.recovered", "webhook.failing"}

// webhookFlags defines the settings that add and update share.
func (a *app) webhookFlags(cmd *cobra.Command, p *wire.WebhookPatch) {
	rules := func(s string) ([]wire.Rule, error) {
		r, err := parseRule(s)
		return []wire.Rule{r}, err
	}
	dedupe := func(s string) (wire.Duration, error) {
		if s == "" || strings.EqualFold(s, "off") {
			return 0, nil
		}
		return duration(s)
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(setting(&p.Name, verbatim), "name", "the webhook's `NAME` in commands")
	flags.Var(setting(&p.Label, verbatim), "label", "any `TEXT` to know it by")
	flags.Var(setting(&p.Format, verbatim), "format", "the payload's `FORMAT`: "+strings.Join(notifier.Formats(), ", "))
	flags.Var(mapSetting(&p.Options, "=", "name=value"), "option", "a `NAME=VALUE` particular to the format (repeatable)")
	flags.Var(setting(&p.Template, verbatim), "template", "make the body from this Go `TEMPLATE`")
	flags.Var(setting(&p.Template, a.readText), "template-file", "read the template from `FILE`, or - for standard input")
	flags.Var(setting(&p.ContentType, verbatim), "content-type", "the media `TYPE` of the template's output")
	flags.Var(mapSetting(&p.Headers, ":", "'Name: value'"), "header", "send this `'NAME: VALUE'` with each request (repeatable)")
	flags.Var(listSetting(&p.Feeds, words[wire.Ref]), "feed", "announce this `FEED` (repeatable)")
	flags.Var(listSetting(&p.Tags, words[string]), "tag", "announce the feeds with this `TAG` (repeatable)")
	switchFlag(flags, &p.AllFeeds, "all-feeds", "announce every feed, as a new webhook does without --feed and --tag")
	flags.Var(listSetting(&p.Events, words[string]), "event", "send this `EVENT` (repeatable): "+strings.Join(eventTypes, ", "))
	flags.Var(listSetting(&p.Include, rules), "include", "send only entries that match a `RULE` (repeatable)")
	flags.Var(listSetting(&p.Exclude, rules), "exclude", "send no entry that matches this `RULE` (repeatable)")
	flags.Var(setting(&p.Dedupe, dedupe), "dedupe", "announce a link only once in this `DURATION`, such as 7d, or off")
	flags.Var(setting(&p.Concurrency, number), "concurrency", "send `N` requests at once; only 1 keeps their order")
	flags.Var(setting(&p.Retries, retries), "retries", "the `WAITS` before each retry, such as 15s,1m,1h, or none, or default")
	switchFlag(flags, &p.AllowPrivate, "allow-private", "let the URL be http://, on this machine or on a private network")
	switchFlag(flags, &p.Paused, "paused", "collect deliveries, but send none until it is resumed")
	cmd.MarkFlagsMutuallyExclusive("template", "template-file")
	completeFlag(cmd, "format", oneOf(notifier.Formats()...))
	completeFlag(cmd, "event", oneOf(eventTypes...))
	completeFlag(cmd, "feed", a.feedNames)
	completeFlag(cmd, "template-file", anyFile)
}

func (a *app) webhooksAdd() *cobra.Command {
	var in wire.WebhookPatch // its fields are spelt like those of a new webhook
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
  feedlatch webhooks add http://127.0.0.1:8687/ --name local --allow-private`,
		Args: asUsed,
		RunE: func(cmd *cobra.Command, args []string) error {
			in.URL = wire.Set(args[0])
			return ask(cmd.Context(), a, post("/v1/webhooks", in), func(out *printer, w wire.AddedWebhook) {
				out.line("Added webhook %s.", strong(w.Name))
				s := webhookSettings(w.Webhook)
				s.add("Secret", strong(w.Secret))
				out.sheet(s)
				a.warnAll(w.Warnings)
				a.hint("%s To send a test: %s", secretAdvice(w.Format), a.suggest("webhooks test", w.Name))
			})
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is polled or sent") },
	}
	a.webhookFlags(cmd, &in)
	return cmd
}

func (a *app) webhooksList() *cobra.Command {
	return &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List webhooks with their health",
		Example: `  feedlatch webhooks list
  feedlatch webhooks list --json | jq '.data[] | {name, health}'`,
		Args: asUsed,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, get("/v1/webhooks", nil), a.printWebhooks)
		},
	}
}

func (a *app) webhooksShow() *cobra.Command {
	return &cobra.Command{
		Use:               "show WEBHOOK",
		Short:             "Show a webhook's settings and health",
		Example:           "  feedlatch webhooks show ci",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, get(at("webhooks", args[0]), nil), a.printWebhook)
		},
	}
}

func (a *app) webhooksPause() *cobra.Command {
	return &cobra.Command{
		Use:               "pause WEBHOOK",
		Short:             "Stop sending to a webhook, and keep its deliveries waiting",
		Example:           "  feedlatch webhooks pause ci",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			r := patch(at("webhooks", args[0]), wire.WebhookPatch{Paused: wire.Set(true)})
			return ask(cmd.Context(), a, r, func(out *printer, w wire.Webhook) {
				out.line("Paused webhook %s. Its deliveries wait until it is resumed.", strong(w.Name))
			})
		},
	}
}

func (a *app) webhooksResume() *cobra.Command {
	return &cobra.Command{
		Use:               "resume WEBHOOK",
		Short:             "Send to a paused or disabled webhook again",
		Example:           "  feedlatch webhooks resume ci",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			r := patch(at("webhooks", args[0]), wire.WebhookPatch{Paused: wire.Set(false)})
			return ask(cmd.Context(), a, r, func(out *printer, w wire.Webhook) {
				pending := w.Deliveries.Pending
				out.line("Resumed webhook %s%s.", strong(w.Name), when(pending > 0, ", with "+count(pending, "pending delivery")))
				a.warnIfStopped(w.Health, w.HealthDetail)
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
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if reflect.ValueOf(p).IsZero() {
				return errNoChange(cmd)
			}
			return ask(cmd.Context(), a, patch(at("webhooks", args[0]), p), func(out *printer, w wire.Webhook) {
				out.line("Updated webhook %s.", strong(w.Name))
				out.sheet(webhookSettings(w))
				a.warnAll(w.Warnings)
			})
		},
	}
	cmd.Flags().Var(setting(&p.URL, verbatim), "url", "the webhook's new `URL`")
	a.webhookFlags(cmd, &p)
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
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := wire.RotateSecret{Overlap: when(overlap.Given, &overlap.Value)}
			return ask(cmd.Context(), a, post(at("webhooks", args[0])+"/rotate-secret", in), func(out *printer, w wire.AddedWebhook) {
				out.line("Rotated the secret of webhook %s.", strong(w.Name))
				var s sheet
				s.add("Secret", strong(w.Secret))
				s.add("Old secret", oldSecret(w.Webhook))
				out.sheet(s)
				a.hint("%s", secretAdvice(w.Format))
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
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.webhookNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.remove(cmd.Context(), at("webhooks", args[0]), yes, "Removed webhook %s.", strong(args[0]))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it even if that discards pending deliveries")
	return cmd
}
