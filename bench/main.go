// Bench measures a feedlatch binary, and prints a table in Markdown. It needs
// Linux, and all its traffic stays on loopback. README.md has the method.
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

// A group measures some rows of the table. Whatever it starts is stopped when it returns.
type group struct {
	name    string
	measure measurer
}

type measurer func(*bench, context.Context) ([]row, error)

var groups = []group{
	{"polls", (*bench).polls},
	{"https", (*bench).https},
	{"backlog", (*bench).backlog},
	{"small", (*bench).small},
	{"feeds", (*bench).manyFeeds},
	{"yaml", (*bench).yaml},
	{"disk", (*bench).disk},
	{"large", (*bench).largeFeed},
	{"history", (*bench).history},
	{"users", (*bench).users},
	{"lists", (*bench).lists},
	{"nodes", onPostgres((*bench).nodes)},
	{"counter", onPostgres((*bench).counter)},
}

// onPostgres is for a group that has no rows on bbolt.
func onPostgres(m measurer) measurer {
	return func(b *bench, ctx context.Context) ([]row, error) {
		if !b.postgres {
			log.Println("left out, since it needs -postgres")
			return nil, nil
		}
		return m(b, ctx)
	}
}

// A bench is one run.
type bench struct {
	binary   string
	postgres bool
	parent   string // of dir
	groups   []group
	loads    []load
	scale    float64
	rounds   int
	window   time.Duration
	turn     int // nodes

	dir      string
	cleanups []func()
	rows     []row
}

func main() {
	log.SetFlags(log.Ltime)
	serveAsFloor()
	b, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err = b.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string, usage io.Writer) (*bench, error) {
	b := &bench{}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.StringVar(&b.binary, "binary", "", "measure the feedlatch at `PATH`, in place of a build of this checkout")
	flags.BoolVar(&b.postgres, "postgres", false, "keep the data in a PostgreSQL server that the benchmark starts")
	flags.StringVar(&b.parent, "dir", "/var/tmp", "keep the databases below this `DIRECTORY`, which should be on a disk")
	groupNames := flags.String("rows", namesOf(groups), "the `GROUPS` of rows to measure")
	loadNames := flags.String("loads", namesOf(loads), "the `LOADS` of the group users; "+together+" is all the others at once")
	flags.Float64Var(&b.scale, "scale", 1, "multiply every size by this `FACTOR`")
	flags.IntVar(&b.rounds, "rounds", 5, "take each median from `N` rounds")
	flags.DurationVar(&b.window, "window", 30*time.Second, "for how long the groups feeds, disk, users and counter watch the daemon")
	flags.IntVar(&b.turn, "turn", 0, "end the group nodes with a whole turn of the schedule on `N` nodes")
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
	case b.turn < 0 || b.turn > 3:
		return nil, errors.New("-turn must be from 1 to 3")
	case b.window < 3*time.Second:
		return nil, errors.New("-window must be at least 3s")
	}
	var groupsErr, loadsErr error
	b.groups, groupsErr = choose("-rows", *groupNames, groups)
	b.loads, loadsErr = choose("-loads", *loadNames, loads)
	return b, errors.Join(groupsErr, loadsErr)
}

func (g group) String() string { return g.name }

func namesOf[T fmt.Stringer](all []T) string {
	var names []string
	for _, one := range all {
		names = append(names, one.String())
	}
	return strings.Join(names, ",")
}

// choose returns those of all that a flag's value names.
func choose[T fmt.Stringer](flag, names string, all []T) (chosen []T, _ error) {
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(one T) bool { return one.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no %q; choose among %s", flag, name, namesOf(all))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// run prints the rows that it has measured, even if a group fails.
func (b *bench) run(ctx context.Context, out io.Writer) (err error) {
	if b.parent, err = filepath.Abs(b.parent); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp(b.parent, "feedlatch-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.binary == "" {
		b.binary = filepath.Join(b.dir, "feedlatch")
		// In feedlatch's own module, so that it gets that module's dependencies.
		if out, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", b.binary).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s\nrun this in the checkout's bench directory, or give -binary", err, out)
		}
	}
	machine, err := describeMachine(b.dir)
	if err != nil {
		return err
	}

	var failures []error
	for _, g := range b.groups {
		log.Println("measuring", g.name)
		measured, err := g.measure(b, ctx)
		b.cleanUp()
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
		} else {
			b.report(measured...)
		}
		if ctx.Err() != nil {
			break
		}
	}
	backend := "On bbolt"
	if b.postgres {
		backend = "On PostgreSQL"
	}
	fmt.Fprintf(out, "%s\n\n%s", machine, table(backend, b.rows))
	return errors.Join(failures...)
}

// report adds rows to the table, and logs them, so that a long run shows them early.
func (b *bench) report(rows ...row) {
	for _, r := range rows {
		log.Printf("%s: %s", r.name, r.figure)
	}
	b.rows = append(b.rows, rows...)
}

// onCleanUp has f called when the present group ends, before those given earlier.
func (b *bench) onCleanUp(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) cleanUp() {
	for _, f := range slices.Backward(b.cleanups) {
		f()
	}
	b.cleanups = nil
}

// size applies -scale to a number of feeds, hosts or entries.
func (b *bench) size(full int) int { return max(int(float64(full)*b.scale), 4) }

// shorten applies a -scale below 1 to a time.
func (b *bench) shorten(full time.Duration) time.Duration {
	return time.Duration(min(b.scale, 1) * float64(full))
}
