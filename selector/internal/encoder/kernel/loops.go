package kernel

// loops is the innermost loops for one instruction set. Their plain versions say what each does.
// Slices have a length that is a positive multiple of lanes, or for bounds and gelu of blockColumns. Strides count elements.
type loops struct {
	name string
	// inputOffset is added to each byte of a [Quantized], for an instruction that takes them unsigned.
	inputOffset float32
	// shortSums says that multiplyBytes adds up products in 16 bits, so that a [Matrix] must be rounded to suit.
	shortSums bool
	// These are how many columns one call handles: of multiplyBytes, and of multiplyPairs or softmax.
	byteColumns, attentionColumns int

	bounds         func(row []float32) (low, high float32)
	quantize       func(out []byte, row []float32, middle, inverse, shift float32)
	roundingErrors func(out, row []float32, middle, inverse, scale float32)
	add            func(row, other []float32) (sum, squares float32)
	normalize      func(row, gain, bias []float32, mean, inverse float32)
	gelu           func(row []float32)
	softmax        func(table *float32, stride, rows int, factors *float32, total float32)
	pairUp         func(out *pair, outStride int, from *float32, stride, apart, rows int, factors *float32)
	multiplyPairs  func(out *float32, rows int, left *pair, rowStep, columnStep int, right *pair, stride, depth int, scale float32)

	// multiplyBytes has a loop for each number of rows, from two up to a whole tile.
	multiplyBytes [tileRows + 1]byteLoop
}

// A byteLoop multiplies quantised rows with the vectors of some panels. Ahead is only a hint of what will be read soon.
type byteLoop func(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, ahead *byte)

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
	// From zero to geluLimit, the normal distribution's tail beyond x is about gelu(x) to the eighth power.
	geluLimit float32
	gelu      [4]float32
	// Within a half of zero, 2 to the power of x is about power(x).
	power [4]float32
	// leastExponent keeps softmax's results from becoming subnormal, which processors are slow at.
	leastExponent float32
	rounder       float32
	// These mark the low 16 bits of a lane, and all but its sign.
	lowHalf, magnitude uint32
	// minusOffset undoes an inputOffset.
	minusOffset float32
	// shortOnes widen a pair of 16-bit sums into one.
	shortOnes [2]int16
	// lowBytes are the places of the lowest bytes of four lanes.
	lowBytes [4]byte
}{
	geluLimit:     4.5,
	gelu:          [...]float32{0.00537803449, -0.0407338126, -0.0863989882, 0.916118671},
	power:         [...]float32{0.0551716948, 0.242611373, 0.693261002, 0.999928059},
	leastExponent: -50, rounder: rounder, lowHalf: 1<<16 - 1, magnitude: 1<<31 - 1,
	minusOffset: -128, shortOnes: [2]int16{1, 1}, lowBytes: [4]byte{0, 4, 8, 12},
}
