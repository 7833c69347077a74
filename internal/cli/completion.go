package cli

import "github.com/spf13/cobra"

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print a script with which the shell completes commands, flags, and the names
of your feeds, webhooks and users.`,
		Example: `  source <(feedlatch completion bash)
  feedlatch completion zsh > "${fpath[1]}/_feedlatch"
  feedlatch completion fish > ~/.config/fish/completions/feedlatch.fish`,
		Args:      asUsed,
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
