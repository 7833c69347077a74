package cli

import (
	"context"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print a script with which the shell completes commands, flags, and the names
of your feeds, webhooks and users.`,
		Example: `  source <(feedlatch completion bash)
  feedlatch completion zsh > "${fpath[1]}/_feedlatch"
  feedlatch completion fish > ~/.config/fish/completions/feedlatch.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, true)
			}
			return usagef("no completion for %q; use bash, zsh or fish", args[0])
		},
	}
}

// completionTimeout is how long a press of the tab key may hold up the shell.
const completionTimeout = 3 * time.Second

func (a *app) feedNames(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	query := wire.FeedQuery{Search: typed, Page: wire.Page{Limit: wire.MaxPageSize}}
	return offer(cmd, a, get("/v1/feeds", query.Values()), typed, func(f wire.Feed) (string, string) { return f.Name, f.Title })
}

func (a *app) webhookNames(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(cmd, a, get("/v1/webhooks", nil), typed, func(w wire.Webhook) (string, string) { return w.Name, w.Label })
}

func (a *app) userNames(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	a.link.user = "" // only admin can list them
	return offer(cmd, a, get("/v1/users", nil), typed, func(u wire.User) (string, string) { return u.Name, "" })
}

func (a *app) keyPrefixes(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(cmd, a, get("/v1/keys", nil), typed, func(k wire.Key) (string, string) { return k.Prefix, k.Name })
}

func (a *app) deliveryIDs(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(cmd, a, get("/v1/deliveries", url.Values{}), typed, func(d wire.Delivery) (string, string) {
		return d.ID, d.Status + ": " + d.Title
	})
}

// offer completes a word from a listing. It says nothing of errors, and creates
// no data directory.
func offer[T any](cmd *cobra.Command, a *app, r request, typed string, describe func(T) (name, about string)) ([]string, cobra.ShellCompDirective) {
	if dir, _ := a.source().Dir(); a.link.server == "" && !exists(dir) {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionTimeout)
	defer cancel()
	a.stderr = &printer{w: io.Discard}
	list, _ := call[wire.List[T]](ctx, a, r)
	var names []string
	for _, v := range list.Data {
		if name, about := describe(v); strings.HasPrefix(name, typed) {
			names = append(names, strings.TrimSpace(text.Line(name)+"\t"+text.Cut(text.Line(about), 60)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// firstArg completes only a command's first argument.
func firstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	must(cmd.RegisterFlagCompletionFunc(name, complete))
}

// anyFile completes the names of files, which most arguments are not.
func anyFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}
