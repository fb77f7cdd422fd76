package encoder_test

import (
	"math"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/internal/encoder"
)

func load(tb testing.TB, dir string) *encoder.Model {
	tb.Helper()
	model, err := encoder.Load(dir)
	testkit.Check(tb, err)
	return model
}

func embed(tb testing.TB, model *encoder.Model, texts ...string) [][]float32 {
	tb.Helper()
	vectors, err := model.Embed(tb.Context(), texts)
	testkit.Check(tb, err)
	return vectors
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}
