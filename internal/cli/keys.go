package cli

import (
	"time"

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
	}, a.repeatable(a.keysCreate()), a.keysList(), a.keysRevoke(), a.repeatable(a.keysLink())))
}

func (a *app) keysCreate() *cobra.Command {
	var in wire.KeyInput
	var expiresIn wire.Optional[wire.Duration]
	cmd := &cobra.Command{
		Use:        "create",
		SuggestFor: []string{"add"},
		Short:      "Make a key, and print it once",
		Long: `Make a key. Standard output gets the key and nothing else. Only its hash is
kept, so it cannot be shown again.

A key with the scope 'read' changes nothing and sends nothing. One with 'items'
only reads the stored entries, and may stand in a feed reader's URL.`,
		Example: `  export FEEDLATCH_API_KEY=$(feedlatch keys create)
  feedlatch keys create --user alice --name laptop
  feedlatch keys create --scope read --expires-in 90d`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if expiresIn.Given {
				in.ExpiresIn = &expiresIn.Value
			}
			return ask(cmd.Context(), a, post("/v1/keys", in), func(out *printer, k wire.AddedKey) {
				out.line("%s", k.Secret)
				if out.terminal {
					a.hint("This key acts as %s, with the scope %s, and is not shown again.", strong(k.User), k.Scope)
				}
				if !k.ExpiresAt.IsZero() && (out.terminal || a.link.server != "") { // The key that made it may have cut it short.
					a.hint("Expires: %s", expiry(k.ExpiresAt))
				}
				a.sayIfIdle("the key does not work yet")
			})
		},
	}
	cmd.Flags().StringVar(&in.Name, "name", "", "a `NAME` to know the key by")
	cmd.Flags().Var(required(&in.Scope), "scope", "what it may do: the `SCOPE` full (the default), read or items")
	cmd.Flags().Var(setting(&expiresIn, duration), "expires-in", "let it work for this `DURATION` only, such as 90d")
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
				t := newTable("ID", "PREFIX", "NAME", "USER", "CREATED", "SCOPE", "EXPIRES")
				for _, k := range list.Data {
					t.add(k.ID, k.Prefix, k.Name, k.User, relative(k.CreatedAt), string(k.Scope), expiry(k.ExpiresAt))
				}
				out.table(t)
			})
		},
	}
}

func expiry(at wire.Time) span {
	switch {
	case at.IsZero():
		return plain("never")
	case at.After(time.Now()):
		return plain(relative(at))
	}
	return bad("expired " + relative(at))
}

func (a *app) keysLink() *cobra.Command {
	return &cobra.Command{
		Use:        "link",
		SuggestFor: []string{"sign-in", "login"},
		Short:      "Print a link that signs in to the console, once",
		Long: `Print a link that opens the console without a key, once, within 15 minutes.
With --user it opens that user's console, with none of admin's rights.`,
		Example: `  feedlatch keys link
  feedlatch keys link --user alice`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, post("/v1/sign-in-links", nil), func(out *printer, link wire.SignInLink) {
				out.line("%s", link.URL)
				if out.terminal {
					a.hint("It signs in as %s, once, and expires %s.", strong(link.User), relative(link.ExpiresAt))
				}
				a.sayIfIdle("the link does not open yet")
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
