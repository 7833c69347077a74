package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"
)

// waitLimit is how long a test waits for what should take a moment.
const waitLimit = time.Minute

// A monitor guards some state, and lets a test wait until it is as wanted.
type monitor struct {
	mu      sync.Mutex
	changed chan struct{}
}

func (m *monitor) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// until reports whether the condition came to hold in time. It is called under the lock.
func (m *monitor) until(condition func() bool) bool {
	for timeout := time.After(waitLimit); ; {
		m.mu.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		holds, changed := condition(), m.changed
		m.mu.Unlock()
		if holds {
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		}
	}
}

// A process is a command in the background. It is killed when its test ends.
type process struct {
	t   tester
	cmd *exec.Cmd

	monitor
	written []byte // standard output and error together
	ended   bool
	err     error
}

func start(t tester, cmd *exec.Cmd) *process {
	p := &process{t: t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v", err)
	}
	go func() {
		err := cmd.Wait()
		p.update(func() { p.ended, p.err = true, err })
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) Write(b []byte) (int, error) {
	p.update(func() { p.written = append(p.written, b...) })
	return len(b), nil
}

// output returns all that the process has written so far.
func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.written)
}

// await waits for output that matches pattern, and returns the match with its groups.
func (p *process) await(pattern string) (match []string) {
	re := regexp.MustCompile("(?m)" + pattern)
	p.until(func() bool {
		match = re.FindStringSubmatch(string(p.written))
		return match != nil || p.ended
	})
	if match == nil {
		p.t.Fatalf("%v never wrote %q, only:\n%s", p.cmd.Args, pattern, p.output())
	}
	return match
}

func (p *process) signal(s os.Signal) {
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatalf("%v: %v\n%s", p.cmd.Args, err, p.output())
	}
}

// wait returns the exit status.
func (p *process) wait() int {
	if !p.until(func() bool { return p.ended }) {
		p.t.Fatalf("%v does not end:\n%s", p.cmd.Args, p.output())
	}
	return exitStatus(p.err)
}

// stop sends SIGTERM, and expects a clean exit.
func (p *process) stop() { p.stopWith(syscall.SIGTERM) }

func (p *process) stopWith(s os.Signal) {
	p.signal(s)
	if status := p.wait(); status != 0 {
		p.t.Fatalf("%v exited with %d:\n%s", p.cmd.Args, status, p.output())
	}
}

// kill sends SIGKILL, unless the process has ended, and waits for its end.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	p.wait()
}
