package wiretest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden transcripts")

// A transition is a change of tools. It returns the tool that can then be called, if any.
var transitions = []struct {
	name string
	run  func(a *agent) string
}{
	{"A to B", func(a *agent) string { a.send(message("+a")); a.send(message("-a", "+b")); return "b" }},
	{"B to A", func(a *agent) string { a.send(message("+b")); a.send(message("-b", "+a")); return "a" }},
	{"none to one", func(a *agent) string { a.send(message()); a.send(message("+a")); return "a" }},
	{"one to none", func(a *agent) string { a.send(message("+a")); a.send(message("-a")); return "" }},
	{"same-name update", func(a *agent) string { a.send(message("+a")); a.update("a"); a.send(message()); return "a" }},
	{"remove then re-add", func(a *agent) string {
		a.send(message("+a"))
		a.send(message("-a"))
		a.send(message("+a"))
		return "a"
	}},
	{"change caused by a result", func(a *agent) string { a.pin("app/load"); a.send(message(), thinking(load("a"))); return "a" }},
	{"external change in mid-run", func(a *agent) string {
		more := make(chan binder.Input, 1)
		more <- message("+b")
		in := message("+a")
		in.More = more
		a.send(in, thinking(a.use("a", 0)))
		return "b"
	}},
}

const transcriptHead = `# Each request, in its own bytes: one line for the settings, each tool and each message.
# Lines that lead a part as they did in the request before are counted, not repeated.
# Cache markers are taken out of the lines and listed.
`

// transcribe runs a transition, a resume and a compaction, and writes down the requests.
func transcribe(a *agent, transition func(*agent) string) string {
	var out strings.Builder
	var previous request
	written := 0
	flush := func(stage string) {
		for _, x := range a.server.Exchanges()[written:] {
			written++
			r := split(x.Body)
			r.settings = []string{strings.Join(r.settings, ",")}
			if beta := x.Header.Get("Anthropic-Beta"); beta != "" {
				r.settings = append(r.settings, "anthropic-beta: "+beta)
			}
			fmt.Fprintf(&out, "\n-- request %d%s\n", written, stage)
			part(&out, "settings", previous.settings, r.settings)
			part(&out, "tools", previous.tools, r.tools)
			part(&out, "messages", previous.messages, r.messages)
			if r.markers != nil {
				fmt.Fprintf(&out, "markers   %s\n", strings.Join(r.markers, ", "))
			}
			previous = r
		}
	}
	a.pin()
	callable := transition(a)
	flush("")

	a.ran = nil
	if callable == "" {
		a.send(message(), a.use("a", 1))
		testkit.Equal(a.t, a.ran, nil, "calls to a removed tool")
	} else {
		a.send(message(), a.use(callable, 1))
		testkit.Equal(a.t, a.ran, []string{fmt.Sprintf("%s v%d 1", callable, a.versions[callable])}, "calls")
	}
	flush(", resumed")

	a.conv.Compact(binder.Compaction{Keep: 2, Summary: "So far."})
	a.send(message())
	flush(", compacted")
	return out.String()
}

func part(out *strings.Builder, name string, previous, lines []string) {
	if n := common(previous, lines); n > 0 {
		lines = append([]string{fmt.Sprintf("(%d as before)", n)}, lines[n:]...)
	}
	for _, line := range lines {
		fmt.Fprintf(out, "%-9s %s\n", name, line)
		name = ""
	}
}

func TestGoldenRequests(t *testing.T) {
	for _, w := range slices.Concat(targets, allowing) {
		t.Run(w.String(), func(t *testing.T) {
			t.Parallel()
			got := transcriptHead
			for _, tr := range transitions {
				resumed, unbroken := newAgent(t, w), newAgent(t, w)
				resumed.reloads = true
				got += "\n==== " + tr.name + "\n" + transcribe(resumed, tr.run)
				transcribe(unbroken, tr.run)
				testkit.Equal(t, resumed.bodies(), unbroken.bodies(), tr.name+": requests after save and load")
			}
			path := filepath.Join("testdata", w.String()+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			testkit.Equal(t, got, strings.ReplaceAll(string(want), "\r\n", "\n"), path)
		})
	}
}
