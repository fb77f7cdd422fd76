// Package encodertest gives tests a model: a tiny generated one, or the real one where it is at hand.
package encodertest

import (
	"os"
	"testing"
)

// RealModel returns the folder in TOOLCRIB_MODEL, or skips the test.
func RealModel(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("TOOLCRIB_MODEL")
	if dir == "" {
		tb.Skip("set TOOLCRIB_MODEL to the folder of all-MiniLM-L6-v2 to run this test")
	}
	return dir
}
