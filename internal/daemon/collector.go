package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync/atomic"

	"github.com/feedlatch/feedlatch/poller"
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

// The pools of package turns keep the live heap below busyHeap, whatever users do, apart from
// the feeds themselves. Garbage is then collected and given back before there is more than busyMemory.
const (
	busyHeap   = 400 << 20
	busyMemory = 480 << 20
	feedHeap   = 400 // bytes, of each feed that the node keeps
)

// polling is the poller of the process's daemon.
var polling atomic.Pointer[poller.Poller]

// tuneCollector leaves the collector alone if the operator has set GOGC, and its limit if they have set GOMEMLIMIT.
func tuneCollector(p *poller.Poller) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	if polling.Swap(p) == nil && os.Getenv("GOMEMLIMIT") == "" {
		followHeap()
	}
}

// memoryLimit rises twice as fast as the heap of the feeds does, or any heap beyond
// that and busyHeap. So it makes no large daemon collect more often.
func memoryLimit(liveHeap int64, feeds int) int64 {
	return busyMemory + 2*max(liveHeap-busyHeap, feedHeap*int64(feeds))
}

// followHeap sets the limit now, and again after each collection.
func followHeap() {
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	debug.SetMemoryLimit(memoryLimit(int64(live[0].Value.Uint64()), polling.Load().KeptFeeds()))
	runtime.AddCleanup(new(*int), func(struct{}) { followHeap() }, struct{}{})
}
