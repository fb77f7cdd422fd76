package main

import (
	"os"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestGenWritesAFileAndChecksIt(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.dir = t.TempDir()                     // without the example's Go files
	sh.env = append(sh.env, os.Environ()...) // the go command needs its own settings
	sh.write("go.mod", "module example.com/app\n\ngo 1.26\n")
	sh.write("app.go", "package app\n\nfunc GetTotal(a, b int) int { return a + b }\n\nfunc Watch() chan int { return nil }\n")
	const line = "gen --all --readonly Get* --out tools_gen.go ."

	_, log := sh.run(exitFailure, line, "--check")
	testkit.Contains(t, log, "tools_gen.go is stale or missing")
	_, log = sh.run(0, line)
	testkit.Contains(t, log, "Watch is not a tool: its result: JSON has no form for chan int", "Tools in tools_gen.go: 1")
	testkit.Contains(t, sh.read("tools_gen.go"), `catalog.Func("get_total"`, "tool.ReadOnly = true")
	sh.run(0, line, "--check")

	sh.write("app.go", "package app\n\nfunc GetSum(a, b int) int { return a + b }\n")
	sh.run(exitFailure, line, "--check")
	testkit.Contains(t, sh.read("tools_gen.go"), "GetTotal")
}
