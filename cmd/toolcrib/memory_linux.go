package main

import (
	"math"
	"os"
	"runtime/debug"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// heapShare is how much of a cap the Go runtime may use. The rest is for the gaps between its allocations,
// which count against the cap too.
const heapShare = 0.7

// keepWithinMemoryCap tells the collector of a cap that ulimit or a container has set, unless GOMEMLIMIT does.
// Otherwise the heap grows to twice what is in use, and the process dies with half of its memory being garbage.
func keepWithinMemoryCap() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	lowest := uint64(math.MaxInt64)
	var data syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) == nil {
		lowest = min(lowest, data.Cur)
	}
	if container, err := memlimit.FromCgroup(); err == nil && container > 0 {
		lowest = min(lowest, container)
	}
	if lowest < math.MaxInt64 {
		debug.SetMemoryLimit(int64(heapShare * float64(lowest)))
	}
}
