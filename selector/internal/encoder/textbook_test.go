package encoder_test

import (
	"fmt"
	"math"

	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

// textbook is BERT as it is usually written down, in double precision, for the encoder to be checked against.
type textbook struct{ *encodertest.Tiny }

func (m textbook) weight(name string, i int) float64 { return float64(m.Tensors[name].Values[i]) }

func (m textbook) linear(name string, x []float64) []float64 {
	weights, biases := m.Tensors[name+".weight"].Values, m.Tensors[name+".bias"].Values
	y := make([]float64, len(biases))
	for i := range y {
		y[i] = float64(biases[i])
		for k := range x {
			y[i] += x[k] * float64(weights[i*len(x)+k])
		}
	}
	return y
}

func (m textbook) addAndNormalize(name string, x, update []float64) {
	var mean, variance float64
	for i := range x {
		x[i] += update[i]
		mean += x[i] / encodertest.Width
	}
	for i := range x {
		variance += (x[i] - mean) * (x[i] - mean) / encodertest.Width
	}
	for i := range x {
		x[i] = (x[i]-mean)/math.Sqrt(variance)*m.weight(name+".weight", i) + m.weight(name+".bias", i)
	}
}

func attend(query []float64, keys, values [][]float64) []float64 {
	const size = encodertest.Width / encodertest.Heads
	mixed := make([]float64, encodertest.Width)
	for first := 0; first < encodertest.Width; first += size {
		shares, total := make([]float64, len(keys)), 0.0
		for t, key := range keys {
			for i := first; i < first+size; i++ {
				shares[t] += query[i] * key[i] / math.Sqrt(size)
			}
			shares[t] = math.Exp(shares[t])
			total += shares[t]
		}
		for t, value := range values {
			for i := first; i < first+size; i++ {
				mixed[i] += value[i] * shares[t] / total
			}
		}
	}
	return mixed
}

// run returns the last layer's vector for each token.
func (m textbook) run(tokens []int32) (hidden [][]float64) {
	for position, token := range tokens {
		x, place := make([]float64, encodertest.Width), make([]float64, encodertest.Width)
		for i := range x {
			x[i] = m.weight("embeddings.word_embeddings.weight", int(token)*len(x)+i)
			place[i] = m.weight("embeddings.position_embeddings.weight", position*len(x)+i) + m.weight("embeddings.token_type_embeddings.weight", i)
		}
		m.addAndNormalize("embeddings.LayerNorm", x, place)
		hidden = append(hidden, x)
	}
	for layer := range encodertest.Layers {
		at := fmt.Sprintf("encoder.layer.%d.", layer)
		var keys, values [][]float64
		for _, x := range hidden {
			keys, values = append(keys, m.linear(at+"attention.self.key", x)), append(values, m.linear(at+"attention.self.value", x))
		}
		for _, x := range hidden {
			mixed := attend(m.linear(at+"attention.self.query", x), keys, values)
			m.addAndNormalize(at+"attention.output.LayerNorm", x, m.linear(at+"attention.output.dense", mixed))
			wide := m.linear(at+"intermediate.dense", x)
			for i, v := range wide {
				wide[i] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
			}
			m.addAndNormalize(at+"output.LayerNorm", x, m.linear(at+"output.dense", wide))
		}
	}
	return hidden
}
