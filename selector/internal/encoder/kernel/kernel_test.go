package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// sizes lie on and around the multiples that the loops work in.
var sizes = []int{1, 3, 4, 5, 16, 17, 33, 64, 65, 130}

func random(chance *rand.Rand, count, width int, spread float64) *kernel.Rows {
	var rows kernel.Rows
	rows.Resize(count, width)
	for i := range count {
		for k := range width {
			rows.Row(i)[k] = float32(chance.NormFloat64() * spread)
		}
	}
	return &rows
}

func flat(rows *kernel.Rows, count int) (all []float32) {
	for i := range count {
		all = append(all, rows.Row(i)...)
	}
	return all
}

// sameOnEachSet runs compute on the same random numbers with each set of loops, for each pair of sizes.
func sameOnEachSet(t *testing.T, compute func(chance *rand.Rand, a, b int) []float32) {
	t.Helper()
	for _, coarse := range []bool{false, true} {
		for _, a := range sizes {
			for _, b := range sizes {
				var want []float32
				kernel.WithEachSet(coarse, func() {
					got := compute(rand.New(rand.NewPCG(uint64(a), uint64(b))), a, b)
					if want == nil {
						want = got
					}
					if !slices.Equal(got, want) { // which a NaN fails too
						t.Fatalf("%s differs from plain Go at sizes %d and %d", kernel.Name(), a, b)
					}
				})
			}
		}
	}
	kernel.WithEachSet(true, func() { t.Log("ran", kernel.Name()) })
}

func product(vectors, inputs *kernel.Rows, count, rows int, biases []float32, refined ...int) []float32 {
	matrix := kernel.NewMatrix(count, len(vectors.Row(0)))
	matrix.Set(0, vectors)
	matrix.SetBiases(biases)
	var quantized kernel.Quantized
	var out kernel.Rows
	quantized.Set(inputs, refined)
	matrix.Multiply(&out, &quantized)
	return flat(&out, rows)
}

func TestProductsAreTheSameOnEachSet(t *testing.T) {
	sameOnEachSet(t, func(chance *rand.Rand, count, width int) []float32 {
		rows := 1 + chance.IntN(20)
		return product(random(chance, count, width, 1), random(chance, rows, width, 3), count, rows, random(chance, 1, count, 1).Row(0), rows/2)
	})
}

func TestNormalizingAndGELUAreTheSameOnEachSet(t *testing.T) {
	sameOnEachSet(t, func(chance *rand.Rand, count, width int) []float32 {
		rows, weights := random(chance, count, width, 5), random(chance, 2, width, 3)
		rows.AddAndNormalize(random(chance, count, width, 1), kernel.NewNorm(weights.Row(0), weights.Row(1), 1e-12))
		normalized := flat(rows, count)
		rows.GELU()
		return append(normalized, flat(rows, count)...)
	})
}

func TestAttentionIsTheSameOnEachSet(t *testing.T) {
	var attention kernel.Attention // reused, so that what one size leaves behind could spoil the next
	sameOnEachSet(t, func(chance *rand.Rand, tokens, size int) []float32 {
		const heads, skipped = 2, 3
		out := random(chance, skipped+tokens, heads*size, 1)
		attention.Attend(out, random(chance, skipped+tokens, 3*heads*size, 3), kernel.Span{First: skipped, Count: tokens}, heads)
		return flat(out, skipped+tokens)
	})
}

// attendExactly returns what one head makes of a query, in double precision.
func attendExactly(query []float32, keys, values [][]float32) []float32 {
	shares, total := make([]float64, len(keys)), 0.0
	for t, key := range keys {
		for i := range key {
			shares[t] += float64(query[i]) * float64(key[i]) / math.Sqrt(float64(len(key)))
		}
	}
	high := slices.Max(shares)
	for t := range shares {
		shares[t] = math.Exp(shares[t] - high)
		total += shares[t]
	}
	mixed := make([]float32, len(query))
	for t, value := range values {
		for i, x := range value {
			mixed[i] += x * float32(shares[t]/total)
		}
	}
	return mixed
}

func TestAttentionIsCloseToItsDefinition(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float32{
		"ordinary":    func(chance *rand.Rand) float32 { return float32(chance.NormFloat64()) },
		"all zero":    func(*rand.Rand) float32 { return 0 },
		"all the top": func(*rand.Rand) float32 { return 1 }, // which gives the greatest sums
	} {
		for _, tokens := range sizes {
			for _, size := range []int{1, 5, 26, 32, 64} {
				const heads = 2
				chance := rand.New(rand.NewPCG(uint64(tokens), uint64(size)))
				// The rows around the text hold no numbers, and must not be heard.
				in, out := random(chance, tokens+2, 3*heads*size, math.NaN()), random(chance, tokens+2, heads*size, 1)
				var parts [3 * heads][][]float32 // the queries of each head, then the keys, then the values
				for token := range tokens {
					row := in.Row(1 + token)
					for i := range row {
						row[i] = draw(chance)
					}
					for i := range parts {
						parts[i] = append(parts[i], row[i*size:][:size])
					}
				}
				want := slices.Clone(out.Row(0))
				for token := range tokens {
					for head := range heads {
						want = append(want, attendExactly(parts[head][token], parts[heads+head], parts[2*heads+head])...)
					}
				}
				want = append(want, out.Row(tokens+1)...)

				new(kernel.Attention).Attend(out, in, kernel.Span{First: 1, Count: tokens}, heads)
				if !slices.EqualFunc(flat(out, tokens+2), want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.003 }) {
					t.Fatalf("%s values, %d tokens, heads of %d: the result is too far from the exact one", name, tokens, size)
				}
			}
		}
	}
}

func TestTheLargestProductsDoNotSaturate(t *testing.T) {
	const width = 4096
	var rows kernel.Rows
	rows.Resize(3, width) // the last stays zero
	for k := range width {
		sign := float32(1 - k/4%2*2)
		rows.Row(0)[k], rows.Row(1)[k] = 127*sign, -127*sign
	}
	const most = width * 127 * 127
	want := []float32{most, -most, 0, -most, most, 0, 0, 0, 0}
	for _, coarse := range []bool{false, true} {
		kernel.WithEachSet(coarse, func() {
			if diff := cmp.Diff(want, product(&rows, &rows, 3, 3, nil), cmpopts.EquateApprox(1e-6, 0)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", kernel.Name(), diff)
			}
		})
	}
}

func TestCoarseWeightsOfOneSignDoNotOverflow(t *testing.T) {
	const count, width = 500, 32
	chance := rand.New(rand.NewPCG(1, 2))
	var weights, input kernel.Rows
	weights.Resize(count, width)
	input.Resize(1, width)
	want := make([]float32, count)
	for k := range width - 1 { // The last input stays zero, so that all the others become the greatest byte.
		input.Row(0)[k] = 1
		for i := range count {
			weights.Row(i)[k] = (1 + chance.Float32()) * float32(1-i%2*2)
			want[i] += weights.Row(i)[k]
		}
	}
	kernel.WithEachSet(true, func() {
		if diff := cmp.Diff(want, product(&weights, &input, count, 1, nil), cmpopts.EquateApprox(0.03, 0)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kernel.Name(), diff)
		}
	})
}

func TestARefinedRowKeepsSmallValuesBesideAHugeOne(t *testing.T) {
	var vectors, inputs kernel.Rows
	vectors.Resize(1, 3)
	inputs.Resize(1, 3)
	copy(vectors.Row(0), []float32{0, 1, 0})
	copy(inputs.Row(0), []float32{1000, 1.5, 0})
	if got := product(&vectors, &inputs, 1, 1, []float32{10}, 0)[0]; math.Abs(float64(got)-11.5) > 0.02 {
		t.Errorf("got %v, want 11.5", got)
	}
}

func TestGELUIsCloseToItsDefinition(t *testing.T) {
	const points = 4000
	at := func(i int) float64 { return float64(i-points/2) / 100 }
	var rows kernel.Rows
	rows.Resize(1, points)
	for i := range points {
		rows.Row(0)[i] = float32(at(i))
	}
	rows.GELU()
	for i, got := range rows.Row(0) {
		if want := at(i) * (1 + math.Erf(at(i)/math.Sqrt2)) / 2; math.Abs(float64(got)-want) > 2e-4 {
			t.Fatalf("at %v: got %v, want %v", at(i), got, want)
		}
	}
}
