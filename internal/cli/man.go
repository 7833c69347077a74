package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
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
			escapeHelp(root)
			return doc.GenManTree(root, &doc.GenManHeader{Source: "feedlatch", Manual: "Feedlatch manual"}, args[0])
		},
	}
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `<`, `\<`)

// escapeHelp keeps cobra, which reads help as Markdown, from eating parts of
// regular expressions and schedules.
func escapeHelp(cmd *cobra.Command) {
	cmd.Long = markdownEscaper.Replace(cmd.Long)
	for _, child := range cmd.Commands() {
		escapeHelp(child)
	}
}
