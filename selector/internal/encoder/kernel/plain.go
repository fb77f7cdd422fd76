package kernel

import (
	"math"
	"unsafe"
)

// plain runs on any processor, and is what the assembly is tested against.
var plain = loops{
	name: "plain Go", byteColumns: panelVectors, floatColumns: 1, softmaxColumns: 1,
	bounds: bounds, quantize: quantize, add: add, normalize: normalize, gelu: gelu, softmax: softmax,
	multiplyFloats: multiplyFloats, multiplyBytes: multiplyBytes, multiplyHalfTile: multiplyHalfTile,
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

// gelu multiplies each value by the normal distribution function of it.
func gelu(row []float32) {
	for i, x := range row {
		near := min(max(x, -constants.geluLimit), constants.geluLimit)
		row[i] = x * (float32(polynomial(constants.gelu[:], near*near)*near) + constants.half)
	}
}

// softmax turns a column into shares that add up to 1, each in proportion to 2 to the power of sharpness times its value.
func softmax(table *float32, stride, rows int, sharpness float32) {
	column := unsafe.Slice(table, (rows-1)*stride+1)
	high, sum := column[0], float32(0)
	for i := 0; i < len(column); i += stride {
		high = max(high, column[i])
	}
	for i := 0; i < len(column); i += stride {
		exponent := max(float32((column[i]-high)*sharpness), constants.leastExponent)
		whole := exponent + constants.rounder
		power := polynomial(constants.power[:], exponent-(whole-constants.rounder))
		// The whole part goes straight into the float's exponent, above its 23 bits of fraction.
		column[i] = math.Float32frombits(math.Float32bits(power) + math.Float32bits(whole)<<23)
		sum += column[i]
	}
	inverse := constants.one / sum
	for i := 0; i < len(column); i += stride {
		column[i] *= inverse
	}
}

// multiplyFloats writes tileRows rows of a column of a matrix product. Out and right have the same stride.
func multiplyFloats(out, left *float32, rowStep, columnStep int, right *float32, stride, depth int) {
	lefts := unsafe.Slice(left, (tileRows-1)*rowStep+(depth-1)*columnStep+1)
	rights := unsafe.Slice(right, (depth-1)*stride+1)
	var sum0, sum1, sum2, sum3 float32
	for k := range depth {
		x, at := rights[k*stride], k*columnStep
		sum0 += float32(lefts[at] * x)
		sum1 += float32(lefts[at+rowStep] * x)
		sum2 += float32(lefts[at+2*rowStep] * x)
		sum3 += float32(lefts[at+3*rowStep] * x)
	}
	outs := unsafe.Slice(out, (tileRows-1)*stride+1)
	outs[0], outs[stride], outs[2*stride], outs[3*stride] = sum0, sum1, sum2, sum3
}

// multiplyBytes writes the products of tileRows quantised rows with the vectors of a panel.
// The last argument is only a hint of what will be read soon.
func multiplyBytes(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, _ *byte) {
	const half = tileRows / 2
	multiplyHalfTile(out, stride, in, panels, depth, inScales, inMiddles, scales, sums, biases, nil)
	multiplyHalfTile(after(out, half*stride), stride, after(in, half*depth), panels, depth,
		after(inScales, half), after(inMiddles, half), scales, sums, biases, nil)
}

// after returns the element that is n further on.
func after[T any](first *T, n int) *T { return &unsafe.Slice(first, n+1)[n] }

// multiplyHalfTile is multiplyBytes for two rows.
func multiplyHalfTile(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, _ *byte) {
	rows, outs := unsafe.Slice(in, 2*depth), unsafe.Slice(out, stride+panelVectors)
	for row, dots := range twoRowsByPanel(rows[:depth], rows[depth:], unsafe.Slice(panels, panelVectors*depth)) {
		inScale, inMiddle := *after(inScales, row), *after(inMiddles, row)
		for v, dot := range dots {
			product := float32(float32(dot)*inScale) + float32(*after(sums, v)*inMiddle)
			outs[row*stride+v] = float32(product**after(scales, v)) + *after(biases, v)
		}
	}
}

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
