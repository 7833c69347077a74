//go:build !linux

package main

import "os/exec"

func isolate(*exec.Cmd)           {}
func prepareNamespaces() error    { return errNeedsLinux }
func bindMount(_, _ string) error { return errNeedsLinux }
