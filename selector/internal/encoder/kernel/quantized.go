package kernel

// Quantized is [Rows] at one byte a value, ready to be multiplied. Each row has its own scale, so no row affects
// another's result. The zero value is empty. It is not safe for concurrent use.
type Quantized struct {
	count, depth int
	values       []byte
	// A value stands for its row's middle plus so many times its row's scale.
	scales, middles []float32
	inverses        []float32 // of the scales

	// refined lists the rows whose rounding errors follow the others as further rows.
	refined []int
	errors  Rows
}

// Set replaces the contents with those of rows. Those that refined lists get two bytes a value,
// at twice the cost. The list must stay unchanged while q is in use.
func (q *Quantized) Set(rows *Rows, refined []int) {
	padded := rows.count + len(refined) + tileRows
	q.count, q.depth, q.refined = rows.count, roundUp(rows.width, lanes), refined
	q.values = resized(q.values, padded*q.depth)
	q.scales, q.middles, q.inverses = resized(q.scales, padded), resized(q.middles, padded), resized(q.inverses, padded)
	q.setRows(0, rows)
	q.errors.Resize(len(refined), rows.width)
	for i, row := range refined {
		active.roundingErrors(q.errors.padded(i), rows.padded(row), q.middles[row], q.inverses[row], q.scales[row])
		clear(q.errors.whole(i)[rows.width:])
	}
	q.setRows(q.count, &q.errors)
}

// setRows stores rows from number at on. It takes a tile at a time, so that the processor works on the next row
// while it waits for a division.
func (q *Quantized) setRows(at int, rows *Rows) {
	for first := 0; first < rows.count; first += tileRows {
		end := min(first+tileRows, rows.count)
		for i := first; i < end; i++ {
			low, high := active.bounds(rows.whole(i))
			middle := float32(low/2) + float32(high/2)
			q.middles[at+i] = middle
			q.scales[at+i], q.inverses[at+i] = scaleFor(max(middle-low, high-middle), largest)
		}
		for i := first; i < end; i++ {
			active.quantize(q.values[(at+i)*q.depth:][:q.depth], rows.padded(i), q.middles[at+i], q.inverses[at+i], rounder+active.inputOffset)
		}
	}
}
