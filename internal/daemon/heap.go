package daemon

// heapFloor is never touched, so it is never resident, but the collector counts
// it as live and lets that much more garbage gather. Without it the heap of a
// small installation is collected every two megabytes, which takes a fifth of a
// busy daemon's CPU time. A higher GOGC would also multiply a large heap.
var heapFloor = make([]byte, 10<<20)
