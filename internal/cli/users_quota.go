package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) usersShow() *cobra.Command {
	return &cobra.Command{
		Use:               "show USER",
		Short:             "Show a user's quota, and how much of it they use",
		Example:           "  feedlatch users show alice",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.userNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, get(at("users", args[0]), nil), printUser)
		},
	}
}

func (a *app) usersUpdate() *cobra.Command {
	var p wire.QuotaPatch
	cmd := &cobra.Command{
		Use:   "update USER",
		Short: "Set a user's quota",
		Long: `Set limits for one user, in place of those under 'users' in the configuration.
The value 'default' takes one back. A lower limit removes and slows nothing that
the user has already.`,
		Example: `  feedlatch users update alice --max-feeds 5000 --min-schedule 5m
  feedlatch users update alice --max-feeds default`,
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.userNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if p == (wire.QuotaPatch{}) {
				return errNoChange(cmd)
			}
			return ask(cmd.Context(), a, patch(at("users", args[0]), wire.UserPatch{Quota: wire.Set(&p)}), printUser)
		},
	}
	flags := cmd.Flags()
	flags.Var(setting(&p.MaxFeeds, orDefault(number)), "max-feeds", "let them have `N` feeds")
	flags.Var(setting(&p.MaxWebhooks, orDefault(number)), "max-webhooks", "let them have `N` webhooks")
	flags.Var(setting(&p.MinSchedule, orDefault(duration)), "min-schedule", "the shortest `DURATION` that a feed's own schedule may have")
	flags.Var(setting(&p.RequestsPerMinute, orDefault(number)), "requests-per-minute", "let them ask for `N` polls, previews, tests and retries a minute")
	return cmd
}

// orDefault makes a parser return nil for "default".
func orDefault[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(s string) (*T, error) {
		if strings.EqualFold(strings.TrimSpace(s), "default") {
			return nil, nil
		}
		v, err := parse(s)
		return &v, err
	}
}

func printUser(out *printer, u wire.User) {
	var s sheet
	s.add("User", u.Name+when(u.Disabled, " (disabled)"))
	if q, own := u.Quota, u.OwnQuota; q == nil {
		s.add("Feeds", comma(u.Feeds))
		s.add("Webhooks", comma(u.Webhooks))
	} else {
		used := func(n, limit, ownLimit int) string {
			return fmt.Sprintf("%s of %s%s", comma(n), comma(limit), when(ownLimit == 0, " (default)"))
		}
		s.add("Feeds", used(u.Usage.Feeds, q.MaxFeeds, own.MaxFeeds))
		s.add("Webhooks", used(u.Usage.Webhooks, q.MaxWebhooks, own.MaxWebhooks))
		s.add("Requests a minute", used(u.Usage.Requests, q.RequestsPerMinute, own.RequestsPerMinute))
		s.add("Shortest schedule", q.MinSchedule.String()+when(own.MinSchedule == 0, " (default)"))
	}
	s.add("Pending deliveries", comma(u.Usage.PendingDeliveries))
	s.add("Keys", comma(u.Keys))
	out.sheet(s)
}
