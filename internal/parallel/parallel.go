// Package parallel spreads small, independent pieces of work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// batch is enough pieces to be worth a goroutine, and few enough to share out evenly.
const batch = 32

// Each calls do with every number from 0 to n-1, concurrently, and waits for all.
func Each(n int, do func(i int)) {
	var taken atomic.Int64
	work := func() {
		for {
			start := int(taken.Add(batch)) - batch
			if start >= n {
				return
			}
			for i := start; i < min(start+batch, n); i++ {
				do(i)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/batch) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}
