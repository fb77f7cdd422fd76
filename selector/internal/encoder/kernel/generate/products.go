package main

// spaced returns n addresses, from first on, that are step bytes apart.
func spaced(m machine, first, step register, n int) []register {
	addresses := []register{first}
	for i := 1; i < n; i++ {
		addresses = append(addresses, m.copyOf(addresses[i-1]))
		m.advanceBy(addresses[i], step)
	}
	return addresses
}

// newTile returns n vectors of zeros for each row of a tile.
func newTile(m machine, rows, n int) [][]vector {
	tile := make([][]vector, rows)
	for row := range tile {
		tile[row] = zeros(m, n)
	}
	return tile
}

func multiplyBytes(m machine, rows int) {
	tile := newTile(m, rows, m.shape().byteVectors)
	if m.shape().unsignedInputs {
		m.scope(func() { cancelOffset(m, tile) })
	}
	m.scope(func() { sumProducts(m, tile) })
	storeScaled(m, tile)
}

// cancelOffset starts each sum at minus what the inputs' offset will add to it.
func cancelOffset(m machine, tile [][]vector) {
	sums, minusOffset, x := m.argument("sums"), constantAt(m, minusOffsetAt), one(m)
	for i := range tile[0] {
		m.load(x, sums, offsetOf(m, i))
		m.do(multiply, x, x, minusOffset)
		m.toInteger(x)
		for _, row := range tile {
			m.do(addIntegers, row[i], row[i], x)
		}
	}
}

// sumProducts adds up the products of the bytes, rowLanes of each row at a time.
func sumProducts(m machine, tile [][]vector) {
	const stepBytes = rowLanes * panelVectors // of a panel
	depth, ahead := m.argument("depth"), m.argument("ahead")
	panelBytes := m.copyOf(depth)
	m.timesFour(panelBytes)
	m.timesFour(panelBytes)
	weights := m.vectors(len(tile[0]))
	panels := spaced(m, m.argument("panels"), panelBytes, len(weights)/parts(m))
	rows := spaced(m, m.argument("in"), depth, len(tile))
	m.repeat(depth, rowLanes, func() {
		var fetched [rowLanes / groupBytes]bool
		m.dotProducts(tile, rows, func(group int) []vector {
			if !fetched[group] {
				m.prefetch(ahead, group*cacheLine)
				fetched[group] = true
			}
			for i, v := range weights {
				m.load(v, panels[i/parts(m)], group*groupBytes*panelVectors+offsetOf(m, i%parts(m)))
			}
			return weights
		})
		for _, row := range rows {
			m.advance(row, rowLanes)
		}
		for _, panel := range panels {
			m.advance(panel, stepBytes)
		}
		m.advance(ahead, stepBytes)
	})
}

// storeScaled turns the integer sums into the floats that they stand for.
func storeScaled(m machine, tile [][]vector) {
	out, stride := m.argument("out"), strideArgument(m, "stride")
	inScales, inMiddles := m.argument("inScales"), m.argument("inMiddles")
	scales, sums, biases := m.argument("scales"), m.argument("sums"), m.argument("biases")
	inScale, inMiddle, x := one(m), one(m), one(m)
	for row, dots := range tile {
		m.broadcast(inScale, inScales, row*floatBytes)
		m.broadcast(inMiddle, inMiddles, row*floatBytes)
		for i, dot := range dots {
			offset := offsetOf(m, i)
			m.toFloat(dot)
			m.do(multiply, dot, dot, inScale)
			m.load(x, sums, offset)
			m.do(multiply, x, x, inMiddle)
			m.do(add, dot, dot, x)
			m.load(x, scales, offset)
			m.do(multiply, dot, dot, x)
			m.load(x, biases, offset)
			m.do(add, dot, dot, x)
			m.store(out, offset, dot)
		}
		m.advanceBy(out, stride)
	}
}
