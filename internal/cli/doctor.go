package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/cli/doctor"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// diagnosis is the JSON output of doctor.
type diagnosis struct {
	OK       bool             `json:"ok"` // no finding is a fault
	Findings []doctor.Finding `json:"findings"`
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with the installation",
		Long: `Check the configuration, the owners and modes of the files, the free space, and
every page and record of the database, and say what to do about each problem.
It changes nothing, and says if an upgrade is due. A running daemon's database,
and one in PostgreSQL, is checked on a copy in $TMPDIR.

The exit status is 1 if there is a fault, and 0 if there are only warnings.`,
		Example: `  sudo feedlatch doctor
  feedlatch doctor --json | jq '.findings[] | select(.level != "ok")'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := a.examine(cmd.Context())
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			d := diagnosis{!slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fault }), findings}
			return cmp.Or(a.report(d, d.print), when(!d.OK, errReported))
		},
	}
}

func (a *app) examine(ctx context.Context) []doctor.Finding {
	o, err := a.source().Store()
	findings := doctor.Config(a.source(), o.Dir)
	if err != nil {
		return append(findings, doctor.Database.Warn("not checked, since the configuration does not say where it is",
			"Mend the configuration, or give --data-dir."))
	}
	findings = append(findings, doctor.Directory(o)...)
	if o.URL != "" {
		return append(findings, a.examinePostgres(ctx, o)...)
	}
	if store.Outdated(o) {
		findings = append(findings, upgradeDue(store.Path(o.Dir)))
	}
	return append(findings, a.examineDatabase(ctx, o)...)
}

func upgradeDue(name string) doctor.Finding {
	return doctor.Database.Warn(name+" was written by an older release; the next start upgrades it",
		"See 'Upgrade' in docs/reference/operations.md.")
}

// examinePostgres checks a copy of the database. It makes the copy itself even if
// a daemon runs, since that may be unable to reach the server.
func (a *app) examinePostgres(ctx context.Context, o store.Options) []doctor.Finding {
	database, nodes := examineServer(o.URL)
	switch {
	case daemon.Answers(ctx, o.Dir):
		return []doctor.Finding{database, a.examineDaemon(ctx)}
	case nodes > 0:
		return []doctor.Finding{database, doctor.Daemon.Pass("not running here, but on " + count(nodes, "other node"))}
	}
	return []doctor.Finding{database, doctor.Daemon.Pass("not running")}
}

func examineServer(url string) (_ doctor.Finding, nodes int) {
	o := store.Options{URL: url, ReadOnly: true}
	s, err := store.Open(o)
	switch {
	case errors.Is(err, store.ErrNoDatabase):
		return doctor.Database.Pass("there are no tables yet; the first run makes them in " + databaseName(o)), 0
	case err != nil && !errors.Is(err, model.ErrDatabaseServer) && store.Outdated(o):
		return upgradeDue(databaseName(o)), 0
	case err != nil:
		return doctor.Database.Fail(err.Error(), "The URL is `database` in the configuration, or else $FEEDLATCH_DATABASE."), 0
	}
	defer s.Close()
	running, _ := s.Leases().Nodes() // A failure shows in the copy too.
	if err := s.Health().Err; err != nil {
		return doctor.Database.Fail(err.Error(), "Nothing is announced until the server takes writes. Work then goes on by itself."), len(running)
	}
	return examineCopy(databaseName(o), s.Backup, "", "Mend that, and run this again."), len(running)
}

func (a *app) examineDatabase(ctx context.Context, o store.Options) []doctor.Finding {
	path := store.Path(o.Dir)
	switch err := store.Check(path); {
	case errors.Is(err, fs.ErrNotExist):
		return []doctor.Finding{doctor.Database.Pass("there is none yet; the first run makes " + path)}
	case errors.Is(err, fs.ErrPermission):
		return []doctor.Finding{doctor.Database.Fail("not checked: "+err.Error(), "Mend the permissions first.")}
	case !errors.Is(err, model.ErrLocked):
		return []doctor.Finding{consistency(path, err), doctor.Daemon.Pass("not running")}
	}
	database := examineCopy(path, func(w io.Writer) error { return a.copyDatabase(ctx, o, w) }, "it is in use, and ",
		"Make room in the data directory and in "+os.TempDir()+", or stop the daemon and run this again.")
	return []doctor.Finding{database, a.examineDaemon(ctx)}
}

// examineCopy checks the copy of a database that write makes. preface and remedy are for a failure to make it.
func examineCopy(name string, write func(io.Writer) error, preface, remedy string) doctor.Finding {
	spool, err := newSpool()
	if err == nil {
		defer discard(spool)
		err = write(spool)
	}
	if err != nil {
		return doctor.Database.Fail(preface+"no copy could be made to check: "+err.Error(), remedy)
	}
	return consistency(name, checkCopy(spool, name))
}

func consistency(path string, err error) doctor.Finding {
	if err != nil {
		return doctor.Database.Fail(err.Error(), "See 'Troubleshoot' in docs/reference/operations.md. Stop the daemon before you replace the file.")
	}
	return doctor.Database.Pass(path + " is consistent")
}

func (a *app) examineDaemon(ctx context.Context) doctor.Finding {
	const logs = "Read its log: journalctl -u feedlatch"
	switch s, err := call[wire.Status](ctx, a, get("/v1/status", nil)); {
	case err != nil:
		return doctor.Daemon.Fail(err.Error(), logs)
	case !s.Running:
		return doctor.Daemon.Pass("not running")
	case !s.Healthy:
		return doctor.Daemon.Fail("unhealthy: "+string(s.Problem), logs)
	case s.Version != version.Version():
		return doctor.Daemon.Warn("it is version "+s.Version+", and this program is "+version.Version(),
			"Restart it: sudo systemctl restart feedlatch")
	}
	return doctor.Daemon.Pass("running and healthy")
}

func (d diagnosis) print(out *printer) {
	marks := map[doctor.Level]span{doctor.OK: good("✓"), doctor.Warning: caution("!"), doctor.Fault: bad("✗")}
	widths := []int{1, len(doctor.Permissions)}
	for _, f := range d.Findings {
		mark, subject := marks[f.Level], f.Subject
		for line := range strings.Lines(f.Message) {
			out.columns(widths, mark, subject, line)
			mark, subject = span{}, ""
		}
		if f.Remedy != "" {
			out.columns(widths, "", "", accent(string(f.Remedy)))
		}
	}
}
