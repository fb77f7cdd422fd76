//go:build race

package testkit

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

var oneBubble sync.Mutex

// Bubble runs a test on a fake clock, and on one processor. With more, Go 1.26's race detector
// crashes now and then when two of a bubble's timers fire at once (https://go.dev/issue/78156).
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	oneBubble.Lock()
	defer oneBubble.Unlock()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, test)
}
