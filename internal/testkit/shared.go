// Package testkit holds what this project's tests share: assertions, and the way to the optional outside data. It imports no SDK.
package testkit

import (
	"os"
	"testing"
)

// SharedVar is the environment variable that holds the path of the shared folder:
// provider schemas, recorded exchanges, labelled sets and catalogs.
const SharedVar = "TOOLCRIB_SHARED"

// Shared returns the path of the shared folder, or skips the test if there is none.
func Shared(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv(SharedVar)
	if dir == "" {
		tb.Skip("set " + SharedVar + " to run this test")
	}
	return dir
}
