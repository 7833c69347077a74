package daemon

import (
	"os"
	"runtime/debug"
)

// heapFloor is never touched, so it is never resident, but the collector counts
// it as live and lets more garbage gather. Without it the heap of a small
// installation is collected every few megabytes, which slows a backlog by 8%.
var heapFloor = make([]byte, 26<<20)

// gcPercent is half of Go's default. A large heap is mostly feeds, which are
// cheap to mark, so collecting it more often saves much memory for little time.
const gcPercent = 50

// tuneCollector leaves alone what the operator has set.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
