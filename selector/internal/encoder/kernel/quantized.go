package kernel

// Quantized is [Rows] at one byte a value, ready to be multiplied. Each row has its own scale, so no row affects
// another's result. The zero value is empty. It is not safe for concurrent use.
type Quantized struct {
	count, depth int
	values       []byte
	// A value stands for its row's middle plus so many times its row's scale.
	scales, middles []float32

	// refined lists the rows whose rounding errors follow the others as further rows.
	refined   []int
	remainder Rows
}

// Set replaces the contents with those of rows. Those that refined lists get two bytes a value,
// at twice the cost. The list must stay unchanged while q is in use.
func (q *Quantized) Set(rows *Rows, refined []int) {
	padded := roundUp(rows.count+len(refined), tileRows)
	q.count, q.depth, q.refined = rows.count, roundUp(rows.width, lanes), refined
	q.values, q.scales, q.middles = resized(q.values, padded*q.depth), resized(q.scales, padded), resized(q.middles, padded)
	for i := range rows.count {
		q.setRow(i, rows.padded(i))
	}
	for i, row := range refined {
		q.setRow(q.count+i, q.roundingErrors(row, rows.Row(row)))
	}
}

func (q *Quantized) setRow(i int, row []float32) {
	low, high := active.bounds(row)
	middle := float32(low/2) + float32(high/2)
	scale, inverse := scaleFor(max(middle-low, high-middle))
	active.quantize(q.values[i*q.depth:][:q.depth], row, middle, inverse, rounder+active.inputOffset)
	q.scales[i], q.middles[i] = scale, middle
}

// roundingErrors returns what row i lacks of its exact values, with padding.
func (q *Quantized) roundingErrors(i int, exact []float32) []float32 {
	q.remainder.Resize(1, len(exact))
	remainder, values := q.remainder.Row(0)[:len(exact)], q.values[i*q.depth:][:len(exact)]
	scale, middle, offset := q.scales[i], q.middles[i], byte(active.inputOffset)
	for k, x := range exact {
		remainder[k] = x - middle - float32(float32(int8(values[k]-offset))*scale)
	}
	return q.remainder.padded(0)
}
