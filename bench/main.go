// Bench measures a feedlatch binary against its performance targets, and prints
// one table. All its traffic stays on loopback. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A scenario measures some rows of the table, on a farm and a daemon of its own.
type scenario struct {
	name    string
	measure func(*bench, context.Context) ([]row, error)
}

var scenarios = []scenario{
	{"polls", (*bench).polls},
	{"https", (*bench).https},
	{"podcast", (*bench).podcast},
	{"drain", (*bench).drain},
	{"latency", (*bench).latency},
	{"idle", (*bench).idle},
	{"fanout", (*bench).fanOut},
	{"followers", (*bench).followers},
	{"disk", (*bench).disk},
	{"yaml", (*bench).yaml},
	{"queue", (*bench).queue},
	{"feeds", (*bench).manyFeeds},
	{"postgres", (*bench).onPostgres},
}

// onRequest are those that run only if -rows names them, since they take long.
var onRequest = []scenario{
	{"million", (*bench).million},
}

// A bench is one run.
type bench struct {
	binary, miniflux, postgres string
	dir                        string
	env                        []string // of the programs that are measured
	scenarios                  []scenario
	scale                      float64
	rounds                     int
	every, window, timeout     time.Duration

	db *postgres // in place of bbolt, within the group postgres
}

func main() {
	log.SetFlags(log.Ltime)
	if os.Getenv(floorVariable) != "" {
		os.Exit(floorMain())
	}
	if os.Getenv(isolatedVariable) != "" {
		os.Exit(isolatedMain())
	}
	b, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err == nil {
		err = checkDisk(b.dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := untilInterrupted()
	rows, err := b.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	if err != nil || slices.ContainsFunc(rows, row.missed) {
		os.Exit(1)
	}
}

func untilInterrupted() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func parseFlags(args []string, usage io.Writer) (*bench, error) {
	var names []string
	known := slices.Concat(scenarios, onRequest)
	for _, s := range known {
		names = append(names, s.name)
	}
	usual, all := strings.Join(names[:len(scenarios)], ","), strings.Join(names, ",")

	b, flags := &bench{}, flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.StringVar(&b.binary, "feedlatch", "", "measure the binary at `PATH`, in place of a build of this module")
	flags.StringVar(&b.miniflux, "miniflux", "", "also measure the Miniflux binary at `PATH`")
	flags.StringVar(&b.postgres, "postgres", "", "the `DIRECTORY` of initdb and postgres, if not in $PATH or /usr/lib/postgresql")
	flags.StringVar(&b.dir, "dir", "/var/tmp", "keep the databases below this `DIRECTORY`, which must be on a disk")
	selected := flags.String("rows", usual, "the `GROUPS` of rows to measure; there is also "+strings.Join(names[len(scenarios):], ","))
	flags.Float64Var(&b.scale, "scale", 1, "multiply every size by this `FACTOR`")
	flags.IntVar(&b.rounds, "rounds", 5, "take each median from `N` rounds")
	flags.DurationVar(&b.every, "every", 15*time.Minute, "the schedule of the 100,000 feeds, and of the million")
	flags.DurationVar(&b.window, "window", 3*time.Minute, "for how long to watch that schedule; PostgreSQL's steady load lasts a quarter of it")
	flags.DurationVar(&b.timeout, "timeout", time.Hour, "give up after this long")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; choose rows with -rows", flags.Arg(0))
	case !(b.scale > 0 && b.scale <= 100):
		return nil, errors.New("-scale must be above 0, and at most 100")
	case b.rounds < 1:
		return nil, errors.New("-rounds must be at least 1")
	case b.every < time.Second || b.window < time.Second:
		return nil, errors.New("-every and -window must be at least 1s")
	}
	for name := range strings.SplitSeq(*selected, ",") {
		i := slices.Index(names, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("-rows has no group %q; choose among %s", name, all)
		}
		b.scenarios = append(b.scenarios, known[i])
	}
	if b.miniflux == "" {
		return b, nil
	}
	_, err := exec.LookPath(b.miniflux)
	if err == nil {
		_, err = findPostgres(b.postgres)
	}
	return b, err
}

// run prints the rows that it has measured, even if it then fails.
func (b bench) run(ctx context.Context, out io.Writer) (rows []row, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, b.timeout, errors.New("out of time; raise -timeout or lower -scale"))
	defer cancel()
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return nil, err
	}
	if b.dir, err = os.MkdirTemp(b.dir, "feedlatch-bench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.dir)
	if b.binary == "" {
		b.binary = filepath.Join(b.dir, "feedlatch")
		if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", b.binary, "github.com/feedlatch/feedlatch")); err != nil {
			return nil, fmt.Errorf("%w\nrun this inside the repository, or give -feedlatch", err)
		}
	}
	machine, err := describeMachine(b.dir)
	if err != nil {
		return nil, err
	}
	for _, s := range b.scenarios {
		log.Println("measuring", s.name)
		measured, failure := s.measure(&b, ctx)
		if rows = append(rows, measured...); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Fprintf(out, "%s\n\n%s", machine, table(rows))
	return rows, err
}

// size scales one of the sizes that the targets name.
func (b *bench) size(full int) int { return max(int(float64(full)*b.scale), 4) }

// fewRounds is the number of rounds for what is slow to measure.
func (b *bench) fewRounds() int { return min(b.rounds, 3) }
