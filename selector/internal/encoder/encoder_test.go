package encoder_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

var texts = []string{"", "weather", "Send mail, compress files.", "an umbrella for 2 days", strings.Repeat("mail x9 ", 50), "天气"}

func TestVectorsFollowTheTextbookForEachPooling(t *testing.T) {
	sum := func(a, b float64) float64 { return a + b }
	least := 0.9998
	if kernel.Coarse() {
		least = 0.9995
	}
	first := func(a, _ float64) float64 { return a }
	for settings, pool := range map[string]func(a, b float64) float64{
		`{"pooling_mode_mean_tokens": true}`:                                  sum,
		`{"pooling_mode_mean_sqrt_len_tokens": true}`:                         sum,
		`{"pooling_mode_mean_tokens": false, "pooling_mode_cls_token": true}`: first,
		`{"pooling_mode": "cls"}`:                                             first,
		`{"pooling_mode_max_tokens": true}`:                                   func(a, b float64) float64 { return max(a, b) },
	} {
		tiny := encodertest.NewTiny()
		tiny.Files["1_Pooling/config.json"] = settings
		model := load(t, tiny.Write(t))
		for i, got := range embed(t, model, texts...) {
			hidden, want := textbook{tiny}.run(model.Tokens(texts[i])), make([]float32, encodertest.Width)
			for column, pooled := range hidden[0] {
				for _, row := range hidden[1:] {
					pooled = pool(pooled, row[column])
				}
				want[column] = float32(pooled)
			}
			if c := cosine(got, want); !(c > least) {
				t.Errorf("%s: %.30q has a cosine of %.5f", settings, texts[i], c)
			}
		}
	}
}

func TestAVectorDependsOnNeitherItsBatchNorTheThreads(t *testing.T) {
	model := load(t, encodertest.NewTiny().Write(t))
	var alone [][]float32
	for _, text := range texts {
		alone = append(alone, embed(t, model, text)...)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		for skip := range texts {
			got := embed(t, model, slices.Repeat(texts[skip:], 5)...)
			if diff := cmp.Diff(slices.Repeat(alone[skip:], 5), got); diff != "" {
				t.Fatalf("%d threads, from text %d on (-alone +together):\n%s", threads, skip, diff)
			}
		}
	}
}

func TestAnIDStandsForTheSameBitsOnEveryProcessor(t *testing.T) {
	model, hash := load(t, encodertest.NewTiny().Write(t)), sha256.New()
	testkit.Check(t, binary.Write(hash, binary.LittleEndian, slices.Concat(embed(t, model, texts...)...)))
	const name = "local-1-962203d3ef020410-73ae56de"
	testkit.Equal(t, model.Name(), name)
	want := name + "-2 gives fb4902c2e4b9d6c3"
	if kernel.Coarse() {
		want = name + "-2-coarse gives b100a99a5eea00c7"
	}
	if got := fmt.Sprintf("%s gives %.8x", model.ID(), hash.Sum(nil)); got != want {
		t.Errorf("got %s, want %s; if the arithmetic changed on purpose, see the numbers in load.go", got, want)
	}
}

func TestEmbeddingStopsWithItsContext(t *testing.T) {
	model := load(t, encodertest.NewTiny().Write(t))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, texts := range [][]string{texts[:1], texts} {
		if _, err := model.Embed(ctx, texts); !errors.Is(err, context.Canceled) {
			t.Errorf("%d texts gave %v", len(texts), err)
		}
	}
}
