package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// procField returns the value of a "name: value" line of a file, or "".
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func procSize(path, name string) (megabytes, error) {
	kib, err := strconv.Atoi(strings.TrimSuffix(procField(path, name), " kB"))
	if err != nil {
		return 0, fmt.Errorf("%s has no %s", path, name)
	}
	return megabytes(kib) * 1024 / 1e6, nil
}

// familyCPU returns the CPU time of a process and its children, alive or not.
func familyCPU(pid int) (time.Duration, error) {
	for {
		before, err := reapedCPU(pid)
		if err != nil {
			return 0, err
		}
		total, err := cpuTime(pid)
		if err != nil {
			return 0, err
		}
		others, _ := filepath.Glob("/proc/[0-9]*")
		for _, dir := range others {
			other, _ := strconv.Atoi(filepath.Base(dir))
			if stat := statFields(other); len(stat) > statParent && stat[statParent] == strconv.Itoa(pid) {
				spent, _ := cpuTime(other) // If it has just ended, the sum is made again.
				total += spent
			}
		}
		if after, err := reapedCPU(pid); err != nil || after == before {
			return total + after, err
		}
	}
}

// Positions in statFields, and the unit of their times.
const (
	statParent         = 1
	statChildrenUser   = 13
	statChildrenSystem = 14
	statTick           = 10 * time.Millisecond
)

// statFields returns what follows the name in /proc/PID/stat.
func statFields(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
}

func reapedCPU(pid int) (time.Duration, error) {
	stat := statFields(pid)
	if len(stat) <= statChildrenSystem {
		return 0, fmt.Errorf("process %d is gone", pid)
	}
	user, _ := strconv.Atoi(stat[statChildrenUser])
	system, _ := strconv.Atoi(stat[statChildrenSystem])
	return time.Duration(user+system) * statTick, nil
}

// describeMachine returns a line on the hardware, with what a sync costs in dir.
func describeMachine(dir string) (string, error) {
	memory, err := procSize("/proc/meminfo", "MemTotal")
	if err != nil {
		return "", err
	}
	f, err := os.Create(filepath.Join(dir, "fsync"))
	if err != nil {
		return "", err
	}
	defer f.Close()
	syncs := make([]seconds, 21)
	for i := range syncs {
		began := time.Now()
		_, err := f.WriteAt(make([]byte, 4096), 0)
		if err = cmp.Or(err, f.Sync()); err != nil {
			return "", err
		}
		syncs[i] = per(time.Since(began), 1)
	}
	return fmt.Sprintf("%d cores of %s, %.0f GB of memory, fsync in %s, %s",
		runtime.NumCPU(), cmp.Or(procField("/proc/cpuinfo", "model name"), runtime.GOARCH), memory/1000, median(syncs), runtime.Version()), nil
}
