package encoder_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

func BenchmarkEmbed(b *testing.B) {
	model := load(b, encodertest.RealModel(b))
	words := strings.Fields(strings.Repeat("find the open issues that mention a slow search and send them to my team ", 20))
	for _, tokens := range []int{16, 64, 128, 256} {
		text := strings.Join(words[:tokens-2], " ")
		b.Run(fmt.Sprint(len(model.Tokens(text)), " tokens"), func(b *testing.B) {
			for b.Loop() {
				embed(b, model, text)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, find := range encodertest.RealModels {
		b.Run(name, func(b *testing.B) { benchmarkLoad(b, find(b)) })
	}
}

func benchmarkLoad(b *testing.B, dir string) {
	for b.Loop() {
		load(b, dir)
	}
	model := load(b, dir)
	runtime.GC()
	runtime.GC() // a pool keeps the earlier models alive through one collection
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-held")
	runtime.KeepAlive(model)
}
