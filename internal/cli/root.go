// Package cli is the feedlatch command. The commands that manage things are
// clients of the REST API, whether a daemon serves it or this process does.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/lib/version"
)

// An app is one run of the command: its streams and its global flags.
type app struct {
	stdin  io.Reader
	stdout *printer // results
	stderr *printer // errors, warnings, hints and logs

	configFile string
	dataDir    string
	json       bool

	link    *link
	warned  map[string]bool
	started bool // the command line was accepted, so an error is no longer about its usage
}

// commands lists every command, under its heading in the help.
func (a *app) commands() []section {
	return []section{
		{"Run it", []*cobra.Command{
			a.demoCommand(),
			a.runCommand(),
			a.onceCommand(),
			a.checkCommand(),
			a.planCommand(),
			a.listenCommand(),
		}},
		{"Manage it", []*cobra.Command{
			a.feedsCommand(),
			a.webhooksCommand(),
			a.deliveriesCommand(),
			a.itemsCommand(),
			a.explainCommand(),
			a.usersCommand(),
			a.keysCommand(),
		}},
		{"Look after it", []*cobra.Command{
			a.statusCommand(),
			a.reloadCommand(),
			a.doctorCommand(),
			a.backupCommand(),
			a.restoreCommand(),
			a.compactCommand(),
			a.versionCommand(),
			a.completionCommand(),
			manCommand(),
		}},
	}
}

type section struct {
	title    string
	commands []*cobra.Command
}

// Main runs the command line of the process and returns its exit status.
// SIGINT or SIGTERM cancels the command's context, and a second one kills.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	a := &app{stdin: os.Stdin, stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr)}
	return a.execute(ctx, os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) int {
	a.link, a.warned = new(link), map[string]bool{}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	err = cmp.Or(err, a.disconnect())
	switch {
	case err != nil && !a.started:
		a.json = a.json || slices.Contains(args, "--json") // A wrong flag ends the reading of the rest.
		err = usagef("%w\nRun '%s --help' for usage.", err, cmd.CommandPath())
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	case err == nil:
		err = a.stdout.failure()
	default:
		blameFlag(cmd, err)
	}
	return a.exit(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "feedlatch",
		Short: "Announce the new posts of feeds to signed webhooks",
		Long: `Feedlatch polls RSS, Atom and JSON feeds, and announces each new post once
to your webhooks or chat rooms: signed, retried and logged.`,
		Example: `  feedlatch demo
  feedlatch feeds add https://go.dev/blog/feed.atom
  feedlatch webhooks add https://example.com/hooks/feeds
  feedlatch run`,
		Version:           version.Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra would check these only after this hook.
			err := errors.Join(cmd.ValidateRequiredFlags(), checkFlagPairs(cmd))
			a.started = err == nil
			return err
		},
	})
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetFlagErrorFunc(flagError)
	root.SetVersionTemplate("feedlatch {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // cobra's own would also take -v
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "read this configuration `FILE` (or $FEEDLATCH_CONFIG)")
	flags.StringVar(&a.dataDir, "data-dir", "", "keep the database and the socket in `DIR`")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	must(root.MarkPersistentFlagFilename("config", "yaml", "yml"))
	must(root.MarkPersistentFlagDirname("data-dir"))

	var last string
	for _, s := range a.commands() {
		root.AddGroup(&cobra.Group{ID: s.title, Title: s.title + ":"})
		for _, cmd := range s.commands {
			cmd.GroupID = s.title
		}
		root.AddCommand(s.commands...)
		last = s.title
	}
	a.defineArguments(root)
	root.SetHelpCommand(helpCommand(last))
	root.SetUsageTemplate(usageTemplate)
	return root
}

// must is for errors that only a mistake in a command's definition can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
