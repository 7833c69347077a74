package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) usersCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "users",
		SuggestFor: []string{"user"},
		Short:      "Share the daemon with other people",
		Long: `Each user has feeds, webhooks and keys of their own, and sees nobody else's.
Only admin, who always exists, manages users.`,
		Example: `  feedlatch users add alice
  feedlatch keys create --user alice`,
	}, a.repeatable(a.usersAdd()), a.usersList(), a.usersShow(), a.usersUpdate(), a.usersDisable(), a.usersEnable(), a.usersRemove()))
}

func (a *app) usersAdd() *cobra.Command {
	return &cobra.Command{
		Use:     "add NAME",
		Short:   "Add a user",
		Example: "  feedlatch users add alice",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, post("/v1/users", wire.UserInput{Name: args[0]}), func(out *printer, u wire.User) {
				out.line("Added user %s.", strong(u.Name))
				a.hint("To give them a key: %s", a.suggest("keys create --user", u.Name))
			})
		},
	}
}

func (a *app) usersList() *cobra.Command {
	return &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List users with what they own",
		Example:    "  feedlatch users list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := collect[wire.User](cmd.Context(), a, "/v1/users", url.Values{}, 0)
			if err != nil {
				return err
			}
			return a.report(list, func(out *printer) {
				t := newTable("NAME", "STATE", "FEEDS", "WEBHOOKS", "KEYS", "ADDED")
				for _, u := range list.Data {
					standing := good("enabled")
					switch {
					case u.Disabled:
						standing = bad("disabled")
					case u.Usage.StorageFull:
						standing = bad("storage full")
					}
					t.add(u.Name, standing, u.Feeds, u.Webhooks, u.Keys, relative(u.CreatedAt))
				}
				out.table(t)
			})
		},
	}
}

func (a *app) usersDisable() *cobra.Command {
	return &cobra.Command{
		Use:     "disable USER",
		Short:   "Stop a user's keys, feeds and webhooks, and keep them",
		Example: "  feedlatch users disable alice",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, patch(at("users", args[0]), wire.UserPatch{Disabled: wire.Set(true)}), func(out *printer, u wire.User) {
				out.line("Disabled user %s. They are signed out, their keys are refused, and their feeds and webhooks are paused.", strong(u.Name))
			})
		},
	}
}

func (a *app) usersEnable() *cobra.Command {
	return &cobra.Command{
		Use:     "enable USER",
		Short:   "Let a disabled user carry on",
		Example: "  feedlatch users enable alice",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, patch(at("users", args[0]), wire.UserPatch{Disabled: wire.Set(false)}), func(out *printer, u wire.User) {
				out.line("Enabled user %s.", strong(u.Name))
			})
		},
	}
}

func (a *app) usersRemove() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:        "remove USER",
		SuggestFor: []string{"rm", "delete"},
		Short:      "Remove a user with their keys, feeds, webhooks and deliveries",
		Example:    "  feedlatch users remove alice",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.remove(cmd.Context(), at("users", args[0]), yes, "Removed user %s, with all that they owned.", strong(args[0]))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove them even if that discards pending deliveries")
	return cmd
}

func (a *app) usersShow() *cobra.Command {
	return &cobra.Command{
		Use:     "show USER",
		Short:   "Show a user's quota, and how much of it they use",
		Example: "  feedlatch users show alice",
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
The value 'default' takes one back. A lower limit removes no feed or webhook,
but --min-schedule slows their feeds, and --max-storage drops their oldest entries.`,
		Example: `  feedlatch users update alice --max-feeds 5000 --min-schedule 5m
  feedlatch users update alice --max-feeds default`,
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
	flags.Var(setting(&p.MinSchedule, orDefault(duration)), "min-schedule", "poll each of their feeds at most once in this `DURATION`")
	flags.Var(setting(&p.RequestsPerMinute, orDefault(number)), "requests-per-minute", "let them ask for `N` polls, previews, tests and retries a minute")
	flags.Var(setting(&p.MaxStorage, orDefault(wire.ParseSize)), "max-storage", "let their stored entries take up this `SIZE`, such as 5GB")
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
		s.add("Storage", size(u.Usage.Storage))
	} else {
		used := func(n, limit, ownLimit int) string {
			return fmt.Sprintf("%s of %s%s", comma(n), comma(limit), when(ownLimit == 0, " (default)"))
		}
		s.add("Feeds", used(u.Usage.Feeds, q.MaxFeeds, own.MaxFeeds))
		s.add("Webhooks", used(u.Usage.Webhooks, q.MaxWebhooks, own.MaxWebhooks))
		s.add("Storage", size(u.Usage.Storage)+" of "+size(int64(q.MaxStorage))+when(own.MaxStorage == 0, " (default)")+when(u.Usage.StorageFull, "; all is owed, so polls wait"))
		s.add("Requests a minute", used(u.Usage.Requests, q.RequestsPerMinute, own.RequestsPerMinute))
		s.add("Shortest schedule", q.MinSchedule.String()+when(own.MinSchedule == 0, " (default)"))
	}
	s.add("Pending deliveries", comma(u.Usage.PendingDeliveries))
	s.add("Keys", comma(u.Keys))
	out.sheet(s)
}
