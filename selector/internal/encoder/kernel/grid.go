package kernel

// A pair is two 16-bit integers in one lane. The processors multiply two pairs and add both products in one step.
type pair = [2]int16

// A grid is like [Rows], but tighter. Its spare rows and columns hold anything, and take no part in the others' sums.
type grid[T pair | float32] struct {
	count, width, stride int
	data                 []T
}

// resize leaves enough spare columns for a loop that takes step of them at a time.
func (g *grid[T]) resize(count, width, step int) {
	g.count, g.width, g.stride = count, width, roundUp(width, step)
	g.data = resized(g.data, roundUp(count, tileRows)*g.stride)
}

func (g *grid[T]) row(i int) []T { return g.data[i*g.stride:][:g.width] }

// setTransposed fills each column of g with one of some rows. It takes a whole tile of them at a time.
func setTransposed(g *grid[pair], rows []pair, stride int) {
	row := func(i int) []pair { return rows[i*stride:][:g.count] }
	step := g.stride
	for column := 0; column < g.width; column += tileRows {
		a, b, c, d, to := row(column), row(column+1), row(column+2), row(column+3), g.data[column:]
		for i := range a {
			four := to[i*step : i*step+tileRows : i*step+tileRows]
			four[0], four[1], four[2], four[3] = a[i], b[i], c[i], d[i]
		}
	}
}

// setPairs fills g from rows of floats, and pairs each with the one that is apart places later.
// The factors repeat along a row that is longer.
func setPairs(g *grid[pair], from []float32, stride, apart int, factors *[queryBlock]float32) {
	_ = from[(g.count-1)*stride+apart+roundUp(g.width, lanes)-1] // The assembly checks no bounds.
	for column := 0; column < g.width; column += lanes {
		active.pairUp(&g.data[column], g.stride, &from[column], stride, apart, g.count, &factors[column%queryBlock])
	}
}

// setProduct fills g with the matrix product of left and right, times scale.
// The pair in row i and column k of left is left[i*rowStep+k*columnStep].
func setProduct(g *grid[float32], left []pair, rowStep, columnStep int, right *grid[pair], scale float32) {
	for column := 0; column < g.width; column += active.attentionColumns {
		active.multiplyPairs(&g.data[column], g.count, &left[0], rowStep, columnStep, &right.data[column], g.stride, right.count, scale)
	}
}
