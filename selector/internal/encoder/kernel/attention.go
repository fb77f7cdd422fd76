package kernel

import "math"

// queryBlock is how many queries are handled at a time. No loop takes more columns of floats in one call, and their
// weights stay in the processor's first cache.
const queryBlock = 32

// Attention computes self-attention, and keeps its working memory for the next time.
// The zero value is ready to use. It is not safe for concurrent use.
type Attention struct {
	// These are for one head, and have a row for each token.
	keys, values grid
	// These are for one block of its queries. With a column for each, softmax handles as many at once as a register
	// has lanes.
	queries, weights grid
	mixed            grid // a row for each query of the block
}

// Span is a run of rows, such as the tokens of one text. It is a plain value.
type Span struct{ First, Count int }

// Attend lets the rows in span attend to each other, and writes the result to the same rows of out.
// Each row of in holds a token's query, key and value, which are each as wide as out and divided among the heads.
func (a *Attention) Attend(out, in *Rows, span Span, heads int) {
	size, tokens := out.width/heads, span.Count
	a.keys.resize(tokens, size)
	a.values.resize(tokens, size)
	sharpness := float32(math.Log2E / math.Sqrt(float64(size))) // softmax works in powers of two

	for head := range heads {
		from, to := in.data[span.First*in.stride+head*size:], out.data[span.First*out.stride+head*size:]
		copyRows(a.keys.data, a.keys.stride, from[out.width:], in.stride, tokens, size)
		copyRows(a.values.data, a.values.stride, from[2*out.width:], in.stride, tokens, size)
		for first := 0; first < tokens; first += queryBlock {
			count := min(queryBlock, tokens-first)
			a.queries.resize(size, count)
			a.weights.resize(tokens, count)
			a.mixed.resize(count, size)

			a.queries.setTransposed(from[first*in.stride:], in.stride)
			a.weights.setProduct(a.keys.data, a.keys.stride, 1, &a.queries)
			for query := 0; query < count; query += active.softmaxColumns {
				active.softmax(&a.weights.data[query], a.weights.stride, tokens, sharpness)
			}
			a.mixed.setProduct(a.weights.data, 1, a.weights.stride, &a.values)
			copyRows(to[first*out.stride:], out.stride, a.mixed.data, a.mixed.stride, count, size)
		}
	}
}

// A grid is like [Rows], but tighter. Its spare rows and columns hold anything, and take no part in the others' sums.
type grid struct {
	count, width, stride int
	data                 []float32
}

func (g *grid) resize(count, width int) {
	g.count, g.width, g.stride = count, width, roundUp(width, queryBlock)
	g.data = resized(g.data, roundUp(count, tileRows)*g.stride)
}

func copyRows(to []float32, toStride int, from []float32, fromStride, count, width int) {
	for i := range count {
		copy(to[i*toStride:][:width], from[i*fromStride:])
	}
}

// setTransposed fills each column of g with one of some rows. It takes four at a time, and so may repeat the last.
func (g *grid) setTransposed(rows []float32, stride int) {
	row := func(i int) []float32 { return rows[min(i, g.width-1)*stride:][:g.count] }
	step := g.stride
	for column := 0; column < g.width; column += 4 {
		a, b, c, d, to := row(column), row(column+1), row(column+2), row(column+3), g.data[column:]
		for i := range a {
			four := (*[4]float32)(to[i*step:])
			four[0], four[1], four[2], four[3] = a[i], b[i], c[i], d[i]
		}
	}
}

// setProduct fills g with the matrix product of left and right.
// The value in row i and column k of left is left[i*rowStep+k*columnStep].
func (g *grid) setProduct(left []float32, rowStep, columnStep int, right *grid) {
	for column := 0; column < g.width; column += active.floatColumns {
		for row := 0; row < g.count; row += tileRows {
			active.multiplyFloats(&g.data[row*g.stride+column], &left[row*rowStep], rowStep, columnStep, &right.data[column], g.stride, right.count)
		}
	}
}
