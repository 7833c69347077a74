package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) reloadCommand() *cobra.Command {
	return a.managing(&cobra.Command{
		Use:   "reload",
		Short: "Make the daemon read its configuration file again",
		Long: `Make the daemon apply its configuration file again, as SIGHUP does, and report
what changed. If the file is wrong, nothing changes and the exit status is 2.`,
		Example: "  feedlatch check && feedlatch reload",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, post("/v1/reload", nil), a.printReload)
		},
	})
}

func (a *app) printReload(out *printer, r wire.ReloadResult) {
	t := newTable()
	t.indent = "  "
	for _, c := range r.Changes {
		t.add(state(c.Action), c.Kind, c.Name)
	}
	for _, key := range r.Settings {
		t.add(state("changed"), "setting", key)
	}
	out.line("Reloaded%s.", when(len(t.rows)+len(r.NeedsRestart) == 0, "; nothing has changed"))
	out.table(t)
	if len(r.NeedsRestart) > 0 {
		out.line("%s %s", caution("These take effect only after a restart:"), strings.Join(r.NeedsRestart, ", "))
	}
	a.warnAll(r.Warnings)
}
