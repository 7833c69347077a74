package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func init() {
	// Commands are listed in the order in which one comes to need them.
	cobra.EnableCommandSorting = false
}

const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND{{else}}{{.UseLine}}{{end}}
{{- if .Groups}}{{range $group := .Groups}}

{{.Title}}{{range $.Commands}}{{if and (eq .GroupID $group.ID) (not .Hidden)}}
  {{rpad .Name .NamePadding}}  {{.Short}}{{end}}{{end}}{{end}}
{{- else if .HasAvailableSubCommands}}

Commands:{{range .Commands}}{{if .IsAvailableCommand}}
  {{rpad .Name .NamePadding}}  {{.Short}}{{end}}{{end}}{{end}}
{{- if .HasExample}}

Examples:
{{.Example}}{{end}}
{{- if .HasAvailableLocalFlags}}

Flags:
{{.LocalFlags.FlagUsagesWrapped 100 | trimTrailingWhitespaces}}{{end}}
{{- if .HasAvailableInheritedFlags}}

Global flags:
{{.InheritedFlags.FlagUsagesWrapped 100 | trimTrailingWhitespaces}}{{end}}
{{- if .HasAvailableSubCommands}}

Run '{{.CommandPath}} COMMAND --help' for more about a command.{{end}}
`

// group makes cmd a parent of commands. Alone it prints its help, and with any
// other word it fails, where cobra would print the help and succeed.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = knownCommand
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(children...)
	return cmd
}

func knownCommand(parent *cobra.Command, rest []string) error {
	if len(rest) == 0 {
		return nil
	}
	if near := parent.SuggestionsFor(rest[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %s; did you mean %q?", quoteArgument(rest[0]), near[0])
	}
	return fmt.Errorf("unknown command %s", quoteArgument(rest[0]))
}

func helpCommand(groupID string) *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]...",
		Short:   "Show the help of a command",
		Example: "  feedlatch help webhooks add",
		GroupID: groupID,
		Args: func(cmd *cobra.Command, args []string) error {
			topic, rest, _ := cmd.Root().Find(args)
			return knownCommand(topic, rest)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, _ := cmd.Root().Find(args)
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

// defineArguments lets the Use line of each command below parent say which arguments it
// accepts and how the first is completed, unless the command does so itself.
func (a *app) defineArguments(parent *cobra.Command) {
	completions := map[string]cobra.CompletionFunc{
		"FEED": a.feedNames, "WEBHOOK": a.webhookNames, "USER": a.userNames, "KEY": a.keyPrefixes, "ID": a.deliveryIDs,
		"FILE": anyFile, "URL|FILE": anyFile,
	}
	for _, cmd := range parent.Commands() {
		if cmd.Args == nil {
			cmd.Args = asUsed
		}
		if names := strings.Fields(cmd.Use)[1:]; len(names) > 0 && cmd.ValidArgsFunction == nil {
			if complete := completions[strings.Trim(names[0], "[]")]; complete != nil {
				cmd.ValidArgsFunction = firstArg(complete)
			}
		}
		a.defineArguments(cmd)
	}
}

// asUsed accepts the arguments that a command's Use line names, such as
// "explain FEED [TEXT]" or "pause FEED...", and names the one that is missing.
func asUsed(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	for i, name := range names {
		if i >= len(args) && !strings.HasPrefix(name, "[") || i < len(args) && strings.TrimSpace(args[i]) == "" {
			return fmt.Errorf("missing %s", strings.Trim(name, "[]."))
		}
	}
	if len(args) > len(names) && !strings.HasSuffix(cmd.Use, "...") {
		return fmt.Errorf("unexpected argument %s", quoteArgument(args[len(names)]))
	}
	return nil
}

// flagError leaves out the value that pflag would quote, which may be a secret,
// and names the flag that a wrong one is nearest to.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		nearest, best := "", 3
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if d := levenshtein.ComputeDistance(unknown.GetSpecifiedName(), flag.Name); d < best && !flag.Hidden {
				nearest, best = flag.Name, d
			}
		})
		if nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

var flagPair = regexp.MustCompile(`group \[(\S+) (\S+)\] are set (none)?`)

// checkFlagPairs rewords cobra's errors about flags that need or exclude each other.
func checkFlagPairs(cmd *cobra.Command) error {
	err := cmd.ValidateFlagGroups()
	switch m := flagPair.FindStringSubmatch(fmt.Sprint(err)); {
	case m == nil:
		return err
	case m[3] == "":
		return fmt.Errorf("--%s and --%s go together; give both", m[1], m[2])
	default:
		return fmt.Errorf("give --%s or --%s, not both", m[1], m[2])
	}
}

// blameFlag starts the API's refusal of a field, such as "options.priority" or
// "contentType", with the flag that set it.
func blameFlag(cmd *cobra.Command, err error) {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Code != wire.CodeInvalid {
		return
	}
	field := strings.ToLower(refusal.Field[:strings.IndexAny(refusal.Field+".", ".[")])
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if name := strings.ReplaceAll(flag.Name, "-", ""); field == name || field == name+"s" {
			refusal.Message = "--" + flag.Name + ": " + refusal.Message
		}
	})
}

// quoteArgument keeps the token of a misplaced URL out of an error.
func quoteArgument(arg string) string {
	if strings.Contains(arg, "://") {
		arg = redact.Origin(arg)
	}
	return fmt.Sprintf("%q", arg)
}

// manCommand is for packagers, so the help leaves it out.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Short:   "Write a man page for each command",
		Example: "  feedlatch man ~/.local/share/man/man1",
		Hidden:  true,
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
