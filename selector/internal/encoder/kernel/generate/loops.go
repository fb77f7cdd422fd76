package main

// loops lists the functions that each machine emits. Their namesakes in the kernel package's plain.go say what they
// do, and each must do the same operations in the same order as its namesake.
var loops = []struct {
	name, signature string
	emit            func(machine)
}{
	{"bounds", "(row []float32) (low, high float32)", bounds},
	{"quantize", "(out []byte, row []float32, middle, inverse, shift float32)", quantize},
	{"roundingErrors", "(out, row []float32, middle, inverse, scale float32)", roundingErrors},
	{"add", "(row, other []float32) (sum, squares float32)", addRows},
	{"normalize", "(row, gain, bias []float32, mean, inverse float32)", normalize},
	{"gelu", "(row []float32)", gelu},
	{"softmax", "(table *float32, stride, rows int, factors *float32, total float32)", softmax},
	{"pairUp", "(out *[2]int16, outStride int, from *float32, stride, apart, rows int, factors *float32)", pairUp},
	{"multiplyPairs", "(out *float32, rows int, left *[2]int16, rowStep, columnStep int, right *[2]int16, stride, depth int, scale float32)", multiplyPairs},
	{"multiplyBytes2", bytesSignature, func(m machine) { multiplyBytes(m, 2) }},
	{"multiplyBytes3", bytesSignature, func(m machine) { multiplyBytes(m, 3) }},
	{"multiplyBytes4", bytesSignature, func(m machine) { multiplyBytes(m, tileRows) }},
}

const bytesSignature = "(out *float32, stride int, in, panels *byte, depth int, inScales, inMiddles, scales, sums, biases *float32, ahead *byte)"

// These are the sizes that the kernel package lays its data out by.
const (
	floatBytes   = 4
	rowLanes     = 16 // a row's length is a multiple of this
	tileRows     = 4
	panelVectors = 16
	groupBytes   = 4
	cacheLine    = 64
)

// blockVectors is how many vectors bounds and gelu work on side by side, so that no step waits for the one before.
const blockVectors = 4

// These are the places of the kernel package's constants, counted in floats.
const (
	geluLimitAt     = 0
	geluAt          = 1
	geluTerms       = 4
	powerAt         = geluAt + geluTerms
	powerTerms      = 4
	leastExponentAt = powerAt + powerTerms
	rounderAt       = leastExponentAt + 1
	lowHalfAt       = rounderAt + 1
	magnitudeAt     = lowHalfAt + 1
	minusOffsetAt   = magnitudeAt + 1
	shortOnesAt     = minusOffsetAt + 1
	lowBytesAt      = shortOnesAt + 1
)

// constantsAt loads n consecutive constants, each into every lane of a vector.
func constantsAt(m machine, place, n int) []vector {
	base, loaded := m.constants(), m.vectors(n)
	for i, v := range loaded {
		m.broadcast(v, base, (place+i)*floatBytes)
	}
	return loaded
}

func constantAt(m machine, place int) vector { return constantsAt(m, place, 1)[0] }

func floatArgument(m machine, name string) vector {
	v := one(m)
	m.floatArgument(v, name)
	return v
}

// strideArgument loads a count of floats as a count of bytes.
func strideArgument(m machine, name string) register {
	r := m.argument(name)
	m.timesFour(r)
	return r
}

func zeros(m machine, n int) []vector {
	vectors := m.vectors(n)
	for _, v := range vectors {
		m.zero(v)
	}
	return vectors
}

// offsetOf returns the offset of vector number i in a row of floats.
func offsetOf(m machine, i int) int { return i * m.shape().lanes * floatBytes }

// parts returns how many vectors it takes to hold rowLanes floats.
func parts(m machine) int { return rowLanes / m.shape().lanes }

// alongRow runs body for each vector of the argument named row, and moves the given addresses along with it.
func alongRow(m machine, addresses []register, body func(part, offset int)) {
	m.repeat(m.length("row"), rowLanes, func() {
		for part := range parts(m) {
			body(part, offsetOf(m, part))
		}
		for _, address := range addresses {
			m.advance(address, rowLanes*floatBytes)
		}
	})
}

// foldInto folds rowLanes lanes into the named result, in the same order on every machine.
func foldInto(m machine, result string, op operation, vectors []vector) {
	for half := len(vectors) / 2; half > 0; half /= 2 {
		for i := range half {
			m.do(op, vectors[i], vectors[i], vectors[i+half])
		}
	}
	m.fold(op, vectors[0])
	m.floatResult(result, vectors[0])
}

// polynomial evaluates one polynomial at several vectors side by side, so that none waits for its last step.
func polynomial(m machine, results, xs, coefficients []vector) {
	for term, coefficient := range coefficients[1:] {
		for i, result := range results {
			sofar := result
			if term == 0 {
				sofar = coefficients[0]
			}
			m.do(multiply, result, sofar, xs[i])
			m.do(add, result, result, coefficient)
		}
	}
}

func bounds(m machine) {
	const n = blockVectors
	row, x, lows, highs := m.argument("row"), one(m), m.vectors(n), m.vectors(n)
	for i := range n {
		m.load(lows[i], row, 0)
		m.load(highs[i], row, 0)
	}
	m.repeat(m.length("row"), n*m.shape().lanes, func() {
		for i := range n {
			m.load(x, row, offsetOf(m, i))
			m.do(minimum, lows[i], lows[i], x)
			m.do(maximum, highs[i], highs[i], x)
		}
		m.advance(row, offsetOf(m, n))
	})
	foldInto(m, "low", minimum, lows)
	foldInto(m, "high", maximum, highs)
}

func quantize(m machine) {
	out, row, x := m.argument("out"), m.argument("row"), one(m)
	middle, inverse, shift := floatArgument(m, "middle"), floatArgument(m, "inverse"), floatArgument(m, "shift")
	alongRow(m, []register{row}, func(_, offset int) {
		m.load(x, row, offset)
		m.do(subtract, x, x, middle)
		m.do(multiply, x, x, inverse)
		m.do(add, x, x, shift)
		m.storeLowBytes(out, 0, x)
		m.advance(out, m.shape().lanes)
	})
}

func roundingErrors(m machine) {
	out, row, x, rounded, rounder := m.argument("out"), m.argument("row"), one(m), one(m), constantAt(m, rounderAt)
	middle, inverse, scale := floatArgument(m, "middle"), floatArgument(m, "inverse"), floatArgument(m, "scale")
	alongRow(m, []register{out, row}, func(_, offset int) {
		m.load(x, row, offset)
		m.do(subtract, x, x, middle)
		m.do(multiply, rounded, x, inverse)
		m.do(add, rounded, rounded, rounder)
		m.do(subtract, rounded, rounded, rounder)
		m.do(multiply, rounded, rounded, scale)
		m.do(subtract, x, x, rounded)
		m.store(out, offset, x)
	})
}

func addRows(m machine) {
	row, other, x, y := m.argument("row"), m.argument("other"), one(m), one(m)
	sums, squares := zeros(m, parts(m)), zeros(m, parts(m))
	alongRow(m, []register{row, other}, func(part, offset int) {
		m.load(x, row, offset)
		m.load(y, other, offset)
		m.do(add, x, x, y)
		m.store(row, offset, x)
		m.do(add, sums[part], sums[part], x)
		m.do(multiply, x, x, x)
		m.do(add, squares[part], squares[part], x)
	})
	foldInto(m, "sum", add, sums)
	foldInto(m, "squares", add, squares)
}

func normalize(m machine) {
	row, gain, bias, x, y := m.argument("row"), m.argument("gain"), m.argument("bias"), one(m), one(m)
	mean, inverse := floatArgument(m, "mean"), floatArgument(m, "inverse")
	alongRow(m, []register{row, gain, bias}, func(_, offset int) {
		m.load(x, row, offset)
		m.do(subtract, x, x, mean)
		m.do(multiply, x, x, inverse)
		m.load(y, gain, offset)
		m.do(multiply, x, x, y)
		m.load(y, bias, offset)
		m.do(add, x, x, y)
		m.store(row, offset, x)
	})
}

func gelu(m machine) {
	const n = blockVectors
	row, magnitude, limit, zero := m.argument("row"), constantAt(m, magnitudeAt), constantAt(m, geluLimitAt), zeros(m, 1)[0]
	coefficients, x, near, tails := constantsAt(m, geluAt, geluTerms), one(m), m.vectors(n), m.vectors(n)
	m.repeat(m.length("row"), n*m.shape().lanes, func() {
		for i, v := range near {
			m.load(v, row, offsetOf(m, i))
			m.do(and, v, v, magnitude)
			m.do(minimum, v, v, limit)
		}
		polynomial(m, tails, near, coefficients)
		for range 3 {
			for _, tail := range tails {
				m.do(multiply, tail, tail, tail)
			}
		}
		for i, tail := range tails {
			m.do(multiply, tail, tail, near[i])
			m.load(x, row, offsetOf(m, i))
			m.do(maximum, x, x, zero)
			m.do(subtract, x, x, tail)
			m.store(row, offsetOf(m, i), x)
		}
		m.advance(row, offsetOf(m, n))
	})
}
