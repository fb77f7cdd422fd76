package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestInspectAnswersAsSearchDoesAndPrintsUnsavedEditsAtTheEnd(t *testing.T) {
	sh := newShell(t)
	cmd := sh.command("inspect --tools tools.json")
	var log strings.Builder
	cmd.Stderr = &log
	out := testkit.Must(cmd.StdoutPipe())
	sh.must(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test kills it.
	url := strings.TrimSpace(testkit.Must(bufio.NewReader(out).ReadString('\n')))
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("the first line is %q", url)
	}

	const query = "she wants her money back"
	resp, err := http.Post(url+"api/try", "application/json", strings.NewReader(`{"query": "`+query+`"}`))
	sh.must(err)
	defer resp.Body.Close()
	page := gjson.ParseBytes(testkit.Must(io.ReadAll(resp.Body)))
	for key, flag := range map[string]string{"search": "--explain", "preload": "--preload"} {
		printed, _ := sh.run(0, "search --tools tools.json --tuning tuning.yaml --json "+flag, query)
		testkit.Equal(t, page.Get(key).Value(), gjson.Parse(printed).Value(), key)
	}
	testkit.Contains(t, page.Get("case.origin"), "cases.jsonl:")

	if runtime.GOOS == "windows" {
		return // A process cannot be sent an interrupt there.
	}
	added, err := http.Post(url+"api/add", "application/json", strings.NewReader(`{"list": "tags", "key": "billing/*", "texts": ["mine"]}`))
	sh.must(err)
	sh.must(added.Body.Close())
	sh.must(cmd.Process.Signal(os.Interrupt))
	sh.must(cmd.Wait())
	testkit.Contains(t, log.String(), "These edits were not saved", "billing/*:\n    tags: [mine]")
}

func TestInspectRefusesFilesThatItCannotUse(t *testing.T) {
	sh := newShell(t)
	_, log := sh.run(exitUsage, "inspect --tools tools.json --cases ./tuning.yaml")
	testkit.Contains(t, log, "two different files")
	_, log = sh.run(exitFailure, "inspect --tools tools.json --tuning holdout.jsonl")
	testkit.Contains(t, log, "holdout.jsonl")
	_, log = sh.run(exitFailure, "inspect --tools tools.json --tuning mistyped/tuning.yaml")
	testkit.Contains(t, log, "mistyped/tuning.yaml could not be saved")
}
