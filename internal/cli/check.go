package cli

import (
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// checked is the JSON output of check.
type checked struct {
	ConfigFile wire.NullString `json:"configFile"`
	DataDir    string          `json:"dataDir"`
	Feeds      int             `json:"feeds"`
	Webhooks   int             `json:"webhooks"`
	Warnings   []string        `json:"warnings"`
}

func (a *app) checkCommand() *cobra.Command {
	var noSecrets bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration",
		Long: `Report everything that is wrong with the configuration, by file, line and key.
It changes nothing, and uses neither the network nor the database.`,
		Example: "  feedlatch check --config config.yaml",
		RunE: func(*cobra.Command, []string) error {
			load := a.source().Load
			if noSecrets {
				load = a.source().LoadWithoutSecrets
			}
			c, err := load()
			if err != nil {
				return err
			}
			result := checked{ConfigFile: wire.NullString(c.Path), DataDir: c.DataDir, Warnings: append([]string{}, c.Warnings...)}
			if c.Objects != nil {
				result.Feeds, result.Webhooks = len(c.Objects.Feeds), len(c.Objects.Webhooks)
			}
			return a.report(result, func(out *printer) {
				for _, warning := range result.Warnings {
					a.warn(warning)
				}
				place := c.DataDir
				if c.Database != "" {
					place = "PostgreSQL"
				}
				if c.Path == "" {
					out.line("There is no configuration file, which is fine. Data is kept in %s.", place)
					return
				}
				out.line("%s is %s: %s and %s. Data is kept in %s.",
					c.Path, good("valid"), count(result.Feeds, "feed"), count(result.Webhooks, "webhook"), place)
			})
		},
	}
	cmd.Flags().BoolVar(&noSecrets, "no-secrets", false, "only warn of variables that are unset or empty, and of secret or TLS files that cannot be read")
	return cmd
}
