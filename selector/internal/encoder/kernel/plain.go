package kernel

import (
	"math"
	"unsafe"
)

// plain runs on any processor, and is what the assembly is tested against.
var plain = loops{
	name: "plain Go", byteColumns: panelVectors, attentionColumns: 1,
	bounds: bounds, quantize: quantize, roundingErrors: roundingErrors, add: add, normalize: normalize, gelu: gelu, softmax: softmax,
	pairUp: pairUp, multiplyPairs: multiplyPairs,
	multiplyBytes: [...]byteLoop{2: multiplyRows(2), 3: multiplyRows(3), 4: multiplyRows(4)},
}

// bounds returns the least and the greatest value.
func bounds(row []float32) (low, high float32) {
	low, high = row[0], row[0]
	for _, x := range row {
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
	}
	return low, high
}

// quantize writes each value's distance from middle, times inverse, as a byte. Shift is rounder plus any offset.
func quantize(out []byte, row []float32, middle, inverse, shift float32) {
	for i, x := range row {
		out[i] = byte(math.Float32bits(float32((x-middle)*inverse) + shift))
	}
}

// roundingErrors writes what each value lacks once it is quantised. Scale undoes inverse.
func roundingErrors(out, row []float32, middle, inverse, scale float32) {
	for i, x := range row {
		rounded := float32((x-middle)*inverse) + constants.rounder - constants.rounder
		out[i] = x - middle - float32(rounded*scale)
	}
}

// add adds other to row, and returns the sum of the results and of their squares.
func add(row, other []float32) (sum, squares float32) {
	var laneSums, laneSquares [lanes]float32
	for i := range row {
		row[i] += other[i]
		laneSums[i%lanes] += row[i]
		laneSquares[i%lanes] += float32(row[i] * row[i])
	}
	for half := lanes / 2; half > 0; half /= 2 {
		for i := range half {
			laneSums[i] += laneSums[i+half]
			laneSquares[i] += laneSquares[i+half]
		}
	}
	return laneSums[0], laneSquares[0]
}

// normalize centres and scales a row, and then applies each column's gain and bias.
func normalize(row, gain, bias []float32, mean, inverse float32) {
	for i, x := range row {
		row[i] = float32((x-mean)*inverse*gain[i]) + bias[i]
	}
}

// polynomial takes its coefficients from the highest power down.
func polynomial(coefficients []float32, x float32) float32 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = float32(sum*x) + c
	}
	return sum
}

// gelu multiplies each value by the normal distribution function of it. That is the same as taking the value's
// magnitude times the tail beyond it away from the value's positive part.
func gelu(row []float32) {
	for i, x := range row {
		near := min(math.Float32frombits(math.Float32bits(x)&constants.magnitude), constants.geluLimit)
		tail := polynomial(constants.gelu[:], near)
		for range 3 {
			tail *= tail
		}
		row[i] = max(x, 0) - float32(tail*near)
	}
}

// softmax replaces each value of a column with 2 to its power, over a common divisor that keeps the greatest near 1.
// It writes the factor that would make them add up to total.
func softmax(table *float32, stride, rows int, factor *float32, total float32) {
	column := unsafe.Slice(table, (rows-1)*stride+1)
	high, sum := column[0], float32(0)
	for i := 0; i < len(column); i += stride {
		high = max(high, column[i])
	}
	least, shift := high+constants.leastExponent, constants.rounder-high
	for i := 0; i < len(column); i += stride {
		exponent := max(column[i], least)
		whole := exponent + shift
		power := polynomial(constants.power[:], exponent-(whole-shift))
		// The whole part goes straight into the float's exponent, above its 23 bits of fraction.
		column[i] = math.Float32frombits(math.Float32bits(power) + math.Float32bits(whole)<<23)
		sum += column[i]
	}
	*factor = total / sum
}

// pairUp multiplies lanes columns of floats by their factors, rounds them, and pairs each with the one apart places later.
func pairUp(out *pair, outStride int, from *float32, stride, apart, rows int, factors *float32) {
	pairs, floats := unsafe.Slice(out, (rows-1)*outStride+lanes), unsafe.Slice(from, (rows-1)*stride+apart+lanes)
	for row := range rows {
		for i, factor := range unsafe.Slice(factors, lanes) {
			round := func(x float32) int16 { return int16(math.Float32bits(float32(x*factor) + rounder)) }
			pairs[row*outStride+i] = pair{round(floats[row*stride+i]), round(floats[row*stride+apart+i])}
		}
	}
}

// multiplyPairs writes a column of a matrix product, times scale. Out and right have the same stride.
// The assembly goes on to the end of the last tile of rows.
func multiplyPairs(out *float32, rows int, left *pair, rowStep, columnStep int, right *pair, stride, depth int, scale float32) {
	lefts := unsafe.Slice(left, (rows-1)*rowStep+(depth-1)*columnStep+1)
	rights, outs := unsafe.Slice(right, (depth-1)*stride+1), unsafe.Slice(out, (rows-1)*stride+1)
	for row := range rows {
		var sum int32
		for k := range depth {
			a, b := lefts[row*rowStep+k*columnStep], rights[k*stride]
			sum += int32(a[0])*int32(b[0]) + int32(a[1])*int32(b[1])
		}
		outs[row*stride] = float32(sum) * scale
	}
}

// multiplyRows returns the loop that writes the products of so many quantised rows with the vectors of a panel.
// It takes two at a time, and so also does the row after an odd number.
func multiplyRows(count int) byteLoop {
	return func(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, _ *byte) {
		for first := 0; first < count; first += 2 {
			rows := unsafe.Slice(after(in, first*depth), 2*depth)
			for i, dots := range twoRowsByPanel(rows[:depth], rows[depth:], unsafe.Slice(panels, panelVectors*depth)) {
				row := first + i
				outs, inScale, inMiddle := unsafe.Slice(after(out, row*stride), panelVectors), *after(inScales, row), *after(inMiddles, row)
				for v, dot := range dots {
					product := float32(float32(dot)*inScale) + float32(*after(sums, v)*inMiddle)
					outs[v] = float32(product**after(scales, v)) + *after(biases, v)
				}
			}
		}
	}
}

// after returns the element that is n further on.
func after[T any](first *T, n int) *T { return &unsafe.Slice(first, n+1)[n] }

// twoRowsByPanel returns the dot products of two rows with each vector of a panel.
// The rows ride in the two halves of one integer, which halves the number of multiplications.
func twoRowsByPanel(first, second, panel []byte) (dots [2][panelVectors]int32) {
	var sums [panelVectors]int64
	for k := 0; k < len(first); k += group {
		both := func(i int) int64 { return int64(int8(first[k+i])) + int64(int8(second[k+i]))<<32 }
		x0, x1, x2, x3 := both(0), both(1), both(2), both(3)
		values := (*[panelVectors * group]byte)(panel[k*panelVectors:])
		for v := range sums {
			sums[v] += x0*int64(int8(values[v*group])) + x1*int64(int8(values[v*group+1])) +
				x2*int64(int8(values[v*group+2])) + x3*int64(int8(values[v*group+3]))
		}
	}
	for v, sum := range sums {
		dots[0][v] = int32(sum)
		dots[1][v] = int32((sum - int64(int32(sum))) >> 32)
	}
	return dots
}
