//go:build !linux

package main

import (
	"errors"
	"net"
	"os/exec"
	"time"
)

var errNeedsLinux = errors.New("measuring needs Linux, for /proc and for loopback addresses beyond 127.0.0.1")

func cpuTime(int) (time.Duration, error)      { return 0, errNeedsLinux }
func checkDisk(string) error                  { return errNeedsLinux }
func listenOnLoopback() (net.Listener, error) { return nil, errNeedsLinux }
func tether(*exec.Cmd)                        {}
