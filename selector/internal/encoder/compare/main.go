// Command encoder times toolcrib's sentence encoder beside ONNX Runtime and hugot, each on one core.
// It is a module of its own, so that nothing else depends on hugot.
//
// Put onnx/model.onnx and onnx/model_quantized.onnx from Xenova/all-MiniLM-L6-v2 into a copy of the default model's folder,
// and give that as -model. The interpreter in -python needs tokenizers and onnxruntime. It times by the clock, so use a quiet
// machine. GODEBUG=cpu.avx512vnni=off selects AVX-VNNI, adding ",cpu.avxvnni=off" AVX2, and adding ",cpu.avx2=off" plain Go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/toolcrib/toolcrib/selector/internal/encoder"
	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// A contender does its work on a text, and says how long that took.
type contender struct {
	name string
	time func(text string) (time.Duration, error)
}

// request is a search of one sentence.
const request = "Can you tell me what the weather will be like in Lisbon tomorrow?"

// turn is how long a contender runs before the next one does. Taking turns spreads the machine's noise over all.
const turn = 100 * time.Millisecond

func main() {
	log.SetFlags(0)
	model := flag.String("model", "", "the `folder` of all-MiniLM-L6-v2, with onnx/model.onnx and onnx/model_quantized.onnx")
	python := flag.String("python", "python3", "a Python `program` that has onnxruntime")
	tools := flag.String("tools", "", "a tools `file` to time a whole search of")
	rounds := flag.Int("rounds", 5, "how many turns each contender gets")
	flag.Parse()
	if *model == "" || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	runtime.GOMAXPROCS(1)
	if err := run(*model, *python, *tools, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(dir, python, tools string, rounds int) (err error) {
	model, err := encoder.Load(dir)
	if err != nil {
		return err
	}
	onnx, err := startONNX(python, dir, model)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, onnx.stop()) }()
	hugot, err := hugotContender(dir)
	if err != nil {
		return err
	}
	float := onnx.contender("ONNX Runtime, float", "model.onnx")
	contenders := []contender{encoderContender(model), onnx.contender("ONNX Runtime, int8", "model_quantized.onnx"), float, hugot}

	fmt.Printf("Times with the %s kernels, and their ratios to toolcrib's. On a busy machine, trust the fastest.\n\n", kernel.Name())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOKENS\tCONTENDER\tMEDIAN\t\tFASTEST")
	compare := func(text string, contenders ...contender) error {
		results, err := race(contenders, text, rounds)
		for i, r := range results {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\n",
				len(model.Tokens(text)), contenders[i].name, cells(r.median, results[0].median), cells(r.fastest, results[0].fastest))
		}
		return err
	}
	words := strings.Fields(strings.Repeat("find the open issues that mention a slow search and send them to my team ", 20))
	for _, tokens := range []int{16, 64, 128, 256} {
		// Each word is one token, and the tokenizer adds two.
		if err := compare(strings.Join(words[:tokens-2], " "), contenders...); err != nil {
			return err
		}
	}
	if tools != "" {
		search, err := searchContender(dir, tools)
		if err != nil {
			return err
		}
		if err := compare(request, search, float); err != nil {
			return err
		}
	}
	return table.Flush()
}

func cells(took, ours time.Duration) string {
	return fmt.Sprintf("%.2f ms\t%.1fx", took.Seconds()*1000, float64(took)/float64(ours))
}

type result struct{ median, fastest time.Duration }

// race returns each contender's times. The first run of each only warms it up.
func race(contenders []contender, text string, rounds int) ([]result, error) {
	samples := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, c := range contenders {
			runtime.GC() // so that none pays for another's garbage
			for start := time.Now(); time.Since(start) < turn || len(samples[i]) < 2; {
				took, err := c.time(text)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", c.name, err)
				}
				samples[i] = append(samples[i], took)
			}
		}
	}
	results := make([]result, len(contenders))
	for i, times := range samples {
		times = times[1:]
		slices.Sort(times)
		results[i] = result{times[len(times)/2], times[0]}
	}
	return results, nil
}
