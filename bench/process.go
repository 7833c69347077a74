package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	// patience is how long any one thing may be waited for.
	patience = 10 * time.Minute

	stopWait = 30 * time.Second
	logTail  = 2000 // bytes
)

// A process is a server that the benchmark has started.
type process struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// start runs cmd with its output in a file in dir.
func start(cmd *exec.Cmd, dir string) (*process, error) {
	p := &process{cmd, filepath.Join(dir, filepath.Base(cmd.Path)+".log"), make(chan struct{})}
	out, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	tether(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // await reports an early end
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
	case <-time.After(stopWait):
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// cpuWith returns the CPU time of the process, which may have been stopped, and of db, which may be nil.
func (p *process) cpuWith(db *postgres) (time.Duration, error) {
	database, err := db.cpu()
	if err != nil {
		return 0, err
	}
	select {
	case <-p.ended:
		return database + p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime(), nil
	default:
		own, err := cpuTime(p.pid())
		return database + own, err
	}
}

// await calls check until it returns nil. It gives up with check's last error
// when the process, the context or patience ends.
func (p *process) await(ctx context.Context, interval time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-p.ended:
			log, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s ended (%s): %w\n%s", p.cmd.Path, p.cmd.ProcessState, err, log[max(len(log)-logTail, 0):])
		}
	}
}

// memory returns a size in /proc/PID/status.
func (p *process) memory(field string) (megabytes, error) {
	return procSize(fmt.Sprintf("/proc/%d/status", p.pid()), field)
}

// watchMemory samples the anonymous memory until the function that it returns
// is called, which gives the highest sample.
func (p *process) watchMemory() (peak func() megabytes) {
	done, result := make(chan struct{}), make(chan megabytes)
	go func() {
		var highest megabytes
		for {
			now, _ := p.memory("RssAnon") // A process that has ended fails its scenario.
			highest = max(highest, now)
			select {
			case <-time.After(50 * time.Millisecond):
			case <-done:
				result <- highest
				return
			}
		}
	}()
	return func() megabytes {
		close(done)
		return <-result
	}
}

// output runs cmd to its end. An error holds what it complained of.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	tether(cmd)
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w\n%s", cmd.Path, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return out, nil
}

// callers is how many calls of an API are made at once.
const callers = 32

// An api is a server's HTTP interface on a unix socket.
type api struct {
	client *http.Client
	header http.Header
}

func newAPI(socket string, header http.Header) api {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return api{&http.Client{Timeout: patience, Transport: &http.Transport{DialContext: dial, MaxIdleConnsPerHost: callers}}, header}
}

func (a api) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = a.header
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %.500s", method, path, resp.Status, reply)
	}
	return reply, err
}
