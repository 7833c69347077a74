package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) feedsCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "feeds",
		SuggestFor: []string{"feed"},
		Short:      "Add, inspect and poll feeds",
		Long:       "Manage the feeds that you follow. FEED is a feed's name or id.",
		Example: `  feedlatch feeds add https://go.dev/blog/feed.atom
  feedlatch feeds list --failing`,
	},
		a.repeatable(a.feedsAdd()), a.feedsList(), a.feedsShow(), a.feedsPoll(), a.feedsPreview(), a.feedsPause(), a.feedsResume(),
		a.feedsDismiss(), a.feedsUpdate(), a.feedsRemove(), a.feedsImport(), a.feedsExport(),
	))
}

func (a *app) feedsAdd() *cobra.Command {
	var p wire.FeedPatch
	var force, autoSelect bool
	cmd := &cobra.Command{
		Use:   "add URL",
		Short: "Follow a feed, a site, a page, a sitemap or JSON",
		Long: `Follow a feed or a sitemap. URL may also be a site's page, whose feed is then
looked for. A page without one, or JSON, is followed by --select or --auto-select.

The feed is read at once. What it lists now is its baseline, which is remembered
and not announced, except for the newest --backfill entries and those dated after
--announce-since. That is a duration, or a time in UTC unless it has an offset.`,
		Example: `  feedlatch feeds add https://go.dev/blog/feed.atom --name go-blog --tag go
  feedlatch feeds add https://example.org --schedule '*/10 * * * *' --backfill 1
  feedlatch feeds add example.org/news --auto-select
  feedlatch feeds add example.org/jobs.json --select '$.jobs[*]' --select 'title=$.name'
  feedlatch feeds add http://192.168.1.20/builds.xml --allow-private`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in := wire.AddFeed{FeedInput: p.Values, Force: force, AutoSelect: autoSelect}
			in.URL = args[0]
			return ask(cmd.Context(), a, post("/v1/feeds", in), a.printAddedFeed)
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is polled or sent") },
	}
	cmd.Flags().SortFlags = false
	settingFlags(a, cmd, &p, wire.FeedSettings)
	cmd.Flags().BoolVar(&autoSelect, "auto-select", false, "if it has no feed, follow it by the first selectors that preview suggests")
	cmd.Flags().BoolVar(&force, "force", false, "add it even if it cannot be read now")
	return cmd
}

func (a *app) feedsList() *cobra.Command {
	var query wire.FeedQuery
	cmd := &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List feeds with their health",
		Example: `  feedlatch feeds list
  feedlatch feeds list --tag go --failing
  feedlatch feeds list --json | jq -r '.data[].url'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := collect[wire.Feed](cmd.Context(), a, "/v1/feeds", query.Values(), 0)
			if err != nil {
				return err
			}
			return a.report(list, func(out *printer) {
				switch {
				case len(list.Data) > 0:
					a.printFeeds(out, list.Data)
				case query != wire.FeedQuery{}:
					a.hint("No feed matches. To see them all: %s", a.suggest("feeds list"))
				default:
					a.hint("No feeds yet.\n  To follow one:   %s\n  To import many:  %s", a.suggest("feeds add URL"), a.suggest("feeds import FILE.opml"))
				}
			})
		},
	}
	cmd.Flags().Var(required(&query.Search), "search", "only feeds with `TEXT` in their name, title or URL")
	cmd.Flags().Var(required(&query.Tag), "tag", "only feeds with this `TAG`")
	cmd.Flags().BoolVar(&query.Failing, "failing", false, "only feeds whose last poll failed, or that are silent")
	cmd.Flags().BoolVar(&query.Gap, "gap", false, "only feeds that may have missed posts, unless that is dismissed")
	return cmd
}

func (a *app) feedsShow() *cobra.Command {
	return &cobra.Command{
		Use:     "show FEED",
		Short:   "Show a feed's settings and health",
		Example: "  feedlatch feeds show go-blog",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, get(at("feeds", args[0]), nil), a.printFeed)
		},
	}
}

func (a *app) feedsPause() *cobra.Command {
	return &cobra.Command{
		Use:     "pause FEED",
		Short:   "Stop polling a feed, and keep what is known of it",
		Example: "  feedlatch feeds pause go-blog",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, patch(at("feeds", args[0]), wire.FeedPatch{Paused: wire.Set(true)}), func(out *printer, f wire.Feed) {
				out.line("Paused feed %s.", strong(f.Name))
			})
		},
	}
}

func (a *app) feedsResume() *cobra.Command {
	return &cobra.Command{
		Use:   "resume FEED",
		Short: "Poll a paused or disabled feed again",
		Long: `Poll a feed again after a pause, or after its site answered 410 Gone.
What it has published meanwhile, and still lists, is announced.`,
		Example: "  feedlatch feeds resume go-blog",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, patch(at("feeds", args[0]), wire.FeedPatch{Paused: wire.Set(false)}), func(out *printer, f wire.Feed) {
				a.printResumed(out, "feed", f.Name, "", f.Health, f.HealthDetail)
			})
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is sent, and it is not polled on its schedule") },
	}
}

func (a *app) feedsDismiss() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "dismiss [FEED]",
		Short: "Stop being told that a feed may have missed posts",
		Long: `Mark the gap of one feed, or with --all of every feed, as needing no attention.
'feedlatch status' no longer lists it, until the feed has another.`,
		Example: `  feedlatch feeds dismiss go-blog
  feedlatch feeds dismiss --all`,
		Args: feedOrAll(&all),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all {
				return ask(cmd.Context(), a, post("/v1/dismiss-gaps", nil), func(out *printer, n wire.Count) {
					out.line("Dismissed %s.", count(n.Count, "gap"))
				})
			}
			return ask(cmd.Context(), a, post(at("feeds", args[0])+"/dismiss", nil), func(out *printer, f wire.Feed) {
				out.line("Dismissed any gap of feed %s.", strong(f.Name))
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "dismiss the gaps of all feeds")
	return cmd
}

const updateHelp = `Only the settings that you give are changed. A repeatable flag replaces the
whole list, an empty value ('') clears a setting, and --allow-private=false
turns that off. What the configuration file defines is changed there.`

func (a *app) feedsUpdate() *cobra.Command {
	var p wire.FeedPatch
	var yes bool
	cmd := &cobra.Command{
		Use:   "update FEED",
		Short: "Change a feed's settings",
		Long:  "Change a feed's settings.\n\n" + updateHelp,
		Example: `  feedlatch feeds update go-blog --schedule @hourly --tag go --tag languages
  feedlatch feeds update go-blog --url https://go.dev/blog/feed.atom
  feedlatch feeds update go-blog --schedule '' --tag ''`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if reflect.ValueOf(p).IsZero() {
				return errNoChange(cmd)
			}
			if p.Gives("tags") {
				query := url.Values{"tags": {cmp.Or(strings.Join(p.Values.Tags, ","), ",")}}
				if _, err := a.confirmFeedChange(cmd.Context(), args[0], query, yes); err != nil {
					return err
				}
			}
			return ask(cmd.Context(), a, patch(at("feeds", args[0]), p), func(out *printer, f wire.Feed) {
				out.line("Updated feed %s.", strong(f.Name))
				out.sheet(feedSettings(f))
				if f.Health.Troubled() {
					a.warn(text.Line(f.HealthDetail))
				}
				a.warnAll(f.Warnings)
			})
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(giving(&p, "url", parseInto(&p.Values.URL, verbatim)), "url", "the feed's new `URL`")
	settingFlags(a, cmd, &p, wire.FeedSettings)
	a.editFlags(cmd, &p.KeepCredentials)
	yesFlag(cmd, &yes)
	return cmd
}

func errNoChange(cmd *cobra.Command) error {
	return usagef("nothing to change; '%s --help' lists the settings", cmd.CommandPath())
}

func (a *app) feedsRemove() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:        "remove FEED",
		SuggestFor: []string{"rm", "delete"},
		Short:      "Stop following a feed, and forget what it has listed",
		Long: `Stop following a feed, and forget what it has listed. Its stored entries stay
for their time. Deliveries that are queued for it are still sent;
'feedlatch deliveries cancel' stops those.

It first warns of the webhooks' rules, feeds and tags that would match no feed
any more. At a terminal it then asks whether to go on.`,
		Example: "  feedlatch feeds remove go-blog",
		RunE: func(cmd *cobra.Command, args []string) error {
			webhooks, err := a.confirmFeedChange(cmd.Context(), args[0], nil, yes)
			if err != nil {
				return err
			}
			if err := a.remove(cmd.Context(), at("feeds", args[0]), false, "Removed feed %s.", strong(args[0])); err != nil {
				return err
			}
			for _, w := range webhooks {
				if w.OnlyFeed {
					a.warn("webhook " + w.Name + " is left with no feed; give it another, or remove it")
				} else if w.Loses {
					a.hint("Webhook %s no longer gets it.", strong(w.Name))
				}
			}
			return nil
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}

var errDeclined = errors.New("nothing was changed")

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask before a change that leaves a webhook with a warning")
}

// confirmFeedChange tells what removing a feed, or giving it the tags in query,
// would do to webhooks. It asks only a person at a terminal, so a script goes on.
func (a *app) confirmFeedChange(ctx context.Context, feed string, query url.Values, yes bool) ([]wire.FeedWebhook, error) {
	affected, err := call[wire.List[wire.FeedWebhook]](ctx, a, get(at("feeds", feed)+"/webhooks", query))
	warnings := wire.WarningsOf(affected.Data)
	a.warnAll(warnings)
	if err != nil || len(warnings) == 0 || yes || !a.canAsk() {
		return affected.Data, err
	}
	return affected.Data, a.confirm(ctx)
}

// confirm asks whether to go on, and returns an error unless the answer is yes.
func (a *app) confirm(ctx context.Context) error {
	if err := a.disconnect(); err != nil { // or the database would stay locked until the answer
		return err
	}
	a.stderr.line("Go on? [y/N]")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errDeclined
}

func (a *app) canAsk() bool {
	in, isFile := a.stdin.(*os.File)
	return isFile && term.IsTerminal(int(in.Fd())) && a.stderr.terminal && !a.json
}
