package kernel

import "math"

const (
	// panelVectors is how many of a matrix's vectors are stored interleaved, as one panel.
	panelVectors = 16
	// group is how many neighbouring values of one vector stay together in a panel.
	// The processors' dot product instructions take that many for each lane.
	group = 4
	// largest is the greatest magnitude of a quantised value.
	largest = 127
	// shortSumLimit is the most that the weights of one sign may add up to in a 16-bit sum of eight products.
	// With a half for the rounding of each it makes 128, and 128 times the greatest input, 255, just fits.
	shortSumLimit = 124
)

// Matrix is a list of vectors of one length, held as one byte a value and one scale a vector: a layer's weights,
// or the embeddings of tools. Once it is filled, it is safe for concurrent use.
type Matrix struct {
	count, length int
	depth         int // length, with padding

	values []byte // signed, in panels
	// These have an entry for each vector, and for spare ones up to a multiple of blockColumns.
	scales, sums, biases []float32
	minusBiases          []float32 // nil unless biases have been set
}

// NewMatrix returns count vectors of zeros.
func NewMatrix(count, length int) *Matrix {
	padded, depth := roundUp(count, blockColumns), roundUp(length, lanes)
	return &Matrix{
		count: count, length: length, depth: depth, values: make([]byte, padded*depth),
		scales: make([]float32, padded), sums: make([]float32, padded), biases: make([]float32, padded),
	}
}

// Len returns the number of vectors.
func (m *Matrix) Len() int { return m.count }

// Width returns the length of each vector.
func (m *Matrix) Width() int { return m.length }

// start returns where the first group of a vector is. The next is a whole group of each vector in the panel later.
func (m *Matrix) start(vector int) int {
	return vector/panelVectors*panelVectors*m.depth + vector%panelVectors*group
}

// Set stores the given rows, whose values must be finite, as the vectors from number first on.
func (m *Matrix) Set(first int, rows *Rows) {
	quantized := make([]byte, m.depth)
	for i := range rows.count {
		row, reach := rows.whole(i), float32(0)
		if active.shortSums {
			reach = greatestShortSum(row[:m.depth]) * largest / shortSumLimit
		}
		scale := quantizeSigned(quantized, row, reach)
		sum, at := 0, m.start(first+i)
		for k := 0; k < len(quantized); k += group {
			values := [group]byte(quantized[k:])
			*(*[group]byte)(m.values[at+k*panelVectors:]) = values
			sum += int(int8(values[0])) + int(int8(values[1])) + int(int8(values[2])) + int(int8(values[3]))
		}
		m.scales[first+i], m.sums[first+i] = scale, float32(sum)
	}
}

// greatestShortSum returns the most that the values of one sign add up to, among those whose products share a
// 16-bit sum. Those are the first two of each group, or the last two, within a run of lanes values.
func greatestShortSum(row []float32) float32 {
	var greatest float64
	for ; len(row) >= lanes; row = row[lanes:] {
		for pair := 0; pair < group; pair += 2 {
			var sum, magnitudes float64
			for k := pair; k < lanes-1; k += group {
				a, b := float64(row[k]), float64(row[k+1])
				sum, magnitudes = sum+(a+b), magnitudes+(math.Abs(a)+math.Abs(b))
			}
			if ofOneSign := (magnitudes + math.Abs(sum)) / 2; ofOneSign > greatest {
				greatest = ofOneSign
			}
		}
	}
	return float32(greatest)
}

// SetBiases sets what [Matrix.Multiply] adds to the product with each vector.
func (m *Matrix) SetBiases(biases []float32) {
	m.minusBiases = make([]float32, len(m.biases))
	for i, bias := range biases[:min(len(biases), m.count)] {
		m.biases[i], m.minusBiases[i] = bias, -bias
	}
}

// scaleFor returns the step between integers of which greatest stands for magnitude, and its inverse.
func scaleFor(magnitude, greatest float32) (scale, inverse float32) {
	if magnitude < 1e-30 { // the inverse might overflow
		return 0, 0
	}
	return magnitude / greatest, greatest / magnitude
}

// tileHeight returns how many of the rows that are left to take next. A single row takes as long as two,
// so five are split into three and two.
func tileHeight(left int) int {
	if left == tileRows+1 {
		return left - 2
	}
	return min(max(left, 2), tileRows)
}

// Multiply resizes out, and fills it with the dot product of each input row with each vector, plus its bias.
func (m *Matrix) Multiply(out *Rows, in *Quantized) {
	if in.depth != m.depth {
		panic("kernel: the rows and the vectors differ in length")
	}
	rows := in.count + len(in.refined)
	out.Resize(rows, m.count)
	step := active.byteColumns
	for column := 0; column < m.count; column += step {
		for row, height := 0, 0; row < rows; row += height {
			// The first few tiles each fetch a part of the next columns' values into the cache.
			ahead := (column + step + min(row/tileRows*panelVectors, step-panelVectors)) * m.depth
			if ahead >= len(m.values) {
				ahead = 0
			}
			height = tileHeight(rows - row)
			active.multiplyBytes[height](
				&out.data[row*out.stride+column], out.stride, &in.values[row*m.depth], &m.values[column*m.depth], m.depth,
				&in.scales[row], &in.middles[row], &m.scales[column], &m.sums[column], &m.biases[column], &m.values[ahead])
		}
	}
	for i, refined := range in.refined {
		if m.minusBiases != nil { // Both rows have the bias.
			active.add(out.whole(in.count+i), m.minusBiases)
		}
		out.AddRow(refined, in.count+i)
	}
	out.Resize(in.count, m.count)
}
