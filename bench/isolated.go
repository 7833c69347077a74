package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// The https group needs a resolv.conf of its own. So it runs in this program
// again, with isolatedVariable set, in namespaces whose only network is loopback.
const isolatedVariable = "FEEDLATCH_BENCH_ISOLATED"

var errNoNamespaces = errors.New("this system grants no private mount and network namespaces")

// An isolatedJob is what that process needs of a bench.
type isolatedJob struct {
	Binary, Miniflux, Postgres, Dir string
	Scale                           float64
	Rounds                          int
	OuterMounts                     string // the namespace that it must not change
}

type isolatedResult struct {
	Rows    []isolatedRow
	Failure string
	Refusal string // why the namespaces could not be set up
}

type isolatedRow struct {
	Name, Ours, Other, Ratio, Target string
	Holds                            bool
}

// https measures polls on a network like the real one, or says why it cannot.
func (b *bench) https(ctx context.Context) ([]row, error) {
	rows, err := b.runIsolated(ctx)
	if errors.Is(err, errNoNamespaces) {
		log.Println("skipping https:", err)
		return []row{{name: "HTTPS", ours: "skipped: no private namespaces"}}, nil
	}
	return rows, err
}

func (b *bench) runIsolated(ctx context.Context) (rows []row, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	mounts, err := mountNamespace()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoNamespaces, err)
	}
	job, err := json.Marshal(isolatedJob{b.binary, b.miniflux, b.postgres, b.dir, b.scale, b.rounds, mounts})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(job), &out, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it removes its files
	cmd.WaitDelay = stopWait
	isolate(cmd)
	tether(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoNamespaces, err)
	}
	ended := cmd.Wait() // An interrupted run still gives its result.
	var result isolatedResult
	if err := json.Unmarshal(out.Bytes(), &result); err != nil {
		return nil, cmp.Or(ended, err)
	}
	for _, r := range result.Rows {
		rows = append(rows, row{r.Name, r.Ours, r.Other, r.Ratio, r.Target, r.Holds})
	}
	switch {
	case result.Refusal != "":
		return nil, fmt.Errorf("%w: %s", errNoNamespaces, result.Refusal)
	case result.Failure != "":
		return rows, errors.New(result.Failure)
	}
	return rows, nil
}

// isolatedMain runs the job on its input, and returns an exit status.
func isolatedMain() int {
	var job isolatedJob
	err := json.NewDecoder(os.Stdin).Decode(&job)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(job.run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "https:", err)
		return 1
	}
	return 0
}

func (job isolatedJob) run() (result isolatedResult) {
	if err := job.useOwnResolver(); err != nil {
		return isolatedResult{Refusal: err.Error()}
	}
	ctx, stop := untilInterrupted()
	defer stop()
	b := &bench{binary: job.Binary, miniflux: job.Miniflux, postgres: job.Postgres, dir: job.Dir, scale: job.Scale, rounds: job.Rounds}
	rows, err := b.httpsRows(ctx)
	for _, r := range rows {
		result.Rows = append(result.Rows, isolatedRow{r.name, r.ours, r.other, r.ratio, r.target, r.holds})
	}
	if err != nil {
		result.Failure = err.Error()
	}
	return result
}

// useOwnResolver covers the resolver's files, for this process and its children only.
func (job isolatedJob) useOwnResolver() error {
	mounts, err := mountNamespace()
	if err != nil {
		return err
	}
	if job.OuterMounts == "" || mounts == job.OuterMounts {
		return errors.New("the mounts are still the machine's")
	}
	if err := prepareNamespaces(); err != nil {
		return err
	}
	for name, text := range map[string]string{
		"resolv.conf":   "nameserver " + nameServerAddress + "\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n", // no service of the machine is asked
	} {
		own := filepath.Join(job.Dir, name)
		if err := os.WriteFile(own, []byte(text), 0o644); err != nil {
			return err
		}
		if err := bindMount(own, "/etc/"+name); err != nil {
			return fmt.Errorf("covering /etc/%s: %w", name, err)
		}
	}
	return nil
}

func mountNamespace() (string, error) { return os.Readlink("/proc/self/ns/mnt") }
