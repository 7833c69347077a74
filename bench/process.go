package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// waitLimit is how long any one thing is waited for.
	waitLimit = 5 * time.Minute

	checkEvery  = 2 * time.Millisecond
	sampleEvery = 20 * time.Millisecond
	logTail     = 2000 // bytes
)

// A process is a program that runs in the background.
type process struct {
	cmd   *exec.Cmd
	log   string
	began time.Time
	ended chan struct{}

	mu   sync.Mutex
	peak megabytes
}

// start runs cmd with its output in the file log.
func start(cmd *exec.Cmd, log string) (*process, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, log: log, began: time.Now(), ended: make(chan struct{})}
	go p.sampleMemory()
	go func() {
		_ = cmd.Wait() // await reports an early end.
		close(p.ended)
	}()
	return p, nil
}

// stop may be called again, and on nil.
func (p *process) stop() {
	if p == nil {
		return
	}
	_ = p.cmd.Process.Signal(os.Interrupt) // It may have ended.
	select {
	case <-p.ended:
	case <-time.After(waitLimit):
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
}

// kill is for a process whose orderly end would only take time.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.ended
}

// await calls check until it returns nil. It gives up with check's last error
// when the process or the context ends, or after waitLimit.
func (p *process) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-p.ended:
			log, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s ended (%s): %w\n%s", p.cmd.Path, p.cmd.ProcessState, err, log[max(len(log)-logTail, 0):])
		}
	}
}

// peakMemory returns the highest sample of anonymous memory since the start or forgetPeak.
// It takes one itself, so that work which ends between two samples has a figure too.
func (p *process) peakMemory() megabytes {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, _ := anonymousMemory(p.cmd.Process.Pid) // Zero, if the process has ended.
	p.peak = max(p.peak, now)
	return p.peak
}

func (p *process) forgetPeak() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peak = 0
}

func (p *process) sampleMemory() {
	for {
		select {
		case <-time.After(sampleEvery):
			p.peakMemory()
		case <-p.ended:
			return
		}
	}
}

// sleep returns early, with an error, if ctx ends.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// measure returns how far a CPU clock advances during work.
func measure(cpu func() (time.Duration, error), work func() error) (seconds, error) {
	before, err := cpu()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := cpu()
	return seconds((after - before).Seconds()), err
}

// inParallel calls work with each number below n, from so many goroutines.
func inParallel(n, goroutines int, work func(i int) error) error {
	var g errgroup.Group
	var next atomic.Int64
	for range goroutines {
		g.Go(func() error {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				if err := work(i - 1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}
