package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
)

// heapFloor is never touched, so it is never resident, but the collector counts
// it as live and lets more garbage gather. Without it the heap of a small
// installation is collected every few megabytes, and a backlog takes much more CPU time.
//
// It is in pieces because the runtime zeroes, and so touches, the whole of an
// allocation that reuses even one freed page.
var heapFloor = func() (pieces [26][]byte) {
	for i := range pieces {
		pieces[i] = make([]byte, 1<<20)
	}
	return pieces
}()

// gcPercent is half of Go's default. A large heap is mostly feeds, which are
// cheap to mark, so collecting it more often saves much memory for little time.
const gcPercent = 50

// The pools of package turns keep the live heap of a small daemon below busyHeap, whatever
// its users do. Its garbage is then collected and given back before there is more than busyMemory.
const (
	busyHeap   = 400 << 20
	busyMemory = 480 << 20
)

// tuneCollector leaves the collector alone if the operator has set GOGC, and its limit if they have set GOMEMLIMIT.
var tuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	if os.Getenv("GOMEMLIMIT") == "" {
		followHeap()
	}
})

// memoryLimit rises faster than a heap above busyHeap does, so that it soon costs a large daemon nothing.
func memoryLimit(liveHeap int64) int64 { return busyMemory + 2*max(liveHeap-busyHeap, 0) }

// followHeap sets the limit now, and again after each collection.
func followHeap() {
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	debug.SetMemoryLimit(memoryLimit(int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*int), func(struct{}) { followHeap() }, struct{}{})
}
