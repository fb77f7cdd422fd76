package main

func softmax(m machine) {
	table, stride, rows, n := m.argument("table"), strideArgument(m, "stride"), m.argument("rows"), m.shape().attentionVectors
	coefficients, xs, leasts, shifts, sums := constantsAt(m, powerAt, powerTerms), m.vectors(n), m.vectors(n), m.vectors(n), zeros(m, n)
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

	m.scope(func() {
		highs, least, rounder := m.vectors(n), constantAt(m, leastExponentAt), constantAt(m, rounderAt)
		for i, high := range highs {
			m.load(high, table, offsetOf(m, i))
		}
		downColumns(func(register) {
			for i, x := range xs {
				m.do(maximum, highs[i], highs[i], x)
			}
		})
		for i, high := range highs {
			m.do(add, leasts[i], high, least)
			m.do(subtract, shifts[i], rounder, high)
		}
	})
	wholes, powers := m.vectors(n), m.vectors(n)
	downColumns(func(row register) {
		for i, x := range xs {
			m.do(maximum, x, x, leasts[i])
			m.do(add, wholes[i], x, shifts[i])
			m.do(subtract, powers[i], wholes[i], shifts[i])
			m.do(subtract, x, x, powers[i])
		}
		polynomial(m, powers, xs, coefficients)
		for i, power := range powers {
			m.shiftLeft(wholes[i], 23)
			m.do(addIntegers, power, power, wholes[i])
			m.store(row, offsetOf(m, i), power)
			m.do(add, sums[i], sums[i], power)
		}
	})
	factors, total := m.argument("factors"), xs[0]
	m.floatArgument(total, "total")
	for i, sum := range sums {
		m.do(divide, sum, total, sum)
		m.store(factors, offsetOf(m, i), sum)
	}
}

func pairUp(m machine) {
	out, outStride, stride := m.argument("out"), strideArgument(m, "outStride"), strideArgument(m, "stride")
	froms := spaced(m, m.argument("from"), strideArgument(m, "apart"), 2)
	rounder, lowHalf, halves, factors := constantAt(m, rounderAt), constantAt(m, lowHalfAt), m.vectors(2), m.vectors(parts(m))
	address := m.argument("factors")
	for part, factor := range factors {
		m.load(factor, address, offsetOf(m, part))
	}
	m.repeat(m.argument("rows"), 1, func() {
		for part, factor := range factors {
			for i, x := range halves {
				m.load(x, froms[i], offsetOf(m, part))
				m.do(multiply, x, x, factor)
				m.do(add, x, x, rounder)
			}
			low, high := halves[0], halves[1]
			m.do(and, low, low, lowHalf)
			m.shiftLeft(high, 16)
			m.do(addIntegers, low, low, high)
			m.store(out, offsetOf(m, part), low)
		}
		m.advanceBy(out, outStride)
		m.advanceBy(froms[0], stride)
		m.advanceBy(froms[1], stride)
	})
}

func multiplyPairs(m machine) {
	n := m.shape().attentionVectors
	out, first, stride, columnStep := m.argument("out"), m.argument("left"), strideArgument(m, "stride"), strideArgument(m, "columnStep")
	scale, rights, left := floatArgument(m, "scale"), m.vectors(n), one(m)
	m.repeat(m.argument("rows"), tileRows, func() {
		rowStep, lefts := strideArgument(m, "rowStep"), make([]register, tileRows)
		for row := range lefts {
			lefts[row] = m.copyOf(first)
			m.advanceBy(first, rowStep)
		}
		tile, right := newTile(m, tileRows, n), m.argument("right")
		m.repeat(m.argument("depth"), 1, func() {
			for i, v := range rights {
				m.load(v, right, offsetOf(m, i))
			}
			m.advanceBy(right, stride)
			for row, sums := range tile {
				m.broadcast(left, lefts[row], 0)
				m.advanceBy(lefts[row], columnStep)
				for i, sum := range sums {
					m.addPairProducts(sum, left, rights[i])
				}
			}
		})
		for _, sums := range tile {
			for i, sum := range sums {
				m.toFloat(sum)
				m.do(multiply, sum, sum, scale)
				m.store(out, offsetOf(m, i), sum)
			}
			m.advanceBy(out, stride)
		}
	})
}
