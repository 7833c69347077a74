//go:build !linux

package pgserver

import "syscall"

func endingWithParent() *syscall.SysProcAttr { return new(syscall.SysProcAttr) }
