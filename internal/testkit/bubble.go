//go:build !race

package testkit

import (
	"testing"
	"testing/synctest"
)

// Bubble runs a test on a fake clock. Use it in place of [synctest.Test], which can crash the race detector.
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	synctest.Test(t, test)
}
