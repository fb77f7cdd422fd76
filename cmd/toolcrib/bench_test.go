package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// writeCatalog writes n tools of made-up words, a case for each, and a tuning made from those.
func writeCatalog(sh *shell, n int) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 20, 20_000)
	words := func(count int) string {
		all := make([]string, count)
		for i := range all {
			for k := zipf.Uint64() + 100; k > 0; k /= 50 {
				all[i] += string("bdfgklmnpr"[k%10]) + string("aeiou"[k/10%5])
			}
		}
		return strings.Join(all, " ")
	}
	var tools []object
	var cases strings.Builder
	for i := range n {
		source, name, gist := fmt.Sprint("s", i/25), fmt.Sprint(strings.ReplaceAll(words(2), " ", "_"), i), words(4)
		properties := object{}
		for range 4 {
			properties[words(1)] = object{"type": "string", "description": words(8)}
		}
		tools = append(tools, object{"source": source, "name": name, "description": gist + " " + words(16), "inputSchema": object{"type": "object", "properties": properties}})
		fmt.Fprintln(&cases, plain.JSON(object{"query": gist + " " + words(4), "tools": []string{source + "/" + name}}))
	}
	sh.write("tools.json", plain.JSON(object{"tools": tools}))
	sh.write("cases.jsonl", cases.String())
	sh.run(0, "tune --tools tools.json --cases cases.jsonl --out made.yaml")
}

// BenchmarkCommand times a whole process, from its start to its exit.
func BenchmarkCommand(b *testing.B) {
	measure := func(name string, sh *shell, line string) {
		b.Run(name, func(b *testing.B) {
			own := *sh
			own.TB = b
			for b.Loop() {
				own.run(0, line)
			}
		})
	}
	measure("version", newShell(b), "--version")
	for _, n := range []int{500, 5000} {
		sh := newShell(b)
		writeCatalog(sh, n)
		for _, c := range [][2]string{
			{"search", "search kabe lofa"},
			{"search-tuned", "search --tuning made.yaml kabe lofa"},
			{"eval", "eval --cases cases.jsonl"},
			{"tune", "tune --cases cases.jsonl --out made.yaml"},
			{"check", "check"},
		} {
			measure(fmt.Sprint(c[0], "/", n), sh, c[1]+" --tools tools.json")
		}
	}
	server := bindertest.NewServer(func(bindertest.Prompt) bindertest.Reply { return bindertest.Say("Hello.") }, nil)
	defer server.Close()
	measure("chat", newShell(b), chatLine(server, "chat")+" hi")
}
