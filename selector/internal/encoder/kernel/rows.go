package kernel

import "math"

const (
	// lanes is how many floats the widest vector register holds. Loops over a row take that many at a time.
	lanes = 16
	// tileRows is how many rows the multiplying loops take at a time.
	tileRows = 4
	// blockColumns is the most columns that any loop takes at a time.
	blockColumns = 64
)

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// resized returns n elements, in the memory of buffer if they fit.
func resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

// Rows is a table of floats, such as one row for each token. It has spare rows and columns, so that no loop needs
// a special case for what is left over. The zero value is empty. It is not safe for concurrent use.
type Rows struct {
	count, width int
	stride       int // floats from the start of one row to the next
	data         []float32
}

// Resize sets the number of rows and their width. What they hold is then undefined, unless rows were only dropped.
func (r *Rows) Resize(count, width int) {
	r.count, r.width, r.stride = count, width, roundUp(width, blockColumns)
	r.data = resized(r.data, (count+tileRows)*r.stride)
	for i := 0; i < count && width < r.stride; i++ {
		clear(r.data[i*r.stride+width : (i+1)*r.stride]) // spare columns take part in sums
	}
}

// Row returns row i, which the caller may change.
func (r *Rows) Row(i int) []float32 { return r.data[i*r.stride:][:r.width:r.width] }

// padded returns row i with enough spare columns to fill whole vector registers.
func (r *Rows) padded(i int) []float32 { return r.data[i*r.stride:][:roundUp(r.width, lanes)] }

// whole returns row i with all its spare columns.
func (r *Rows) whole(i int) []float32 { return r.data[i*r.stride:][:r.stride] }

// Keep drops all rows but the listed ones, which must be in rising order.
func (r *Rows) Keep(rows []int) {
	for i, row := range rows {
		copy(r.Row(i), r.Row(row))
	}
	r.count = len(rows)
}

// AddRow adds one row to another.
func (r *Rows) AddRow(to, from int) { active.add(r.padded(to), r.padded(from)) }

// GELU applies the Gaussian error linear unit to every value.
func (r *Rows) GELU() {
	for i := range r.count {
		active.gelu(r.whole(i))
	}
}

// Norm is a layer normalisation. It never changes and is safe for concurrent use.
type Norm struct {
	gain, bias []float32
	epsilon    float64
}

// NewNorm returns the normalisation with the given weights, of which there is one for each column.
func NewNorm(gain, bias []float32, epsilon float64) Norm {
	size := roundUp(len(gain), lanes)
	n := Norm{make([]float32, size), make([]float32, size), epsilon}
	copy(n.gain, gain)
	copy(n.bias, bias)
	return n
}

// AddAndNormalize adds other, which has the same size, to r and then normalises each row.
func (r *Rows) AddAndNormalize(other *Rows, norm Norm) {
	width := float64(r.width)
	// A tile at a time, so that the processor works on the next row while it waits for a root.
	for first := 0; first < r.count; first += tileRows {
		var means, inverses [tileRows]float32
		count := min(tileRows, r.count-first)
		for i := range count {
			row := r.padded(first + i)
			sum, squares := active.add(row, other.padded(first + i)[:len(row)])
			mean := float64(sum) / width
			variance := max(0, float64(squares)/width-float64(mean*mean))
			means[i], inverses[i] = float32(mean), float32(1/math.Sqrt(variance+norm.epsilon))
		}
		for i := range count {
			row := r.padded(first + i)
			active.normalize(row, norm.gain[:len(row)], norm.bias[:len(row)], means[i], inverses[i])
		}
	}
}
