package kernel

// loops is the innermost loops for one instruction set. Their plain versions say what each does.
// Slices have a length that is a positive multiple of lanes, or for gelu of blockColumns. Strides count elements.
type loops struct {
	name string
	// inputOffset is added to each byte of a [Quantized], for an instruction that takes them unsigned.
	inputOffset float32
	// shortSums says that multiplyBytes adds up products in 16 bits, so that a [Matrix] must be rounded to suit.
	shortSums bool
	// These are how many columns multiplyBytes, multiplyFloats and softmax handle in one call.
	byteColumns, floatColumns, softmaxColumns int

	bounds         func(row []float32) (low, high float32)
	quantize       func(out []byte, row []float32, middle, inverse, shift float32)
	add            func(row, other []float32) (sum, squares float32)
	normalize      func(row, gain, bias []float32, mean, inverse float32)
	gelu           func(row []float32)
	softmax        func(table *float32, stride, rows int, sharpness float32)
	multiplyFloats func(out, left *float32, rowStep, columnStep int, right *float32, stride, depth int)

	multiplyBytes, multiplyHalfTile func(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, ahead *byte)
}

// active is the fastest set that this processor can run. Only tests change it.
var active = append(accelerated(), plain)[0]

// Name returns the name of the instruction set in use.
func Name() string { return active.name }

// Coarse reports whether the instruction set in use rounds a [Matrix] more coarsely than the others, and so gives
// slightly different products.
func Coarse() bool { return active.shortSums }

// rounder, when added to a small float, leaves the nearest integer in the low bits of the sum.
const rounder = 3 << 22

// constants are those of the approximations. The assembly reads them too, at offsets that its generator lists.
var constants = struct {
	// Within geluLimit of zero, the normal distribution function is about half + x*gelu(x*x).
	geluLimit, half float32
	gelu            [8]float32
	// Within a half of zero, 2 to the power of x is about power(x).
	power [5]float32
	// leastExponent keeps softmax's results from becoming subnormal, which processors are slow at.
	leastExponent float32
	rounder, one  float32
	// minusOffset undoes an inputOffset.
	minusOffset float32
	// shortOnes widen a pair of 16-bit sums into one.
	shortOnes [2]int16
}{
	geluLimit: 4, half: 0.5,
	gelu:          [...]float32{-6.0967881e-10, 6.14609522e-08, -2.59166376e-06, 6.11529154e-05, -0.000910230017, 0.00914652049, -0.0652599662, 0.398306987},
	power:         [...]float32{0.00957016387, 0.0559181129, 0.240247458, 0.693121786, 0.99999926},
	leastExponent: -50, rounder: rounder, one: 1, minusOffset: -128, shortOnes: [2]int16{1, 1},
}
