package main

// loops lists the functions that each machine emits. Their namesakes in the kernel package's plain.go say what they
// do, and each must do the same operations in the same order as its namesake.
var loops = []struct {
	name, signature string
	emit            func(machine)
}{
	{"bounds", "(row []float32) (low, high float32)", bounds},
	{"quantize", "(out []byte, row []float32, middle, inverse, shift float32)", quantize},
	{"add", "(row, other []float32) (sum, squares float32)", addRows},
	{"normalize", "(row, gain, bias []float32, mean, inverse float32)", normalize},
	{"gelu", "(row []float32)", gelu},
	{"softmax", "(table *float32, stride, rows int, sharpness float32)", softmax},
	{"multiplyFloats", "(out, left *float32, rowStep, columnStep int, right *float32, stride, depth int)", multiplyFloats},
	{"multiplyBytes", bytesSignature, func(m machine) { multiplyBytes(m, tileRows) }},
	{"multiplyHalfTile", bytesSignature, func(m machine) { multiplyBytes(m, tileRows/2) }},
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

// These are the places of the kernel package's constants, counted in floats.
const (
	geluLimitAt     = 0
	halfAt          = 1
	geluAt          = 2
	geluTerms       = 8
	powerAt         = geluAt + geluTerms
	powerTerms      = 5
	leastExponentAt = powerAt + powerTerms
	rounderAt       = leastExponentAt + 1
	oneAt           = rounderAt + 1
	minusOffsetAt   = oneAt + 1
	shortOnesAt     = minusOffsetAt + 1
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
	row, x, lows, highs := m.argument("row"), one(m), m.vectors(parts(m)), m.vectors(parts(m))
	for part := range lows {
		m.load(lows[part], row, 0)
		m.load(highs[part], row, 0)
	}
	alongRow(m, []register{row}, func(part, offset int) {
		m.load(x, row, offset)
		m.do(minimum, lows[part], lows[part], x)
		m.do(maximum, highs[part], highs[part], x)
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
	row, n := m.argument("row"), m.shape().geluVectors
	limit, half, coefficients := constantAt(m, geluLimitAt), constantAt(m, halfAt), constantsAt(m, geluAt, geluTerms)
	minusLimit := zeros(m, 1)[0]
	m.do(subtract, minusLimit, minusLimit, limit)
	xs, near, squares, shares := m.vectors(n), m.vectors(n), m.vectors(n), m.vectors(n)
	m.repeat(m.length("row"), n*m.shape().lanes, func() {
		for i, x := range xs {
			m.load(x, row, offsetOf(m, i))
			m.do(maximum, near[i], x, minusLimit)
			m.do(minimum, near[i], near[i], limit)
			m.do(multiply, squares[i], near[i], near[i])
		}
		polynomial(m, shares, squares, coefficients)
		for i, x := range xs {
			m.do(multiply, shares[i], shares[i], near[i])
			m.do(add, shares[i], shares[i], half)
			m.do(multiply, x, x, shares[i])
			m.store(row, offsetOf(m, i), x)
		}
		m.advance(row, offsetOf(m, n))
	})
}

func softmax(m machine) {
	table, stride, rows, n := m.argument("table"), strideArgument(m, "stride"), m.argument("rows"), m.shape().softmaxVectors
	sharpness, least, rounder := floatArgument(m, "sharpness"), constantAt(m, leastExponentAt), constantAt(m, rounderAt)
	coefficients, unit := constantsAt(m, powerAt, powerTerms), constantAt(m, oneAt)
	xs, highs, wholes, powers, sums := m.vectors(n), m.vectors(n), m.vectors(n), m.vectors(n), zeros(m, n)
	// downColumns runs body with each row in xs.
	downColumns := func(body func(row register)) {
		row := m.copyOf(table)
		m.repeat(rows, 1, func() {
			for i, x := range xs {
				m.load(x, row, offsetOf(m, i))
			}
			body(row)
			m.advanceBy(row, stride)
		})
	}

	for i, high := range highs {
		m.load(high, table, offsetOf(m, i))
	}
	downColumns(func(register) {
		for i, x := range xs {
			m.do(maximum, highs[i], highs[i], x)
		}
	})
	downColumns(func(row register) {
		for i, x := range xs {
			m.do(subtract, x, x, highs[i])
			m.do(multiply, x, x, sharpness)
			m.do(maximum, x, x, least)
			m.do(add, wholes[i], x, rounder)
			m.do(subtract, powers[i], wholes[i], rounder)
			m.do(subtract, x, x, powers[i])
		}
		polynomial(m, powers, xs, coefficients)
		for i, power := range powers {
			m.shiftToExponent(wholes[i])
			m.do(addIntegers, power, power, wholes[i])
			m.store(row, offsetOf(m, i), power)
			m.do(add, sums[i], sums[i], power)
		}
	})
	for _, sum := range sums {
		m.do(divide, sum, unit, sum)
	}
	downColumns(func(row register) {
		for i, x := range xs {
			m.do(multiply, x, x, sums[i])
			m.store(row, offsetOf(m, i), x)
		}
	})
}
