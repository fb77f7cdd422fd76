// Package encodertest gives tests a model: a tiny generated one, or the real one where it is at hand.
package encodertest

import (
	"os"
	"testing"
)

// RealModel returns the folder in TOOLCRIB_MODEL, or skips the test.
func RealModel(tb testing.TB) string {
	tb.Helper()
	return folderIn(tb, "TOOLCRIB_MODEL", "all-MiniLM-L6-v2")
}

// MultilingualModel returns the folder in TOOLCRIB_MULTILINGUAL_MODEL, or skips the test.
func MultilingualModel(tb testing.TB) string {
	tb.Helper()
	return folderIn(tb, "TOOLCRIB_MULTILINGUAL_MODEL", "granite-embedding-107m-multilingual")
}

// RealModels has the function that finds each real model.
var RealModels = map[string]func(testing.TB) string{"english": RealModel, "multilingual": MultilingualModel}

func folderIn(tb testing.TB, variable, model string) string {
	tb.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		tb.Skipf("set %s to the folder of %s to run this test", variable, model)
	}
	return dir
}
