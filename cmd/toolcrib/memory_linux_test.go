package main

import (
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestTheCollectorIsToldOfAMemoryCap(t *testing.T) {
	const tebibyte = 1 << 40 // No other test comes near it.
	t.Setenv("GOMEMLIMIT", "")
	var before syscall.Rlimit
	testkit.Check(t, syscall.Getrlimit(syscall.RLIMIT_DATA, &before))
	testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: min(before.Cur, tebibyte), Max: before.Max}))
	defer func() { testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &before)) }()

	unlimited := debug.SetMemoryLimit(-1)
	keepWithinMemoryCap()
	if limit := debug.SetMemoryLimit(unlimited); limit >= tebibyte {
		t.Errorf("the collector's limit is %d", limit)
	}
}
