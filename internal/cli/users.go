package cli

import (
	"net/url"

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
		Args:    asUsed,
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
		Args:       asUsed,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := collect[wire.User](cmd.Context(), a, "/v1/users", url.Values{}, 0)
			if err != nil {
				return err
			}
			return a.report(list, func(out *printer) {
				t := newTable("NAME", "STATE", "FEEDS", "WEBHOOKS", "KEYS", "ADDED")
				for _, u := range list.Data {
					standing := good("enabled")
					if u.Disabled {
						standing = bad("disabled")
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
		Use:               "disable USER",
		Short:             "Stop a user's keys, feeds and webhooks, and keep them",
		Example:           "  feedlatch users disable alice",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.userNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, patch(at("users", args[0]), wire.UserPatch{Disabled: wire.Set(true)}), func(out *printer, u wire.User) {
				out.line("Disabled user %s. Their keys are refused, and their feeds and webhooks are paused.", strong(u.Name))
			})
		},
	}
}

func (a *app) usersEnable() *cobra.Command {
	return &cobra.Command{
		Use:               "enable USER",
		Short:             "Let a disabled user carry on",
		Example:           "  feedlatch users enable alice",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.userNames),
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
		Use:               "remove USER",
		SuggestFor:        []string{"rm", "delete"},
		Short:             "Remove a user with their keys, feeds, webhooks and deliveries",
		Example:           "  feedlatch users remove alice",
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.userNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.remove(cmd.Context(), at("users", args[0]), yes, "Removed user %s, with all that they owned.", strong(args[0]))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove them even if that discards pending deliveries")
	return cmd
}
