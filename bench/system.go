package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// cpuTime reads the clock that clock_getcpuclockid(3) names. It counts user and
// system time in nanoseconds, where /proc counts hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|2), &t)
	return time.Duration(t.Nano()), err
}

// familyCPU returns the CPU time of a process and its children, alive or not.
func familyCPU(pid int) (total time.Duration, _ error) {
	const tick = 10 * time.Millisecond
	all, err := procfs.AllProcs()
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && (p.PID == pid || stat.PPID == pid) {
			own, _ := cpuTime(p.PID) // It may just have ended.
			total += own + time.Duration(stat.CUTime+stat.CSTime)*tick
		}
	}
	return total, err
}

// anonymousMemory leaves out the mapped program and database, which the kernel can take back.
func anonymousMemory(pid int) (megabytes, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := p.NewStatus()
	return megabytes(status.RssAnon) / 1e6, err
}

// listenOnLoopback takes one port on every loopback address. The socket is bound
// to that interface, so no other machine can reach it.
func listenOnLoopback() (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		var bindErr error
		err := socket.Control(func(fd uintptr) { bindErr = unix.BindToDevice(int(fd), "lo") })
		return errors.Join(err, os.NewSyscallError("binding to lo", bindErr))
	}}
	return config.Listen(context.Background(), "tcp4", ":0")
}

func freeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// sizeOf adds up the files below dir, of which some may go meanwhile.
func sizeOf(dir string) (size megabytes) {
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil {
			size += megabytes(info.Size()) / 1e6
		}
		return nil
	})
	return size
}

// describeMachine returns a line on the hardware, with the time that fsync takes in dir.
func describeMachine(dir string) (string, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := fs.CPUInfo()
	if err != nil {
		return "", err
	}
	f, err := os.Create(filepath.Join(dir, "fsync"))
	if err != nil {
		return "", err
	}
	defer f.Close()
	fsync, err := medianOf(21, func() (seconds, error) {
		began := time.Now()
		_, err := f.WriteAt(make([]byte, 4096), 0)
		err = errors.Join(err, f.Sync())
		return since(began), err
	})
	model := cmp.Or(cpus[0].ModelName, runtime.GOARCH)
	return fmt.Sprintf("%d cores of %s, fsync in %s, %s.", runtime.NumCPU(), model, fsync, runtime.Version()), err
}
