package cli

import (
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) keysCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "keys",
		SuggestFor: []string{"key"},
		Short:      "Make and revoke keys for the API and the console",
		Long:       "Manage API keys: your own, or with --user another user's.",
		Example: `  feedlatch keys create --name laptop
  feedlatch keys list --user alice`,
	}, a.repeatable(a.keysCreate()), a.keysList(), a.keysRevoke()))
}

func (a *app) keysCreate() *cobra.Command {
	var in wire.KeyInput
	cmd := &cobra.Command{
		Use:        "create",
		SuggestFor: []string{"add"},
		Short:      "Make a key, and print it once",
		Long:       "Make a key. Standard output gets the key and nothing else. Only its hash is\nkept, so it cannot be shown again.",
		Example: `  export FEEDLATCH_API_KEY=$(feedlatch keys create)
  feedlatch keys create --user alice --name laptop`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, post("/v1/keys", in), func(out *printer, k wire.AddedKey) {
				out.line("%s", k.Secret)
				if out.terminal {
					a.hint("This key acts as %s, and is not shown again.", strong(k.User))
				}
			})
		},
	}
	cmd.Flags().StringVar(&in.Name, "name", "", "a `NAME` to know the key by")
	return cmd
}

func (a *app) keysList() *cobra.Command {
	return &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List keys by their first characters",
		Example:    "  feedlatch keys list --user alice",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, get("/v1/keys", nil), func(out *printer, list wire.List[wire.Key]) {
				if len(list.Data) == 0 {
					a.hint("No keys yet. To make one: %s", a.suggest("keys create"))
					return
				}
				t := newTable("ID", "PREFIX", "NAME", "USER", "CREATED")
				for _, k := range list.Data {
					t.add(k.ID, k.Prefix, k.Name, k.User, relative(k.CreatedAt))
				}
				out.table(t)
			})
		},
	}
}

func (a *app) keysRevoke() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke KEY",
		Short: "Revoke a key, by its id, name or prefix",
		Example: `  feedlatch keys revoke laptop
  feedlatch keys revoke flk_1a2b3c4d --user alice`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// The argument may be the key itself, so it is not repeated.
			return a.remove(cmd.Context(), at("keys", args[0]), false, "Revoked the key.")
		},
	}
}
