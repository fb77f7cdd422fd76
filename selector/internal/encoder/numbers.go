package encoder

import (
	"encoding/binary"
	"math"
)

// A numberType is one of the little-endian forms that weights are stored in.
type numberType struct {
	size int
	// exponents marks the bits of the exponents in eight bytes of numbers, and signs marks their signs.
	exponents, signs uint64
	decode           func(out []float32, data []byte)
}

var numberTypes = map[string]numberType{
	"F32":  {4, 0x7f800000_7f800000, 0x80000000_80000000, decodeF32},
	"F16":  {2, 0x7c00_7c00_7c00_7c00, 0x8000_8000_8000_8000, decodeF16},
	"BF16": {2, 0x7f80_7f80_7f80_7f80, 0x8000_8000_8000_8000, decodeBF16},
}

// allFinite reports whether no exponent has all its bits set. Adding one to such an exponent carries into the sign.
// It takes several numbers at a time, since a multilingual model has a hundred million.
func (n numberType) allFinite(data []byte) bool {
	exponents, ones := n.exponents, n.exponents&^(n.exponents<<1)
	var carries uint64
	for ; len(data) >= 16; data = data[16:] {
		carries |= (binary.LittleEndian.Uint64(data)&exponents + ones) | (binary.LittleEndian.Uint64(data[8:])&exponents + ones)
	}
	if len(data) > 0 {
		var rest [16]byte
		if copy(rest[:], data); !n.allFinite(rest[:]) {
			return false
		}
	}
	return carries&n.signs == 0
}

func decodeF32(out []float32, data []byte) {
	for i := range out {
		out[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4]))
	}
}

// decodeBF16 reads numbers that are each the upper half of a 32-bit float.
func decodeBF16(out []float32, data []byte) {
	for i := range out {
		out[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
	}
}

// decodeF16 moves the fields of each 16-bit float to their places in a 32-bit one, and corrects the exponent's bias.
func decodeF16(out []float32, data []byte) {
	const sign = 0x8000
	for i := range out {
		bits := uint32(binary.LittleEndian.Uint16(data[2*i:]))
		out[i] = math.Float32frombits(bits&sign<<16|bits&^sign<<13) * 0x1p112
	}
}
