package pgserver

import "syscall"

// endingWithParent keeps a test binary that panics or times out from leaving its server running.
func endingWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
}
