package kernel

// Table is a list of vectors of one length that are looked up and never multiplied, such as the embeddings of tokens.
// It holds one byte a value and one scale a vector. Once it is filled, it is safe for concurrent use.
type Table struct {
	width, stride int
	values        []byte // signed
	scales        []float32
}

// NewTable returns count vectors of zeros.
func NewTable(count, width int) *Table {
	stride := roundUp(width, lanes)
	return &Table{width: width, stride: stride, values: make([]byte, count*stride), scales: make([]float32, count)}
}

// Set stores the given rows, whose values must be finite, as the vectors from number first on.
func (t *Table) Set(first int, rows *Rows) {
	for i := range rows.count {
		t.scales[first+i] = quantizeSigned(t.values[(first+i)*t.stride:][:t.stride], rows.whole(i), 0)
	}
}

// Get writes vector i, as nearly as it was kept, to out.
func (t *Table) Get(i int, out []float32) {
	scale := t.scales[i]
	for k, value := range t.values[i*t.stride:][:t.width] {
		out[k] = float32(int8(value)) * scale
	}
}

// quantizeSigned fills out with signed bytes from a whole row, and returns the step between them.
// The greatest byte stands for the row's greatest magnitude, or for reach if that is greater.
func quantizeSigned(out []byte, row []float32, reach float32) float32 {
	low, high := active.bounds(row)
	scale, inverse := scaleFor(max(-low, high, reach), largest)
	active.quantize(out, row[:len(out)], 0, inverse, rounder)
	return scale
}
