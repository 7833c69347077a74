package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// build is the JSON output of version.
type build struct {
	Version  string          `json:"version"`
	Commit   wire.NullString `json:"commit"`
	Go       string          `json:"go"`
	Platform string          `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and commit of this program",
		Long:  "Print which build this program is. 'feedlatch status' shows the daemon's version.",
		Example: `  feedlatch version
  feedlatch version --json | jq -r .commit`,
		RunE: func(*cobra.Command, []string) error {
			b := build{version.Version(), wire.NullString(version.Commit()), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return a.report(b, func(out *printer) {
				out.line("feedlatch %s (%s)", b.Version, when(b.Commit != "", "commit "+string(b.Commit)+", ")+b.Go+", "+b.Platform)
			})
		},
	}
}
