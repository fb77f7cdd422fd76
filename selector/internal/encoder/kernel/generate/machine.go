package main

import "log"

type (
	vector   int // the number of a vector register
	register int // the number of a general register
)

// An operation takes two vectors, lane by lane.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	minimum
	maximum
	addIntegers
	and
)

// shape is what the loops must know about a machine.
type shape struct {
	name, suffix string
	lanes        int // floats in a vector
	// These are how many vectors of columns each loop works on at once, which the number of registers limits.
	byteVectors, attentionVectors int
	// unsignedInputs says that the dot product instruction needs 128 added to one of its operands.
	unsignedInputs bool
	// shortSums says that products are added up in 16 bits, and so need smaller weights.
	shortSums bool
}

// A machine emits the instructions of one instruction set. Destinations come first, and offsets count bytes.
type machine interface {
	shape() shape
	function(name, signature string, body func())

	// argument loads a pointer or an integer, or the base of a slice; length loads the length of a slice.
	argument(name string) register
	length(name string) register
	// constants loads the address of the kernel package's constants.
	constants() register
	copyOf(r register) register
	advance(r register, bytes int)
	advanceBy(r, bytes register)
	timesFour(r register)
	// repeat runs body once for every step in count, which must be positive.
	repeat(count register, step int, body func())
	prefetch(address register, offset int)

	// vectors reserves n vector registers, until the enclosing call to scope or function ends.
	vectors(n int) []vector
	scope(body func())
	floatArgument(v vector, name string)
	floatResult(name string, v vector)
	zero(v vector)
	load(v vector, address register, offset int)
	broadcast(v vector, address register, offset int)
	store(address register, offset int, v vector)
	// storeLowBytes stores the lowest byte of each lane, and spoils v.
	storeLowBytes(address register, offset int, v vector)
	do(op operation, result, a, b vector)
	// fold combines the upper half of v with the lower, again and again, until the first lane has the result.
	fold(op operation, v vector)
	shiftLeft(v vector, bits int)
	toFloat(v vector)
	toInteger(v vector)
	// addPairProducts multiplies the 16-bit halves of a and b, and adds both products of each lane to sum.
	addPairProducts(sum, a, b vector)
	// dotProducts adds to sums[row] the products of four groups of four bytes at rows[row] with the weights.
	// Calling weights loads one group's.
	dotProducts(sums [][]vector, rows []register, weights func(group int) []vector)
}

// vectorFile hands out a machine's vector registers in order.
type vectorFile struct{ size, used int }

func (f *vectorFile) vectors(n int) []vector {
	reserved := make([]vector, n)
	for i := range reserved {
		reserved[i] = vector(f.used + i)
	}
	if f.used += n; f.used > f.size {
		log.Panicf("a loop needs more than %d vector registers", f.size)
	}
	return reserved
}

func (f *vectorFile) scope(body func()) {
	before := f.used
	body()
	f.used = before
}

func one(m machine) vector { return m.vectors(1)[0] }
