package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is what AVX2, AVX-VNNI and AVX-512 have in common. Avo assigns the general registers.
type x86 struct {
	vectorFile
	asm     *build.Context
	width   reg.Spec
	general []reg.Register
	labels  int
}

func (m *x86) function(name, signature string, body func()) {
	m.asm.Function(name)
	m.asm.Attributes(attr.NOSPLIT)
	m.asm.SignatureExpr(signature)
	m.labels = 0
	m.scope(body)
	m.asm.VZEROUPPER()
	m.asm.RET()
}

func sized(v vector, width reg.Spec) reg.Register { return reg.Vector.Lookup(reg.Index(v), width) }
func (m *x86) whole(v vector) reg.Register        { return sized(v, m.width) }

func (m *x86) at(address register, offset int) operand.Mem {
	return operand.Mem{Base: m.general[address], Disp: offset}
}

func (m *x86) newRegister(set func(reg.Register)) register {
	r := m.asm.GP64()
	set(r)
	m.general = append(m.general, r)
	return register(len(m.general) - 1)
}

func (m *x86) argument(name string) register {
	return m.newRegister(func(r reg.Register) { m.asm.Load(valueOrBase(m.asm.Param(name)), r) })
}

func (m *x86) length(name string) register {
	return m.newRegister(func(r reg.Register) { m.asm.Load(m.asm.Param(name).Len(), r) })
}

func (m *x86) constants() register {
	return m.newRegister(func(r reg.Register) { m.asm.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·constants"}, 0), r) })
}

func (m *x86) copyOf(source register) register {
	return m.newRegister(func(r reg.Register) { m.asm.MOVQ(m.general[source], r) })
}

func (m *x86) advance(r register, bytes int)   { m.asm.ADDQ(operand.I32(bytes), m.general[r]) }
func (m *x86) advanceBy(r, bytes register)     { m.asm.ADDQ(m.general[bytes], m.general[r]) }
func (m *x86) timesFour(r register)            { m.asm.SHLQ(operand.U8(2), m.general[r]) }
func (m *x86) prefetch(r register, offset int) { m.asm.PREFETCHT1(m.at(r, offset)) }

func (m *x86) repeat(count register, step int, body func()) {
	m.labels++
	left, label := m.copyOf(count), fmt.Sprint("loop", m.labels)
	m.asm.Label(label)
	body()
	m.asm.SUBQ(operand.I32(step), m.general[left])
	m.asm.JG(operand.LabelRef(label))
}

func (m *x86) floatArgument(v vector, name string) {
	m.asm.VBROADCASTSS(addressOf(m.asm.Param(name)), m.whole(v))
}

func (m *x86) floatResult(name string, v vector) {
	m.asm.VMOVSS(sized(v, reg.S128), addressOf(m.asm.Return(name)))
}

func (m *x86) load(v vector, r register, offset int) { m.asm.VMOVUPS(m.at(r, offset), m.whole(v)) }
func (m *x86) broadcast(v vector, r register, offset int) {
	m.asm.VBROADCASTSS(m.at(r, offset), m.whole(v))
}
func (m *x86) store(r register, offset int, v vector) { m.asm.VMOVUPS(m.whole(v), m.at(r, offset)) }
func (m *x86) shiftLeft(v vector, bits int)           { m.asm.VPSLLD(operand.U8(bits), m.whole(v), m.whole(v)) }
func (m *x86) toFloat(v vector)                       { m.asm.VCVTDQ2PS(m.whole(v), m.whole(v)) }
func (m *x86) toInteger(v vector)                     { m.asm.VCVTPS2DQ(m.whole(v), m.whole(v)) }
func (m *x86) do(op operation, result, a, b vector)   { m.doSized(m.width, op, result, a, b) }

func (m *x86) doSized(width reg.Spec, op operation, result, a, b vector) {
	instruction := map[operation]func(...operand.Op){
		add: m.asm.VADDPS, subtract: m.asm.VSUBPS, multiply: m.asm.VMULPS, divide: m.asm.VDIVPS,
		minimum: m.asm.VMINPS, maximum: m.asm.VMAXPS, addIntegers: m.asm.VPADDD, and: m.asm.VANDPS,
	}[op]
	instruction(sized(b, width), sized(a, width), sized(result, width))
}

func (m *x86) fold(op operation, v vector) {
	m.scope(func() {
		upper := m.vectors(1)[0]
		if m.width == reg.S512 {
			m.asm.VEXTRACTF64X4(operand.U8(1), sized(v, reg.S512), sized(upper, reg.S256))
			m.doSized(reg.S256, op, v, v, upper)
		}
		m.asm.VEXTRACTF128(operand.U8(1), sized(v, reg.S256), sized(upper, reg.S128))
		m.doSized(reg.S128, op, v, v, upper)
		for _, lanesToFront := range []operand.U8{0b11_10, 0b01} {
			m.asm.VPERMILPS(lanesToFront, sized(v, reg.S128), sized(upper, reg.S128))
			m.doSized(reg.S128, op, v, v, upper)
		}
	})
}

type avx512 struct{ x86 }

func newAVX512(asm *build.Context) *avx512 {
	return &avx512{x86{vectorFile: vectorFile{size: 32}, asm: asm, width: reg.S512}}
}

func (*avx512) shape() shape {
	return shape{
		name: "AVX-512 VNNI", suffix: "AVX512", lanes: 16,
		byteVectors: 4, attentionVectors: 2, unsignedInputs: true,
	}
}

func (m *avx512) zero(v vector) { m.asm.VPXORD(m.whole(v), m.whole(v), m.whole(v)) }

func (m *avx512) storeLowBytes(r register, offset int, v vector) {
	m.asm.VPMOVDB(m.whole(v), m.at(r, offset))
}

func (m *avx512) addPairProducts(sum, a, b vector) {
	m.asm.VPDPWSSD(m.whole(b), m.whole(a), m.whole(sum))
}

func (m *avx512) dotProducts(sums [][]vector, rows []register, weights func(group int) []vector) {
	m.eachProduct(sums, rows, weights, func(sum, input, weight vector) { m.asm.VPDPBUSD(m.whole(weight), m.whole(input), m.whole(sum)) })
}

// eachProduct is dotProducts for a machine that has one instruction to multiply bytes and add them to a sum.
func (m *x86) eachProduct(sums [][]vector, rows []register, weights func(group int) []vector, addProduct func(sum, input, weight vector)) {
	input := m.vectors(1)[0]
	for group := range rowLanes / groupBytes {
		loaded := weights(group)
		for row, address := range rows {
			m.asm.VPBROADCASTD(m.at(address, group*groupBytes), m.whole(input))
			for i, weight := range loaded {
				addProduct(sums[row][i], input, weight)
			}
		}
	}
}

type avx2 struct{ x86 }

func newAVX2(asm *build.Context) *avx2 {
	return &avx2{x86{vectorFile: vectorFile{size: 16}, asm: asm, width: reg.S256}}
}

func (*avx2) shape() shape {
	return shape{
		name: "AVX2", suffix: "AVX2", lanes: 8,
		byteVectors: 2, attentionVectors: 2, unsignedInputs: true, shortSums: true,
	}
}

func (m *avx2) zero(v vector) { m.asm.VPXOR(m.whole(v), m.whole(v), m.whole(v)) }

func (m *avx2) storeLowBytes(r register, offset int, v vector) {
	m.scope(func() {
		places := constantAt(m, lowBytesAt)
		lower, upper := sized(v, reg.S128), sized(places, reg.S128)
		m.asm.VPSHUFB(m.whole(places), m.whole(v), m.whole(v)) // within each half
		m.asm.VEXTRACTI128(operand.U8(1), m.whole(v), upper)
		m.asm.VPUNPCKLDQ(upper, lower, lower)
		m.asm.VMOVQ(lower, m.at(r, offset))
	})
}

func (m *avx2) addPairProducts(sum, a, b vector) {
	m.scope(func() {
		products := one(m)
		m.asm.VPMADDWD(m.whole(b), m.whole(a), m.whole(products))
		m.do(addIntegers, sum, sum, products)
	})
}

// dotProducts adds up the products of all four groups in 16 bits, and widens them only then, since widening costs as
// much as multiplying. There are registers for that for two rows at a time.
func (m *avx2) dotProducts(sums [][]vector, rows []register, weights func(group int) []vector) {
	input, product, constants := m.whole(one(m)), m.whole(one(m)), m.constants()
	short := [][]vector{m.vectors(len(sums[0])), m.vectors(len(sums[0]))}
	for first := 0; first < len(rows); first += 2 {
		short := short[:min(2, len(rows)-first)]
		for group := range rowLanes / groupBytes {
			loaded := weights(group)
			for row := range short {
				m.asm.VPBROADCASTD(m.at(rows[first+row], group*groupBytes), input)
				for i, weight := range loaded {
					if sum := m.whole(short[row][i]); group == 0 {
						m.asm.VPMADDUBSW(m.whole(weight), input, sum)
					} else {
						m.asm.VPMADDUBSW(m.whole(weight), input, product)
						m.asm.VPADDW(product, sum, sum)
					}
				}
			}
		}
		ones := input
		m.asm.VPBROADCASTD(m.at(constants, shortOnesAt*floatBytes), ones)
		for row := range short {
			for i, sum := range short[row] {
				m.asm.VPMADDWD(ones, m.whole(sum), m.whole(sum))
				m.do(addIntegers, sums[first+row][i], sums[first+row][i], sum)
			}
		}
	}
}

// avxVNNI is AVX2 with AVX-512's dot product instructions.
type avxVNNI struct{ avx2 }

func newAVXVNNI(asm *build.Context) *avxVNNI { return &avxVNNI{*newAVX2(asm)} }

func (m *avxVNNI) shape() shape {
	s := m.avx2.shape()
	s.name, s.suffix, s.shortSums = "AVX-VNNI", "AVXVNNI", false
	return s
}

func (m *avxVNNI) addPairProducts(sum, a, b vector) { m.encode("vpdpwssd", 0x52, sum, a, b) }

func (m *avxVNNI) dotProducts(sums [][]vector, rows []register, weights func(group int) []vector) {
	m.eachProduct(sums, rows, weights, func(sum, input, weight vector) { m.encode("vpdpbusd", 0x50, sum, input, weight) })
}

// encode emits the bytes of an instruction, since Go's assembler has only the form that needs AVX-512.
func (m *avxVNNI) encode(name string, opcode uint32, sum, a, b vector) {
	// The prefix holds the fourth bit of two registers and the whole of the third, all inverted.
	prefix := 0x05e2c4 ^ (sum>>3<<15 | b>>3<<13) | (15-a)<<19
	m.asm.Comment(fmt.Sprintf("{vex} %s ymm%d, ymm%d, ymm%d", name, sum, a, b))
	m.asm.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.U32(opcode<<24 | uint32(prefix))}})
	m.asm.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(0xc0 | sum&7<<3 | b&7)}})
}
