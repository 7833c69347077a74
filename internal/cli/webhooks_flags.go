package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
)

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
	flags.Var(setting(&p.Method, verbatim), "method", "the `METHOD` of the template's request: POST, PUT or PATCH")
	flags.Var(setting(&p.Text, verbatim), "text", "word a chat message with this Go `TEMPLATE`, such as '{{.Title}} {{.URL}}'")
	flags.Var(listSetting(&p.Mentions, parseMention), "mention", "ping someone for the entries that match, as `WHO=RULE` (repeatable)")
	flags.Var(setting(&p.Updates, verbatim), "updates", "`HOW` an update is shown: post a new message, or edit the first")
	flags.Var(mapSetting(&p.Headers, ":", "'Name: value'"), "header", "send this `'NAME: VALUE'` with each request (repeatable)")
	flags.Var(listSetting(&p.Feeds, words[wire.Ref]), "feed", "announce this `FEED` (repeatable)")
	flags.Var(listSetting(&p.Tags, words[string]), "tag", "announce the feeds with this `TAG` (repeatable)")
	switchFlag(flags, &p.AllFeeds, "all-feeds", "announce every feed, as a new webhook does without --feed and --tag")
	flags.Var(listSetting(&p.Events, words[string]), "event", "send this `EVENT` (repeatable): "+strings.Join(admin.Events(), ", "))
	flags.Var(listSetting(&p.Include, rules), "include", "send only entries that match a `RULE` (repeatable)")
	flags.Var(listSetting(&p.Exclude, rules), "exclude", "send no entry that matches this `RULE` (repeatable)")
	flags.Var(setting(&p.Dedupe, dedupe), "dedupe", "announce a link only once in this `DURATION`, such as 7d, or off")
	flags.Var(listSetting(&p.DedupeBy, words[string]), "dedupe-by", "`WHAT` makes a duplicate: link, title, or link,title")
	flags.Var(setting(&p.Digest, verbatim), "digest", "send entries together on this `SCHEDULE`, such as '0 9 * * 1-5', or off")
	flags.Var(setting(&p.Limit, verbatim), "limit", "send at most `N/WINDOW` messages, such as 10/1h, and the rest together; or off")
	flags.Var(hoursSetting(&p.Hours), "hours", "send entries only in these `HOURS`, such as 'Mon-Fri 08:00-18:00 Europe/Oslo', or off (repeatable)")
	flags.Var(setting(&p.Concurrency, number), "concurrency", "send `N` requests at once; only 1 keeps their order")
	flags.Var(setting(&p.Retries, retries), "retries", "the `WAITS` before each retry, such as 15s,1m,1h, or none, or default")
	switchFlag(flags, &p.AllowPrivate, "allow-private", "let the URL be http://, on this machine or on a private network")
	switchFlag(flags, &p.Paused, "paused", "collect deliveries, but send none until it is resumed")
	cmd.MarkFlagsMutuallyExclusive("template", "template-file")
	completeFlag(cmd, "format", oneOf(notifier.Formats()...))
	completeFlag(cmd, "method", oneOf("POST", "PUT", "PATCH"))
	completeFlag(cmd, "updates", oneOf(wire.UpdatesPost, wire.UpdatesEdit))
	completeFlag(cmd, "dedupe-by", oneOf("link", "title", "link,title"))
	completeFlag(cmd, "event", oneOf(admin.Events()...))
	completeFlag(cmd, "feed", a.feedNames)
	completeFlag(cmd, "template-file", anyFile)
}

// hoursSetting is a repeatable flag for one period each time.
func hoursSetting(to *wire.Optional[wire.Hours]) flagFunc {
	return func(period string) error {
		*to = wire.Set(append(to.Value, period))
		return nil
	}
}
