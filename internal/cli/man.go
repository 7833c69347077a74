package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/feedlatch/feedlatch/internal/version"
)

// manCommand is for packagers, so the help leaves it out.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Short:   "Write a man page for each command",
		Example: "  feedlatch man ~/.local/share/man/man1",
		Hidden:  true,
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			root := cmd.Root()
			root.DisableAutoGenTag = true
			return doc.GenManTree(root, &doc.GenManHeader{Source: "feedlatch " + version.Version(), Manual: "Feedlatch manual"}, args[0])
		},
	}
}
