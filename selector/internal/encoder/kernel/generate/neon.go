package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon prints arm64 assembly. Go's assembler lacks most vector arithmetic, so that is written as encoded words,
// each with the instruction in a comment.
type neon struct {
	vectorFile
	text      strings.Builder
	signature *gotypes.Signature
	registers int // general registers in use
	labels    int
}

func newNEON() *neon {
	m := &neon{vectorFile: vectorFile{size: 32}}
	m.text.WriteString("#include \"textflag.h\"\n")
	return m
}

func (*neon) shape() shape {
	return shape{name: "NEON", suffix: "NEON", lanes: 4, byteVectors: 4, attentionVectors: 4}
}

func (m *neon) line(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

// word emits an instruction whose registers are in the usual fields.
func (m *neon) word(opcode uint32, result, a, b vector, comment string) {
	m.line("WORD $0x%08x // %s", opcode|uint32(b)<<16|uint32(a)<<5|uint32(result), comment)
}

func (m *neon) function(name, signature string, body func()) {
	var err error
	m.signature, err = gotypes.ParseSignature(signature)
	check(err)
	m.registers, m.labels = 0, 0
	fmt.Fprintf(&m.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, m.signature, m.signature.Bytes())
	m.scope(body)
	m.line("RET")
}

// newRegister moves source to the next free register. R16 to R18, and those from R26 on, are not ours to use.
func (m *neon) newRegister(source string) register {
	if m.registers == 16 {
		m.registers = 19
	}
	if m.registers == 26 {
		log.Panic("a loop needs too many general registers")
	}
	m.line("MOVD %s, R%d", source, m.registers)
	m.registers++
	return register(m.registers - 1)
}

func (m *neon) param(name string) gotypes.Component { return m.signature.Params().Lookup(name) }

func (m *neon) argument(name string) register {
	return m.newRegister(addressOf(valueOrBase(m.param(name))).Asm())
}

func (m *neon) length(name string) register {
	return m.newRegister(addressOf(m.param(name).Len()).Asm())
}
func (m *neon) constants() register             { return m.newRegister("$·constants(SB)") }
func (m *neon) copyOf(r register) register      { return m.newRegister(fmt.Sprintf("R%d", r)) }
func (m *neon) advance(r register, bytes int)   { m.line("ADD $%d, R%d", bytes, r) }
func (m *neon) advanceBy(r, bytes register)     { m.line("ADD R%d, R%d", bytes, r) }
func (m *neon) timesFour(r register)            { m.line("LSL $2, R%d", r) }
func (m *neon) prefetch(r register, offset int) { m.line("PRFM %d(R%d), PLDL2KEEP", offset, r) }

func (m *neon) repeat(count register, step int, body func()) {
	m.labels++
	left, label := m.copyOf(count), fmt.Sprint("loop", m.labels)
	fmt.Fprintf(&m.text, "\n%s:\n", label)
	body()
	m.line("SUBS $%d, R%d", step, left)
	m.line("BGT %s", label)
}

func (m *neon) floatArgument(v vector, name string) { m.fill(v, addressOf(m.param(name)).Asm()) }

func (m *neon) floatResult(name string, v vector) {
	m.line("FMOVS F%d, %s", v, addressOf(m.signature.Results().Lookup(name)).Asm())
}

// fill loads one float into every lane.
func (m *neon) fill(v vector, source string) {
	m.line("FMOVS %s, F%d", source, v)
	m.line("VDUP V%d.S[0], V%[1]d.S4", v)
}

func (m *neon) broadcast(v vector, r register, offset int) {
	if offset == 0 {
		m.line("VLD1R (R%d), [V%d.S4]", r, v)
	} else {
		m.fill(v, fmt.Sprintf("%d(R%d)", offset, r))
	}
}

func (m *neon) zero(v vector)                          { m.line("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", v) }
func (m *neon) load(v vector, r register, offset int)  { m.line("FMOVQ %d(R%d), F%d", offset, r, v) }
func (m *neon) store(r register, offset int, v vector) { m.line("FMOVQ F%d, %d(R%d)", v, offset, r) }
func (m *neon) shiftLeft(v vector, bits int)           { m.line("VSHL $%d, V%d.S4, V%[2]d.S4", bits, v) }
func (m *neon) toFloat(v vector) {
	m.word(0x4e21d800, v, v, 0, fmt.Sprintf("scvtf v%d.4s, v%[1]d.4s", v))
}
func (m *neon) toInteger(v vector) {
	m.word(0x4e21a800, v, v, 0, fmt.Sprintf("fcvtns v%d.4s, v%[1]d.4s", v))
}

func (m *neon) storeLowBytes(r register, offset int, v vector) {
	for range 2 { // each keeps every other byte
		m.line("VUZP1 V%d.B16, V%[1]d.B16, V%[1]d.B16", v)
	}
	m.line("FMOVS F%d, %d(R%d)", v, offset, r)
}

func (m *neon) do(op operation, result, a, b vector) {
	if op == and {
		m.line("VAND V%d.B16, V%d.B16, V%d.B16", b, a, result)
		return
	}
	instruction := map[operation]struct {
		name   string
		opcode uint32
	}{
		add: {"fadd", 0x4e20d400}, subtract: {"fsub", 0x4ea0d400}, multiply: {"fmul", 0x6e20dc00}, divide: {"fdiv", 0x6e20fc00},
		minimum: {"fmin", 0x4ea0f400}, maximum: {"fmax", 0x4e20f400}, addIntegers: {"add", 0x4ea08400},
	}[op]
	m.word(instruction.opcode, result, a, b, fmt.Sprintf("%s v%d.4s, v%d.4s, v%d.4s", instruction.name, result, a, b))
}

func (m *neon) fold(op operation, v vector) {
	m.scope(func() {
		upper := one(m)
		for _, bytes := range []int{8, 4} {
			m.line("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", bytes, v, upper)
			m.do(op, v, v, upper)
		}
	})
}

func (m *neon) addPairProducts(sum, a, b vector) {
	m.scope(func() {
		lower, upper := one(m), one(m)
		m.word(0x0e60c000, lower, a, b, fmt.Sprintf("smull v%d.4s, v%d.4h, v%d.4h", lower, a, b))
		m.word(0x4e60c000, upper, a, b, fmt.Sprintf("smull2 v%d.4s, v%d.8h, v%d.8h", upper, a, b))
		m.line("VADDP V%d.S4, V%d.S4, V%[2]d.S4", upper, lower)
		m.do(addIntegers, sum, sum, lower)
	})
}

func (m *neon) dotProducts(sums [][]vector, rows []register, weights func(group int) []vector) {
	inputs := m.vectors(len(rows))
	for row, input := range inputs {
		m.load(input, rows[row], 0)
	}
	for group := range rowLanes / groupBytes {
		opcode := 0x4f80e000 | uint32(group&1)<<21 | uint32(group>>1)<<11 // the group's number is split over two bits
		loaded := weights(group)
		for row, input := range inputs {
			for i, weight := range loaded {
				sum := sums[row][i]
				m.word(opcode, sum, weight, input, fmt.Sprintf("sdot v%d.4s, v%d.16b, v%d.4b[%d]", sum, weight, input, group))
			}
		}
	}
}
